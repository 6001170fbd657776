#pragma once

#include "job.hpp"

#include <heap/reference.hpp>

#include <functional>
#include <map>
#include <string>

namespace heap::bench {

using Truth = std::function<reference::Estimate(Point)>;

/// u at the horizon by the reference that the job names; "frozen" answers g.
inline Truth truth_of(const Json& job, const Json& description, const Problem& member) {
  using namespace reference;
  const std::string name = job.at("reference");
  const detail::Process process(member);
  std::map<std::string, double> given;
  for (const auto& [key, value] : detail::setting_of(member).coefficients())
    given[key.substr(key.find('.') + 1)] = value;
  const int dim = process.dim();
  const double t = process.horizon();
  const int samples = job.value("samples", 0);
  const auto exact = [](const Function& u, double factor = 1) -> Truth {
    return [=](Point x) { return Estimate{factor * u(x), 0}; };
  };
  if (name == "frozen") return exact(member.initial());
  const Json& initial = description.at("initial");
  if (name == "heat_mode") return exact(heat_mode({dim, given.at("diffusivity")}, t, initial.at("amplitude")));
  if (name == "burgers_front") {
    return exact(burgers_front({dim, given.at("sigma"), given.at("speed")}, t, initial.at("k").get<double>() * t));
  }
  // The floor's rate is above the drift and the payoff is concave, so the floor binds everywhere.
  if (name == "floor") return exact(member.initial(), std::exp(process.bounds().at(0).growth * t));
  if (name == "line") return detail::solve_on_grid(process, {along_diagonal(dim)}, 0);
  if (name == "plane") return detail::solve_on_grid(process, {along_axis(dim, 0), along_axis(dim, 1)}, 0);
  if (name == "least_asset") {
    const BlackScholes market{dim,
                              given.at("drift"),
                              given.at("rate"),
                              given.at("volatility"),
                              given.at("correlation"),
                              given.at("default_risk") != 0};
    return [=, k = initial.at("k").get<double>(), seed = std::uint64_t{0}](Point x) mutable {
      return least_asset(market, t, k, x, {samples, seed++});
    };
  }
  if (name == "deep_bsde") {
    return [=](Point x) { return Estimate{deep_bsde(member, x).value, 0}; };
  }
  detail::require(name == "feynman_kac", "there is no reference called ", name);
  return [=, seed = std::uint64_t{0}](Point x) mutable {
    return detail::average_paths(process, x, {.paths = samples, .time_steps = 1, .seed = seed++});
  };
}

inline Json run_reference(const Json& job) {
  Json answers = Json::array();
  for (const Problem& member : held_out(job)) {
    const Truth truth = truth_of(job, job.at("members").at(answers.size()), member);
    const std::vector<double> points = test_points(job, member, answers.size());
    std::vector<double> values;
    std::vector<double> errors;
    for (std::size_t first = 0; first < points.size(); first += detail::setting_of(member).dim) {
      const auto [value, error] = truth(Point(points).subspan(first, detail::setting_of(member).dim));
      values.push_back(value);
      errors.push_back(error);
    }
    answers.push_back({{"values", values}, {"errors", errors}});
  }
  return {{"members", answers}};
}

}  // namespace heap::bench
