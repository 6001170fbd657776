#pragma once

#include <heap/heap.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/reference/process.hpp>

#include <algorithm>
#include <ctime>
#include <string>
#include <variant>
#include <vector>

namespace heap::bench {

using Json = nlohmann::json;
using Member = detail::Instance<Cpu>;

inline double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

inline AnyProblem problem_of(const Json& description) { return ProblemFile(description.dump()).problem(); }

inline Member member_of(const Json& description) {
  return std::visit([](const auto& problem) { return detail::differentiable_instance_of<float, Cpu>(problem); },
                    problem_of(description));
}

/// The family of a problem file.
inline detail::InstanceFamily<Cpu> family_of(const Json& description) {
  const std::vector<Range> ranges = ProblemFile(description.dump()).family();
  return {ranges, [=](const std::vector<double>& parameters) {
            Json member = description;
            for (std::size_t i = 0; i < ranges.size(); ++i) {
              std::string path = "/" + ranges[i].name;
              std::replace(path.begin(), path.end(), '.', '/');
              member[Json::json_pointer(path)] = parameters[i];
            }
            return member_of(member);
          }};
}

/// The library's defaults or one of its presets, with whatever the job's "options" override.
inline TrainOptions train_options_of(const Json& job) {
  const Json given = job.value("options", Json::object());
  const int dim = job.at("family").at("equation").at("dim");
  TrainOptions options = given.value("preset", false) ? paper_preset(dim) : TrainOptions{};
  if (given.value("random_start_preset", false)) options = random_start_preset();
#define HEAP_OPTION(holder, name) holder.name = given.value(#name, holder.name)
  HEAP_OPTION(options.form, points), HEAP_OPTION(options.form, iterations), HEAP_OPTION(options.form, columns);
  HEAP_OPTION(options.form, preconditioned), HEAP_OPTION(options.form, damping), HEAP_OPTION(options.form, box);
  HEAP_OPTION(options.form, width), HEAP_OPTION(options.form, blocks), HEAP_OPTION(options.form, time_steps);
  HEAP_OPTION(options.ansatz, widths), HEAP_OPTION(options.ansatz, use_symmetry), HEAP_OPTION(options, batch);
  HEAP_OPTION(options, learning_rate), HEAP_OPTION(options, dropout), HEAP_OPTION(options, validations);
  HEAP_OPTION(options, steps), HEAP_OPTION(options, seed);
#undef HEAP_OPTION
  if (given.value("cso", false)) options.form.kind = OperatorKind::cso;
  if (given.value("local", false)) options.gradient = Gradient::local;
  if (given.value("own_loss", false)) options.loss = {};
  if (job.contains("random_start")) {
    options.random_start = job["random_start"] == "paper" ? paper_random_start() : RandomStart{};
  }
  return options;
}

/// The problems that a method is judged on. Random networks are drawn from the test distribution.
inline std::vector<Member> held_out(const Json& job) {
  std::vector<Member> members;
  const TrainOptions options = train_options_of(job);
  for (const Json& description : job.at("members")) {
    if (!options.random_start) {
      members.push_back(member_of(description));
      continue;
    }
    const auto heat = std::get<Problem<Heat>>(problem_of(description));
    const Model model = detail::untrained_model(family_of(job.at("family")), options);
    const Function network = random_initial(model, members.size(), options.random_start->test);
    members.push_back(detail::instance_of<Cpu>(Problem{heat.equation(), network, {.horizon = heat.horizon()}}));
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
inline std::vector<double> test_points(const Json& job, const Member& member, std::size_t index) {
  if (job.at("points").is_array()) return job["points"];
  return region_points(detail::Process(*member.setting), job.at("points").get<Index>(), index);
}

}  // namespace heap::bench
