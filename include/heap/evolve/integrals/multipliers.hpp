#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/evolve/integrals/quadrature.hpp>
#include <heap/qp/jacobian/products.hpp>
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/reduce.hpp>

#include <bit>

#include <memory>
#include <span>
#include <vector>

namespace heap::detail {

/// One integral constraint during a step, in units of the integrand's size.
template <Real T>
struct IntegralTerms {
  T level;
  T sign;  // that the multiplier must have, or 0 for an equality
};

/// The changes of the multipliers that bring each integral's rate to its bound, by projected Gauss-Seidel.
template <Real T>
struct MultiplierKernel {
  Index count;
  T restoring;
  const IntegralTerms<T>* terms;
  const T* integrals;
  const T* rates;
  const T* responses;  // [count, count]: of each integral's rate to each multiplier
  const T* multipliers;
  T* changes;

  HEAP_HD void operator()(Index /*only*/) const {
    for (Index k = 0; k < count; ++k) changes[k] = 0;
    for (Index turn = 0; turn < 100 * count * (count - 1) + 1; ++turn) {
      const Index k = turn % count;
      T missing = (terms[k].level - integrals[k]) * restoring - rates[k];
      for (Index l = 0; l < count; ++l) missing -= responses[k * count + l] * changes[l];
      if (responses[k * count + k] > 0) changes[k] += missing / responses[k * count + k];
      if ((multipliers[k] + changes[k]) * terms[k].sign < 0) changes[k] = -multipliers[k];
    }
  }
};

/// Keeps one problem's integral constraints, whatever supplies the velocity.
///
/// The equation becomes ∂t u = F[u] + Σ λ_k φ_k. On a bounded set φ is the integral's weight, which gives the nearest
/// rate in L²; on an unbounded one it is that times |u|, which keeps a density's sign and decay. The last step's λ goes
/// into the QP's target, so that the other constraints see it. The velocity is then moved along the least-squares fits
/// of the φ until the integrals have the rates that they need.
template <Real T, Backend B>
class IntegralMultipliers {
 public:
  /// The QP has `points` residual points, and an integral is restored over `relaxation`, a share of the horizon.
  HEAP_DIRECTS IntegralMultipliers(const Ansatz& ansatz, const Setting& setting, Index points, double relaxation)
      : evaluate_(ansatz),
        on_host_(ansatz),
        scale_(ansatz.scale),
        restoring_(1 / (relaxation * setting.horizon)),
        points_(points),
        nodes_(static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(std::clamp<Index>(8 * points, 1024, 8192))))),
        sample_(ansatz.blocks(), 1, points),
        integrand_(ansatz.blocks(), 1, nodes_),
        x_(Shape{ansatz.dim, padded(points)}),
        image_(Shape{1, 1, padded(points)}),
        node_weights_(Shape{1, 1, nodes_}),
        krylov_(Shape{3, 1, 1, ansatz.parameters()}),
        scalars_(Shape{4, 1}) {
    for (const ConstraintData& constraint : setting.constraints) {
      if (!constraint.is_integral()) continue;
      constraints_.push_back(constraint);
      rules_.emplace_back(setting, constraint, ansatz.traits().spurious_tails, nodes_, 0x1A77);
    }
    const Index count = std::ssize(rules_);
    terms_ = Buffer<IntegralTerms<T>, B>(count);
    nodes_x_ = Tensor<T, B>(Shape{count, ansatz.dim, nodes_});
    weights_ = Tensor<T, B>(Shape{count, nodes_});
    masks_ = shapes_ = Tensor<T, B>(Shape{count, padded(points)});
    gradients_ = directions_ = Tensor<T, B>(Shape{count, ansatz.parameters()});
    responses_ = Tensor<T, B>(Shape{count, count});
    integrals_ = by_clock_ = rates_ = multipliers_ = changes_ = next_multipliers_ = Tensor<T, B>(Shape{count, 1});
    node_jets_ = Tensor<T, B>(Shape{gradient_row, nodes_});
    jets_ = Tensor<T, B>(Shape{gradient_row, padded(points)});
  }

  /// Between steps: takes the step's residual points, and moves the quadrature to the solution. It waits for the
  /// device.
  HEAP_DIRECTS void begin_step(ConstView<T, B> theta, const PointSet& points) {
    const std::vector<double> state = to_doubles(theta);
    const auto values_at = [&](const PointSet& at) { return on_host_.values(state, at); };
    std::vector<IntegralTerms<T>> terms;
    for (Index k = 0; k < std::ssize(rules_); ++k) {
      Quadrature& rule = rules_[k];
      const ConstraintData& constraint = constraints_[k];
      rule.follow(values_at);
      const double size = rule.size_of(std::vector<double>(nodes_, scale_));
      const double unit = size > 0 ? 1 / size : 1;
      upload(nodes_x_[k], rule.points().coordinates.to_vector(), 1);
      upload(weights_[k], rule.weights(), unit);
      std::vector<double> mask =
          constraint.weight() != nullptr ? (*constraint.weight())(points) : std::vector<double>(points.pitch(), 1.0);
      const std::vector<double> covered = points.map([&](Point x) { return constraint.covers(x) ? 1 : 0; });
      for (Index p = 0; p < points.pitch(); ++p) mask[p] = covered[p] != 0 ? mask[p] : 0;
      upload(masks_[k], mask, 1);
      terms.push_back({T(rule.level() * unit), T(constraint.is_equality ? 0 : constraint.sign)});
    }
    terms_.upload(terms);
    upload(x_.view(), points.coordinates.to_vector(), 1);
    multipliers_ = next_multipliers_;
  }

  /// Before the solver: adds Σ λ φ to the QP's `target`, a row.
  HEAP_DIRECTS void shift(ConstView<T, B> theta, bool first_stage, const View<T, B>& target) {
    evaluate_(theta, x_, points_, Order::factors, jets_, &sample_);
    for (Index k = 0; k < std::ssize(rules_); ++k) {
      shapes_[k].assign(masks_[k] * jets_[weight_row]);
      if (!rules_[k].is_bounded()) shapes_[k] *= abs(jets_[value_row]);
      if (first_stage) fit(shapes_[k], as_column(directions_[k]));

      evaluate_(theta, nodes_x_[k], nodes_, Order::factors, node_jets_, &integrand_);
      sum_into(integrals_[k], weights_[k] * node_jets_[value_row]);
      sum_into(by_clock_[k], weights_[k] * node_jets_[clock_row]);
      node_weights_.view().assign(weights_[k] / node_jets_[weight_row]);
      multiply_transposed(integrand_, node_weights_, as_column(gradients_[k]));
    }
    matmul_into(target.reshaped({1, target.size()}), multipliers_.view().transposed(), shapes_, 1, 1);
  }

  /// After the solver.
  HEAP_DIRECTS void correct(bool first_stage, const View<T, B>& velocity) {
    const View<T, B> v = velocity.reshaped({1, velocity.size()});
    matmul_into(rates_.view(), gradients_, v.transposed());
    rates_ += by_clock_;
    matmul_into(responses_.view(), gradients_, directions_.view().transposed());
    B::for_each(1, MultiplierKernel<T>{std::ssize(rules_), T(restoring_), terms_.data(), integrals_.data(),
                                       rates_.data(), responses_.data(), multipliers_.data(), changes_.data()});
    matmul_into(v, changes_.view().transposed(), directions_, 1, 1);
    if (first_stage) next_multipliers_ = multipliers_ + changes_;
  }

 private:
  // Conjugate gradients that stop short of converging amplify rounding, so `float` gets an easier problem.
  static constexpr int fit_iterations = std::same_as<T, float> ? 12 : 16;
  static constexpr double fit_ridge = std::same_as<T, float> ? 3e-2 : 1e-5;

  static View<T, B> as_column(const View<T, B>& row) { return row.reshaped({1, 1, row.size()}); }

  static void upload(const View<T, B>& out, const std::vector<double>& values, double factor) {
    std::vector<T> converted;
    converted.reserve(values.size());
    for (const double value : values) converted.push_back(static_cast<T>(value * factor));
    out.upload(converted);
  }

  /// J direction ≈ shape, by conjugate gradients on the normal equations. A rough fit will do: it carries only the
  /// change of a multiplier within one step.
  HEAP_DIRECTS void fit(const View<T, B>& shape, const View<T, B>& direction) {
    const View<T, B> residual = krylov_[0];
    const View<T, B> search = krylov_[1];
    const View<T, B> pulled = krylov_[2];
    const View<T, B> factor = scalars_[2];
    const View<T, B> ridge = scalars_[3];
    const auto divide = [](const View<T, B>& out, const View<T, B>& a, const View<T, B>& b) {
      out.assign(a / (b + 1e-30));
    };
    multiply_transposed(sample_, as_column(shape), residual);
    search.assign(residual);
    direction.assign(0);
    sum_into(scalars_[0], residual * residual);
    sum_into(ridge, shape * shape);
    divide(ridge, scalars_[0], ridge);
    ridge *= double{fit_ridge};
    for (int iteration = 0; iteration < fit_iterations; ++iteration) {
      const View<T, B> before = scalars_[iteration % 2];
      const View<T, B> after = scalars_[1 - iteration % 2];
      multiply(sample_, search, image_.view());
      multiply_transposed(sample_, image_, pulled);
      pulled += search * ridge;
      sum_into(factor, search * pulled);
      divide(factor, before, factor);
      direction += search * factor;
      residual -= pulled * factor;
      sum_into(after, residual * residual);
      divide(factor, after, before);
      search.assign(residual + search * factor);
    }
  }

  Evaluator<T, B> evaluate_;
  Evaluator<double, Cpu> on_host_;
  double scale_;
  double restoring_;
  Index points_;
  Index nodes_;
  std::vector<ConstraintData> constraints_;
  std::vector<Quadrature> rules_;
  Buffer<IntegralTerms<T>, B> terms_;
  Factored<T, B> sample_;     // J at the residual points
  Factored<T, B> integrand_;  // J at one quadrature's nodes
  Tensor<T, B> x_, jets_, image_, node_jets_, node_weights_, krylov_, scalars_;
  // A row for each integral:
  Tensor<T, B> nodes_x_, weights_, masks_, shapes_, gradients_, directions_, responses_;
  Tensor<T, B> integrals_, by_clock_, rates_, multipliers_, changes_, next_multipliers_;
};

}  // namespace heap::detail
