#pragma once

#include <heap/heap.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/learn/solve_impl.hpp>
#include <heap/learn/train_impl.hpp>
#include <heap/reference/process.hpp>

#include <algorithm>
#include <ctime>
#include <string>
#include <vector>

namespace heap::bench {

using Json = nlohmann::json;

inline double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

inline Problem problem_of(const Json& description) { return ProblemFile(description.dump()).problem(); }

inline Family family_of(const Json& description) { return ProblemFile(description.dump()).family(); }

/// A formula as its own ansatz: each weight and offset of its sums is a parameter.
inline OwnAnsatz with_free_numbers(const detail::Program& g) {
  using detail::Operation;
  std::vector<double> start;
  for (const detail::ProgramNode& node : g.nodes) {
    if (node.operation != Operation::linear) continue;
    start.push_back(node.number);
    for (const detail::Term& term : g.terms_of(node)) start.push_back(term.weight);
  }
  const auto forward = [g](const Symbols& theta, const Symbols& x) {
    std::vector<Symbol> values{0};
    values.insert(values.end(), x.begin(), x.end());
    int next = 0;
    for (const detail::ProgramNode& node : g.nodes) {
      if (node.operation != Operation::linear) {
        values.push_back(detail::record_again(node.operation, g.terms_of(node), node.number, values));
        continue;
      }
      Symbol sum = theta[next++];
      for (const detail::Term& term : g.terms_of(node)) sum += theta[next++] * values[term.node];
      values.push_back(sum);
    }
    return values[g.outputs[0]];
  };
  return {forward, start};
}

/// The library's defaults or one of its presets, with whatever the job's "options" override.
inline TrainOptions train_options_of(const Json& job) {
  const Json given = job.value("options", Json::object());
  const Problem centre = detail::central_member(family_of(job.at("family")));
  const int dim = centre.dim();
  TrainOptions options = given.value("preset", false) ? paper_preset(dim) : TrainOptions{};
  if (given.value("random_start_preset", false)) options = random_start_preset();
#define HEAP_OPTION(holder, name) holder.name = given.value(#name, holder.name)
  HEAP_OPTION(options.form, points), HEAP_OPTION(options.form, iterations), HEAP_OPTION(options.form, columns);
  HEAP_OPTION(options.form, preconditioned), HEAP_OPTION(options.form, damping), HEAP_OPTION(options.form, box);
  HEAP_OPTION(options.form, width), HEAP_OPTION(options.form, blocks), HEAP_OPTION(options.form, time_steps);
  HEAP_OPTION(options.ansatz, widths), HEAP_OPTION(options.ansatz, use_symmetry), HEAP_OPTION(options, batch);
  HEAP_OPTION(options, learning_rate), HEAP_OPTION(options, dropout), HEAP_OPTION(options, validations);
  HEAP_OPTION(options, steps), HEAP_OPTION(options, seed), HEAP_OPTION(options.ansatz, use_formula);
#undef HEAP_OPTION
  if (given.value("cso", false)) options.form.kind = OperatorKind::cso;
  if (given.value("local", false)) options.gradient = Gradient::local;
  if (given.value("own_loss", false)) options.loss = {};
  if (given.value("free_numbers", false))
    options.ansatz.own = with_free_numbers(detail::setting_of(centre).initial.program(dim));
  if (job.contains("random_start")) {
    options.random_start = job["random_start"] == "paper" ? paper_random_start() : RandomStart{};
  }
  return options;
}

/// The problems that a method is judged on: each is stated, or is the number of a random member. Random networks are
/// drawn from the test distribution.
inline std::vector<Problem> held_out(const Json& job) {
  std::vector<Problem> members;
  const TrainOptions options = train_options_of(job);
  for (const Json& description : job.at("members")) {
    if (description.is_number()) {
      detail::Random random{detail::split_key(0x4E1D, description.get<int>())};
      members.push_back(detail::random_member(family_of(job.at("family")), random));
      continue;
    }
    if (!options.random_start) {
      members.push_back(problem_of(description));
      continue;
    }
    const Problem heat = problem_of(description);
    const Model model = detail::untrained_model<Cpu>(family_of(job.at("family")), options);
    const Function network = random_initial(model, members.size(), options.random_start->test);
    members.push_back(Problem{heat.equation(), network, {.horizon = heat.horizon()}});
  }
  return members;
}

/// Uniform in the region, one point after another.
inline std::vector<double> region_points(const detail::Process& process, Index count, std::uint64_t seed) {
  detail::Random random{detail::split_key(0xB0A7, seed)};
  std::vector<double> points;
  for (Index p = 0; p < count; ++p) {
    for (int i = 0; i < process.dim(); ++i) {
      points.push_back(random.uniform(process.region(i).lower, process.region(i).upper));
    }
  }
  return points;
}

/// Where member `index` is compared with its reference: at the given points, or at so many random ones.
inline std::vector<double> test_points(const Json& job, const Problem& member, std::size_t index) {
  if (job.at("points").is_array()) return job["points"];
  return region_points(detail::Process(member), job.at("points").get<Index>(), index);
}

}  // namespace heap::bench
