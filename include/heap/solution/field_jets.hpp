#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/evolve/run.hpp>

#include <functional>
#include <memory>
#include <span>

namespace heap::detail {

/// What only some calls of an `Evaluator` have.
struct JetExtras {
  std::span<const double> local{};  // the metric's rows
  std::span<const double> slope{};  // of θ
};

/// Fills `jets` with an `Evaluator`'s rows at points on the host, whichever backend computes them.
using FieldJets = std::function<void(std::span<const double> theta, const PointSet& points, Order order,
                                     const JetExtras& extras, Tensor<double>& jets)>;

/// It refers to the run's setting.
template <Backend B>
FieldJets field_jets(const Run& run) {
  const Setting& setting = *run.setting;
  if constexpr (std::same_as<B, Cpu>) {
    const auto evaluate = std::make_shared<const Evaluator<double, Cpu>>(run.ansatz, setting.metric);
    return [evaluate](std::span<const double> theta, const PointSet& points, Order order, const JetExtras& extras,
                      Tensor<double>& jets) {
      (*evaluate)(View<const double>(theta.data(), {std::ssize(theta)}), points.coordinates, points.count, order, jets,
                  nullptr, extras.local.data(), extras.slope.data());
    };
  } else {
    const std::vector<double>& numbers = setting.dynamics->table();
    const auto table = std::make_shared<const Buffer<double, B>>(std::span(numbers));
    const Metric<double> metric = setting.region_sampler().template as<double>(numbers.data(), table->data()).metric;
    const auto evaluate = std::make_shared<const Evaluator<double, B>>(run.ansatz, metric);
    return [evaluate, table](std::span<const double> theta, const PointSet& points, Order order,
                             const JetExtras& extras, Tensor<double>& jets) {
      const Tensor<double, B> state(Shape{std::ssize(theta)}, theta);
      const Tensor<double, B> x(points.coordinates.shape(),
                                std::span<const double>(points.coordinates.data(), points.coordinates.size()));
      const Buffer<double, B> rows(extras.local);
      const Buffer<double, B> slope(extras.slope);
      Tensor<double, B> found;
      (*evaluate)(state, x, points.count, order, found, nullptr, rows.data(),
                  extras.slope.empty() ? nullptr : slope.data());
      jets = Tensor<double>(found.shape(), found.to_vector());
    };
  }
}

}  // namespace heap::detail
