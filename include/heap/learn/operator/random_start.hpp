#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/learn/operator/model.hpp>
#include <heap/pde/function.hpp>

#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace heap {

/// A network's weights and biases as independent normal numbers of mean 0.
struct WeightSpread {
  double variance = 1;
  bool over_fan_in = true;  // divides the variance by the number of a layer's inputs
};

/// Training on random networks as initial conditions, rather than on fits to the family's.
struct RandomStart {
  WeightSpread training{};
  WeightSpread test{.variance = 1.25};  // of the validation members
};

/// The paper's N(0, 0.5) and N(0, 1). They give very rough functions.
inline RandomStart paper_random_start() { return {{0.5, false}, {1, false}}; }

namespace detail {

inline std::vector<double> random_network(const Ansatz& ansatz, const WeightSpread& spread, std::uint64_t key) {
  require_positive(spread.variance, "the variance of the random weights");
  Random random{key};
  std::vector<double> theta;
  for (const FactorBlock& layer : ansatz.blocks()) {
    const double deviation = std::sqrt(spread.variance / (spread.over_fan_in ? layer.inputs - 1 : 1));
    for (int i = 0; i < layer.inputs * layer.deltas; ++i) theta.push_back(deviation * random.normal());
  }
  return theta;
}

/// An initial condition that knows its own parameters, and so needs no fit.
class NetworkInitial {
 public:
  NetworkInitial(const Ansatz& ansatz, std::vector<double> theta)
      : dim_(ansatz.dim), evaluate_(std::make_shared<const Evaluator<double, Cpu>>(ansatz)), theta_(std::move(theta)) {}

  const std::vector<double>& theta() const { return theta_; }

  double operator()(Point x) const {
    require(std::ssize(x) == dim_, "the random initial condition has dim ", dim_, ", not ", x.size());
    PointSet point(dim_, 1);
    point.set(0, x);
    Tensor<double> jets;
    (*evaluate_)(View<const double>(theta_.data(), {std::ssize(theta_)}), point.coordinates, 1, Order::value, jets);
    return jets[value_row].data()[0];
  }

 private:
  int dim_;
  std::shared_ptr<const Evaluator<double, Cpu>> evaluate_;
  std::vector<double> theta_;
};

}  // namespace detail

/// A random network of the form that `model` was trained on with `TrainOptions::random_start`, as an initial condition.
inline Function random_initial(const Model& model, std::uint64_t seed, const WeightSpread& spread = {}) {
  detail::require(model.learned.random_start, "model was not trained with random_start");
  const detail::Ansatz& ansatz = model.learned.ansatz;
  // Training draws its networks under keys from `Random::next_key`, so these are never among them.
  return detail::NetworkInitial(ansatz, detail::random_network(ansatz, spread, detail::split_key(~seed, 1ULL << 40)));
}

}  // namespace heap
