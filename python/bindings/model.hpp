#pragma once

#include <heap/io/model_file.hpp>
#include <heap/io/report_file.hpp>

#include <chrono>

#include "problem.hpp"

namespace heap::python {

/// `run` has the arguments of `heap train` that a problem file cannot give, and `settings` is like its "training".
inline TrainOptions training_options(const ProblemFile& file, const detail::JsonValue& run,
                                     const detail::JsonValue& settings, const Model* resume) {
  TrainOptions options = file.train_options(run.at("paper").boolean() ? paper_preset(file.problem().dim())
                                            : run.has("random_start") ? random_start_preset()
                                                                      : TrainOptions{});
  if (const auto state = resume != nullptr ? resume->checkpoint() : std::nullopt) {
    options.seed = state->seed;
    options.form.kind = resume->options.kind;
    if (!run.has("minutes") && !run.has("steps"))
      options.steps = state->budget_steps, options.minutes = state->budget_minutes;
  }
  options.resume = resume;
  options.minutes = run.number_or("minutes", options.minutes);
  if (run.has("steps")) options.steps = static_cast<int>(run.at("steps").integer(1, 1'000'000'000));
  if (run.has("seed")) options.seed = run.at("seed").json().get<std::uint64_t>();
  if (run.has("method")) options.form.kind = static_cast<OperatorKind>(run.at("method").choice({"heap", "cso"}));
  if (run.has("gradient"))
    options.gradient = static_cast<Gradient>(run.at("gradient").choice({"local", "through-time", "continuous"}));
  if (run.has("random_start"))
    options.random_start =
        run.at("random_start").choice({"fan-in", "paper"}) == 0 ? RandomStart{} : paper_random_start();
  read_training(settings, options);
  return options;
}

inline Model train_file(Job& job, const ProblemFile& file, const std::string& run, const std::string& settings,
                        const Model* resume, const std::optional<std::filesystem::path>& checkpoint,
                        const std::string& device) {
  return job.run([&] {
    const detail::Json run_json = detail::parse_json(run);
    const detail::Json settings_json = detail::parse_json(settings);
    TrainOptions options =
        training_options(file, detail::JsonValue(run_json), detail::JsonValue(settings_json), resume);
    if (checkpoint) require_writable(*checkpoint, FileKind::model);

    const Checkpoint start = (resume != nullptr ? resume->checkpoint() : std::nullopt).value_or(Checkpoint{});
    const auto begun = std::chrono::steady_clock::now();
    options.progress = [&](const TrainProgress& at) { job.loss = at.best; };
    options.stop = [&, step = start.step]() mutable {
      const double seconds =
          start.seconds + std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
      job.step = step++;
      job.reach(options.steps > 0 ? 1.0 * job.step / options.steps : seconds / (60 * options.minutes));
      return job.wind_up.load();
    };
    options.checkpoint = [&](const Model& unfinished) {
      job.checkpoint = unfinished;
      if (checkpoint) save_model(unfinished, *checkpoint, file.text());
    };
    Model model = program::choose_engine(device).train(file.family(), options);
    job.checkpoint = model;
    if (checkpoint) save_model(model, *checkpoint, file.text());
    return model;
  });
}

inline std::vector<Solution> solve_members(const Model& model, Job& job, const std::vector<const ProblemFile*>& files,
                                           std::uint64_t seed, int time_steps, double tolerance,
                                           const std::string& device) {
  return job.run([&] {
    std::vector<Problem> problems;
    problems.reserve(files.size());
    for (const ProblemFile* file : files) problems.push_back(file->problem());
    const program::Workload work = program::model_workload(model, std::ssize(problems), time_steps);
    return program::choose_engine(device, work)
        .solve_with_model(problems, model, {.seed = seed, .time_steps = time_steps, .tolerance = tolerance});
  });
}

inline nb::dict record_of(const Model& model) {
  nb::list curve;
  for (const TrainingPoint& point : model.training.curve)
    curve.append(nb::make_tuple(point.step, point.seconds, point.loss));
  nb::dict record;
  record["steps"] = model.training.steps;
  record["seconds"] = model.training.seconds;
  record["untrained_loss"] = model.training.untrained_loss;
  record["loss"] = model.training.loss;
  record["curve"] = curve;
  return record;
}

inline void bind_model(nb::module_& module) {
  using Path = std::filesystem::path;
  nb::class_<Model>(module, "Model")
      .def_static("load", [](Job& job, const Path& path) { return job.run([&] { return load_model(path); }); })
      .def_static("from_bytes", [](const nb::bytes& bytes) { return model_from_bytes(view_of(bytes)); })
      .def("save", [](const Model& own, Job& job, const Path& path,
                      const std::string& problem) { job.run([&] { save_model(own, path, problem); }); })
      .def("to_bytes", [](const Model& own) { return to_python(to_bytes(own)); })
      .def_ro("dim", &Model::dim)
      .def_ro("equation", &Model::equation)
      .def_prop_ro("is_checkpoint", &Model::is_checkpoint)
      .def_prop_ro("ranges",
                   [](const Model& own) {
                     nb::dict ranges;
                     for (const auto& [name, lower, upper] : own.coefficients)
                       ranges[name.c_str()] = nb::make_tuple(lower, upper);
                     return ranges;
                   })
      .def_prop_ro("training", record_of)
      .def("page", [](const Model& own, const std::string& title) { return to_html(own, {.title = title}); })
      .def("solve", solve_members);
  module.def("train", train_file, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg());
}

}  // namespace heap::python
