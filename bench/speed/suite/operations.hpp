#pragma once

#include <heap/ansatz/network/weight_root.hpp>
#include <heap/ansatz/resident_ansatz.hpp>
#include <heap/learn/operator/model.hpp>
#include <heap/qp/unroll/unroll.hpp>

#include <algorithm>
#include <vector>

namespace heap::bench {

/// The floating-point operations that the kernels perform for one member of a batch, on a tanh network with one bound
/// on the rate. A multiplication and an addition count as one each. Padding points, tanh, random numbers and passes
/// that only touch each number once or twice are left out, so a rate is never overstated. A kernel that comes to do
/// less needs its formula changed here.
class Operations {
 public:
  Operations(const detail::Ansatz& ansatz, Index points)
      : layers_(ansatz.blocks()),
        points_(static_cast<double>(points)),
        parameters_(static_cast<double>(ansatz.parameters())),
        features_(ansatz.traits().features),
        has_weight_root_(detail::weight_root_pays(detail::ResidentAnsatz<float, Cpu>(ansatz).ref().kind, ansatz.dim,
                                                  layers_[0].deltas)) {
    for (const detail::FactorBlock& layer : layers_) {
      inputs_ += layer.inputs;
      deltas_ += layer.deltas;
    }
  }

  double values() const { return points_ * 2 * parameters_; }

  /// The values, and the sweep back to the first layer's deltas.
  double factors() const { return values() + points_ * (dense(1, std::ssize(layers_)) + 3 * deltas_); }

  /// The factors, the gradient, and a tangent through the hidden layers for each feature, or else for each row of the
  /// weight root, of which about half is zero.
  double laplacian() const {
    const double width = layers_[0].deltas;
    const double filled = has_weight_root_ ? (width + 1) / (2 * width) : 1;
    const double tangent =
        filled * (6 * width + dense(1, 2)) + dense(2, std::ssize(layers_) - 1) + 4 * (deltas_ - width - 1);
    return factors() + points_ * (dense(0, 1) + (has_weight_root_ ? width : features_) * tangent);
  }

  double assembly() const { return laplacian(); }

  /// J X: each layer's inputs times the columns' blocks, then a sum against its deltas.
  double product(double columns) const { return columns * points_ * 2 * (parameters_ + deltas_); }

  /// Jᵀ R: the inputs weighted by each column, times the deltas. The last layer weights its one delta instead.
  double transposed_product(double columns) const {
    return columns * points_ * (2 * parameters_ + inputs_ - layers_.back().inputs + 1);
  }

  double norm_estimates() const { return both_products(static_cast<double>(detail::UnrollSettings{}.norm_iterations)); }

  /// X⁰ has rank 1 and the first pull rank 3. Each step mixes twice, and once more for the step after it. The first
  /// short cut takes the 4 columns of a basis through J, and the last only the mean through Jᵀ.
  double unroll(const OperatorOptions& form, const detail::Shortcuts& taken) const {
    const double columns = form.columns;
    const double first_step = product(1) + transposed_product(std::min(columns, 3.0));
    const double saved = share(taken.first, taken) * (product(columns - 4) - 8 * columns * points_) +
                         share(taken.last, taken) * transposed_product(columns - 1);
    return norm_estimates() + first_step + (form.iterations - 1) * both_products(columns) +
           (3 * form.iterations - 1) * mix(form, points_) - saved;
  }

  /// Each mix has two adjoints. The first step's Jᵀ takes one column, and so does the last step's J after its short
  /// cut.
  double unroll_adjoint(const OperatorOptions& form, const detail::Shortcuts& taken) const {
    return product(form.columns - share(taken.last, taken) * (form.columns - 1)) + transposed_product(1) +
           (form.iterations - 1) * both_products(form.columns) + 2 * (3 * form.iterations - 1) * mix(form, points_);
  }

  double plain_unroll(const OperatorOptions& form) const {
    return norm_estimates() + plain_products(form) + plain_mixes(form);
  }

  double plain_unroll_adjoint(const OperatorOptions& form) const {
    return plain_products(form) + 2 * plain_mixes(form);
  }

  static double hypernetwork(const Model& model) {
    return 2 * static_cast<double>(detail::Hypernetwork<float>::weight_count(detail::hypernetwork_sizes(model)));
  }

  double heap_operator(const Model& model, const detail::Shortcuts& taken) const {
    return hypernetwork(model) +
           (model.options.kind == OperatorKind::cso ? 0 : assembly() + unroll(model.options, taken));
  }

  /// The operator, the loss on a second QP, and the adjoints. The hypernetwork's input needs no gradient.
  double local_gradient(const Model& model, const detail::Shortcuts& taken) const {
    const detail::HypernetworkSizes sizes = detail::hypernetwork_sizes(model);
    const double back = 2 * hypernetwork(model) - 2 * static_cast<double>(sizes.inputs * sizes.width);
    return heap_operator(model, taken) + assembly() + both_products(1) + back +
           (model.options.kind == OperatorKind::cso ? 0 : unroll_adjoint(model.options, taken));
  }

  /// For the whole batch: 15 for each weight, the gradient's norm included.
  static double adam(const Model& model) { return 15 * hypernetwork(model) / 2; }

  /// Half of the Gram matrix, its Cholesky factor, `solves` pairs of triangular solves, and Jᵀ. With more points than
  /// parameters it is the whole of JᵀJ, and each solve takes both products.
  double gram_solve(int solves) const {
    if (points_ > parameters_) {
      return square(parameters_) * (2 * points_ + parameters_ / 3 + 2 * solves) + both_products(solves - 0.5);
    }
    return square(points_) * (inputs_ + deltas_ + points_ / 3 + 2 * solves) + transposed_product(1);
  }

  /// Without constraints. Each step of the fit tries at least one length.
  double solve(Index fit_steps, Index stages) const {
    return static_cast<double>(fit_steps) * (factors() + gram_solve(1) + values()) +
           static_cast<double>(stages) * (assembly() + gram_solve(1));
  }

  /// Each iteration takes the gradient and the rows. The checks between them are left out.
  double apdhg(Index iterations) const { return static_cast<double>(iterations) * (both_products(1) + product(1)); }

 private:
  static double share(Index members, const detail::Shortcuts& taken) {
    return static_cast<double>(members) / static_cast<double>(std::max<Index>(taken.members, 1));
  }

  /// At one point, through the weights of the layers from `first` to before `last`.
  double dense(Index first, Index last) const {
    double total = 0;
    for (Index l = first; l < last; ++l) total += 2.0 * (layers_[l].inputs - 1) * layers_[l].deltas;
    return total;
  }

  double both_products(double columns) const { return product(columns) + transposed_product(columns); }

  /// `length` rows times an E × E matrix.
  static double mix(const OperatorOptions& form, double length) { return 2 * length * form.columns * form.columns; }

  double plain_products(const OperatorOptions& form) const {
    return product(1) + form.iterations * (product(form.columns) + both_products(form.columns));
  }

  double plain_mixes(const OperatorOptions& form) const {
    return form.iterations * (2 * mix(form, parameters_) + mix(form, points_));
  }

  std::vector<detail::FactorBlock> layers_;
  double points_;
  double parameters_;
  double features_;
  bool has_weight_root_;
  double inputs_ = 0;
  double deltas_ = 0;
};

}  // namespace heap::bench
