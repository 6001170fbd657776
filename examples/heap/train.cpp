#include "train.hpp"

#include <heap/io/model_file.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/io/results.hpp>

#include <iostream>

#include "engine.hpp"
#include "progress_line.hpp"

namespace heap::program {

ExitStatus train_command(const TrainArguments& arguments) {
  const ProblemFile file = read_problem(arguments.file);
  const std::vector<Range> ranges = detail::naming(arguments.file, [&] { return file.family(); });
  TrainOptions options = detail::naming(
      arguments.file, [&] { return file.train_options(arguments.paper ? paper_preset() : TrainOptions{}); });
  options.minutes = arguments.minutes.value_or(options.minutes);
  options.steps = arguments.steps.value_or(0);
  options.seed = arguments.seed.value_or(0);
  detail::validate(options);

  std::error_code absent;
  detail::require(!std::filesystem::equivalent(arguments.file, arguments.output, absent), arguments.output,
                  " is the problem file; choose another name for the model");
  { const detail::AtomicFile trial(arguments.output); }  // better to fail now than after the training
  const Engine engine = choose_engine(arguments.device);

  const Model model = [&] {
    ProgressLine line;
    options.progress = [&](const TrainProgress& at) {
      line.show("%3.0f%%  %.0f s  step %d  loss %.2e  best %.2e", 100 * at.share, at.seconds, at.step, at.loss,
                at.best);
    };
    return engine.train(file.description(), ranges, options);
  }();
  save_model(model, arguments.output, file.text());

  const TrainingRecord& record = model.training;
  std::cout.precision(3);
  if (arguments.json) {
    std::cout << detail::training_json(model, arguments.output, engine.device) << '\n';
  } else {
    std::cout << "trained for " << record.steps << " steps in " << record.seconds << " s on " << engine.device
              << "; the validation loss went from " << record.untrained_loss << " to " << record.loss << "\nwrote "
              << arguments.output << '\n';
  }
  return answered;
}

}  // namespace heap::program
