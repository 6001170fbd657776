#pragma once

#include <heap/ansatz/stored_ansatz.hpp>
#include <heap/io/safetensors.hpp>

#include <list>
#include <string>
#include <vector>

#include "learning.hpp"
#include "solves.hpp"

namespace heap::bench {

/// A benchmark's inputs, random numbers included, and heap's outputs, for the peers to reproduce. All arrays are flat.
class Export {
 public:
  explicit Export(const Case& sizes) {
    if (sizes.family == "HeapOperator") {
      add_operator(sizes);
    } else if (sizes.family == "TrainingStep") {
      add_training(sizes);
    } else if (sizes.family == "Solve") {
      add_solve(sizes);
    } else {
      require(sizes.family == "Qp", "export takes HeapOperator, TrainingStep, Solve or Qp, not ", sizes.family);
      add_qp(sizes);
    }
  }

  void write(const std::string& path) const { writer_.write(path); }

 private:
  void add(const std::string& name, std::vector<float> values) {
    writer_.add(name, floats_.emplace_back(std::move(values)));
  }
  void add(const std::string& name, std::vector<double> values) {
    writer_.add(name, doubles_.emplace_back(std::move(values)));
  }
  void add_number(const std::string& name, double value) { add(name, std::vector{value}); }

  /// Appends [dim, count].
  static void append_points(std::vector<double>& flat, const Setting& setting, double time, std::uint64_t key,
                            Index count) {
    const PointSet points = sample(setting.sampler(time), key, count);
    const std::vector<double> x = points.coordinates.view().slice(1, 0, count).to_vector();
    flat.insert(flat.end(), x.begin(), x.end());
  }

  /// Those that an `Assembler` draws for `key` at t = 0.
  void add_points(const std::string& name, std::span<const Problem> members, std::uint64_t key, Index count) {
    std::vector<double> flat;
    for (std::size_t m = 0; m < members.size(); ++m)
      append_points(flat, detail::setting_of(members[m]), 0, split_key(key, m), count);
    add(name, std::move(flat));
  }

  void add_ansatz(const Ansatz& ansatz) {
    const auto stored = StoredAnsatz::of(ansatz);
    require(stored.kind == StoredKind::scaled || (stored.kind == StoredKind::projected && stored.centre.size() == 1),
            "the peers know the plain network and the network on one direction");
    add("matrix", stored.matrix);
    add("centre", stored.centre);
    add_number("offset", ansatz.offset);
    add_number("scale", ansatz.scale);
  }

  void add_workload(const Workload<Cpu>& load, const Hypernetwork<float, Cpu>& network) {
    add_ansatz(load.model.learned.ansatz);
    add_number("inputs", static_cast<double>(network.sizes().inputs));
    add_number("box", load.model.options.box);
    add("weights", network.weights().to_vector());
    add("theta", load.theta.to_vector());
    const SampledQp<float, Cpu> like({{0, 1, 1, 1, 0}}, 1, load.model.options.points, 1, {});
    add("probe", NormEstimator<float, Cpu>(like, 2).image(0).slice(2, 0, like.count).to_vector());
  }

  void add_operator(const Case& sizes) {
    Evaluation<Cpu> evaluation(sizes);
    evaluation();
    const Workload<Cpu>& load = evaluation.load;
    add_workload(load, evaluation.network);
    add_points("points", load.members, Workload<Cpu>::key, load.model.options.points);
    add("velocity", evaluation.velocity.to_vector());
  }

  void add_training(const Case& sizes) {
    constexpr std::uint64_t key = 9;
    Training<Cpu> training(sizes, Gradient::local);
    const Workload<Cpu>& load = training.load;
    training.load.options.dropout = 0;
    training.work.local_gradient(training.states, key, training.adam.gradient());
    add_workload(load, training.network);
    add_points("points", load.members, split_key(key, 0), load.model.options.points);
    add_points("judged_points", load.members, split_key(key, 1), load.model.options.points);
    add("gradient", training.adam.gradient().to_vector());
  }

  void add_solve(const Case& sizes) {
    require(sizes.points > 0 && sizes.steps > 0, "to export a solve, give its points and steps");
    const Front front(sizes);
    const Solution solution = solve<double>(front.problem, front.options);  // as the peers replay it
    add("test_points", Front::test_points(sizes.dim));
    add("values", solution.values(Front::test_points(sizes.dim)));
    Access::data(solution)->inspect([&](const Run& run) { add_run(run, front.options); });
  }

  void add_run(const Run& run, const SolveOptions& options) {
    add_ansatz(run.ansatz);
    add("start", random_parameters(run.ansatz, split_key(options.seed, 1)));
    std::vector<double> efforts;
    for (const Accuracy accuracy : {Accuracy::draft, Accuracy::standard, Accuracy::high}) {
      const Effort effort = effort_of(accuracy, run.ansatz, *run.setting);
      const FitSettings& fit = effort.fit;
      efforts.insert(efforts.end(), {static_cast<double>(fit.iterations), fit.tolerance, fit.regularisation,
                                     fit.least_regularisation, fit.softness, effort.regularisation});
    }
    add("efforts", std::move(efforts));

    std::vector<double> fit_points;
    Random fit_keys{split_key(options.seed, 2)};
    for (int i = 0; i < effort_of(options.accuracy, run.ansatz, *run.setting).fit.iterations; ++i) {
      append_points(fit_points, *run.setting, 0, fit_keys.next_key(), options.points);
    }
    add("fit_points", std::move(fit_points));
    std::vector<double> step_points;
    Random step_keys{split_key(options.seed, 3)};
    for (int step = 0; step < options.time_steps; ++step) {
      append_points(step_points, *run.setting, run.trajectory.times[step], split_key(step_keys.next_key(), 0),
                    options.points);
    }
    add("step_points", std::move(step_points));
  }

  void add_qp(const Case& sizes) {
    FrontQp<Cpu> in(sizes);
    const SampledQp<double, Cpu>& qp = in.assembler.qp();
    add_ansatz(in.start.ansatz);
    add("theta", in.start.fit.theta);
    add_points("points", in.members, FrontQp<Cpu>::key, qp.count);
    add("target", qp.target.view().slice(2, 0, qp.count).to_vector());
    add("bounds", qp.bounds.view().slice(2, 0, qp.count).to_vector());
    add_number("regularisation", in.settings.regularisation);
    GramSolver<double, Cpu>(qp, in.settings).solve(in.velocity.view());
    add("gram", in.velocity.to_vector());
    SampledApdhg<double, Cpu>().solve(qp, in.velocity.view());
    add("apdhg", in.velocity.to_vector());
  }

  SafetensorsWriter writer_;
  std::list<std::vector<float>> floats_;  // which the writer refers to
  std::list<std::vector<double>> doubles_;
};

}  // namespace heap::bench
