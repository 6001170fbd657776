#include "train.hpp"

#include <heap/io/problem_file.hpp>
#include <heap/io/report_file.hpp>

#include <csignal>
#include <iostream>

#include "engine.hpp"
#include "processes.hpp"
#include "progress_line.hpp"
#include "results.hpp"
#include "training_files.hpp"

namespace heap::program {
namespace {

volatile std::sig_atomic_t stop_signal = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// The first signal ends the run at the next step; a second one ends it at once.
extern "C" void note_stop_signal(int signal) {
  stop_signal = signal;
  std::signal(signal, SIG_DFL);
}

TrainOptions training_options(const TrainArguments& arguments, const ProblemFile& file) {
  TrainOptions options = in_file(arguments.file, [&] {
    return file.train_options(arguments.paper          ? paper_preset(file.problem().dim())
                              : arguments.random_start ? random_start_preset()
                                                       : TrainOptions{});
  });
  options.minutes = arguments.minutes.value_or(options.minutes);
  options.steps = arguments.steps.value_or(0);
  options.seed = arguments.seed.value_or(0);
  options.checkpoint_seconds = arguments.checkpoint_seconds.value_or(options.checkpoint_seconds);
  if (arguments.method == "cso") options.form.kind = OperatorKind::cso;
  if (arguments.gradient == "local") options.gradient = Gradient::local;
  if (arguments.gradient == "through-time") options.gradient = Gradient::through_time;
  if (arguments.gradient == "continuous") options.gradient = Gradient::continuous;
  if (arguments.random_start) {
    options.random_start = *arguments.random_start == "paper" ? paper_random_start() : RandomStart{};
  }
  validate(options);
  return options;
}

/// Has the options go on from `earlier`. Returns false if the budget is already spent.
bool take_up(const Model& earlier, const TrainArguments& arguments, TrainOptions& options) {
  insist(!arguments.method || earlier.options.kind == options.form.kind, "--method ", arguments.method.value_or(""),
         ": the run to resume is of the other method");
  options.resume = &earlier;
  if (const std::optional<Checkpoint> state = earlier.checkpoint()) {
    options.seed = arguments.seed.value_or(state->seed);
    // `--steps` counts all of a model's training, and the library one run's.
    if (arguments.steps) options.steps = *arguments.steps - (earlier.training.steps - state->step);
    insist(!arguments.steps || *arguments.steps > earlier.training.steps,
           "--steps counts the whole run, which has already taken ", earlier.training.steps);
    insist(!arguments.minutes || 60 * options.minutes > state->seconds,
           "--minutes counts the whole run, which has already taken ", state->seconds / 60);
    if (!arguments.steps && !arguments.minutes) {
      options.steps = state->budget_steps;
      options.minutes = state->budget_minutes;
    }
    return true;
  }
  if (arguments.steps) options.steps = *arguments.steps - earlier.training.steps;
  return arguments.steps ? options.steps > 0 : arguments.minutes.has_value();
}

/// The library reports only at validations, so the share of the budget is carried forward between them.
class TrainingProgress {
 public:
  explicit TrainingProgress(const TrainOptions& options) : options_(options) {
    if (options.resume == nullptr || !options.resume->is_checkpoint()) return;
    const Checkpoint state = *options.resume->checkpoint();
    const double share =
        options.steps > 0 ? static_cast<double>(state.step) / options.steps : state.seconds / (60 * options.minutes);
    last_ = {state.step, state.seconds, share, options.resume->training.loss, options.resume->training.loss};
  }

  void validated(const TrainProgress& at) {
    last_ = at;
    validated_at_ = line_.seconds();
    steps_since_ = 0;
  }

  void stepped() {
    if (!last_) return;
    const double gained = options_.steps > 0 ? static_cast<double>(steps_since_) / options_.steps
                                             : (line_.seconds() - validated_at_) / (60 * options_.minutes);
    line_.advance(std::min(last_->share + gained, 1.0), "step %d  loss %.2e  best %.2e", last_->step + steps_since_++,
                  last_->loss, last_->best);
  }

 private:
  const TrainOptions& options_;
  ProgressLine line_;
  std::optional<TrainProgress> last_;
  double validated_at_ = 0;
  int steps_since_ = 0;
};

void print_training(const Model& model, const TrainingFiles& files, const std::string& written, std::string_view device,
                    bool json) {
  const TrainingRecord& record = model.training;
  if (model.is_checkpoint()) {
    std::cerr << "heap: interrupted; the same command with --resume goes on from " << files.checkpoint << '\n';
  }
  std::cout.precision(3);
  if (json) {
    std::cout << training_json(model, written, device) << '\n';
  } else {
    std::cout << "trained for " << record.steps << " steps in " << record.seconds << " s on " << device
              << "; the validation loss went from " << record.untrained_loss << " to " << record.loss << "\nwrote "
              << written << " and " << files.log << '\n';
  }
}

}  // namespace

ExitStatus train_command(const TrainArguments& arguments) {
  const ProblemFile file = read_problem(arguments.file);
  const Family family = in_file(arguments.file, [&] { return file.family(); });
  TrainOptions options = training_options(arguments, file);
  TrainingFiles files(arguments);
  const std::optional<Model> earlier = arguments.resume ? files.earlier_run() : std::nullopt;
  if (earlier) in_file(files.model, [&] { require_trained_for(*earlier, family); });
  const bool has_work = !earlier || take_up(*earlier, arguments, options);

  const Processes processes(arguments.device != "cpu");
  options.team = processes.team();
  const double resumed_at = earlier ? earlier->training.steps : -1;
  insist(agreed(options.team, {resumed_at})[0] == resumed_at, "--resume: every process must be able to read ",
         files.checkpoint);
  const Engine engine = choose_engine(arguments.device);
  const double on_card = engine.device == "cuda" ? 1 : 0;
  if (agreed(options.team, {on_card})[0] != on_card)
    throw RunError("only some processes have a usable GPU; give --device");
  if (processes.leads()) {
    if (!earlier) files.start_afresh();
    if (arguments.resume && !earlier) std::cerr << "heap: there is no run to resume, so this one starts afresh\n";
    if (!has_work) std::cerr << "heap: " << files.model << " is finished; give more --steps or --minutes to go on\n";
  }

  const Model model = [&] {
    if (!has_work) return *earlier;

    TrainingProgress shown(options);
    options.progress = [&](const TrainProgress& at) { shown.validated(at); };
    options.checkpoint = [&](const Model& unfinished) { files.save_checkpoint(unfinished, file.text()); };
    options.stop = [&] {
      shown.stepped();
      return stop_signal != 0;
    };
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note_stop_signal);
    return engine.train(family, options);
  }();

  if (processes.leads()) {
    const bool in_model = !has_work || files.save_result(model, file.text());
    if (arguments.report)
      save_report(model, *arguments.report, {.title = title_of(files.model), .notes = file.source()});
    print_training(model, files, in_model ? files.model : files.checkpoint, engine.device, arguments.json);
  }
  return model.is_checkpoint() ? interrupted : answered;
}

}  // namespace heap::program
