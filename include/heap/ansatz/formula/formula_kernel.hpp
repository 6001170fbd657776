#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/ansatz/formula/partials.hpp>

namespace heap::detail {

/// Runs a formula ansatz at the points of `V`. A sweep forward gives the values, and one back the factors of J and the
/// gradient. The second derivative along a direction is then Σ (∂u/∂node) node″ (tangents of its operands), which a
/// third sweep gathers into a coefficient for each root and each crossing; see sweeps.hpp.
template <LaneType V>
class FormulaKernel {
 public:
  using T = typename V::Scalar;

  HEAP_HD FormulaKernel(const AnsatzRef<T>& ansatz, const PointTask<V>& task)
      : ansatz_(ansatz),
        in_(ansatz.formula),
        task_(task),
        dim_(ansatz.dim),
        value_(task.work),
        adjoint_(value_.from(in_.values)),
        slope_(adjoint_.from(in_.values)),
        edge_(slope_.from(in_.values)),
        crossing_(edge_.from(in_.edge_count)),
        spare_(crossing_.from(in_.crossing_count)) {}

  HEAP_HD PointJet<V> evaluate() const {
    forward();
    PointJet<V> jet{value_[in_.u], select(task_.live, select(task_.weight, task_.weight, value_[in_.weight]), 0), 0, 0};
    if (task_.order == Order::value) return jet;
    backward(jet.weight);
    jet.by_clock = adjoint_[dim_];
    for (int i = 0; task_.order >= Order::gradient && i < dim_; ++i)
      task_.gradient.set(i, ansatz_.logarithmic ? adjoint_[i] / task_.x[i] : adjoint_[i]);
    if (task_.order < Order::diffusion) return jet;
    gather_curvatures();
    jet.diffusion = along_noises() / 2;
    for (int i = 0; task_.order == Order::laplacian && i < dim_; ++i)
      jet.laplacian += along_axis(i) * (ansatz_.logarithmic ? 1 / square(task_.x[i]) : V(1));
    return jet;
  }

  /// After the sweep back: sets the slopes and the edges. Each root's adjoint gives way to the factor on its squared
  /// tangent.
  HEAP_HD void gather_curvatures() const {
    const FormulaKernel own = *this;
    for (int e = 0; e < in_.edge_count; ++e) own.edge_.set(e, 0);
    // With y = log x, x² ∂²/∂x² is ∂²/∂y² − ∂/∂y.
    for (int i = 0; i < dim_; ++i) adjoint_.set(i, ansatz_.logarithmic ? -adjoint_[i] : V(0));
    for (int s = 0; s < in_.step_count; ++s) {
      const SweepNode& node = in_.steps[s];
      if (node.root != no_root) node.width > 0 ? own.gather_layer(node) : own.gather(node);
    }
    for (int i = 0; i < dim_; ++i) value_.set(i, 0);
  }

  /// After that: tr(σσᵀ∇²u). The values' rows now hold tangents, and those of the coordinates are zero between
  /// directions.
  HEAP_HD V along_noises() const {
    const Metric<T>& metric = task_.metric;
    V total = 0;
    if (metric.matrix == nullptr && metric.varying != Varying::entries) {
      // σσᵀ is own² I + shared 11ᵀ between its row factors.
      const T shared = metric.common * (2 * metric.own + metric.common * dim_);
      const auto factor = [&](int i) {
        return (metric.varying == Varying::rows ? task_.local[i] : V(1)) *
               (metric.scales != nullptr ? metric.scales[i] : 1);
      };
      for (int i = 0; i < dim_; ++i) total += along_axis(i) * square(factor(i) * metric.own);
      for (int i = 0; shared != 0 && i < dim_; ++i) value_.set(i, factor(i));
      if (shared != 0) total += along_tangent(-1) * shared;
    } else {
      for (int k = 0; k < metric.column_count(dim_); ++k) {
        metric.column(k, dim_, task_.local, value_);
        total += along_tangent(-1);
      }
    }
    for (int i = 0; i < dim_; ++i) value_.set(i, 0);
    return total;
  }

 private:
  /// What a `select` leaves out, or a tail that has underflowed, must not spoil a sum.
  HEAP_INLINE static V finite(const V& value) { return select(value * 0, 0, value); }

  HEAP_INLINE T scale(const SweepNode& node, int k) const { return in_.term_numbers[node.first + k].scale; }
  HEAP_INLINE V operand(const SweepNode& node, int k) const {
    return value_[in_.terms[node.first + k].operand] * scale(node, k) + in_.term_numbers[node.first + k].shift;
  }
  /// ∂operand/∂root
  HEAP_INLINE V slope(const SweepNode& node, int k) const {
    const SweepTerm term = in_.terms[node.first + k];
    return term.root == no_root        ? V(0)
           : term.root == term.operand ? V(scale(node, k))
                                       : slope_[term.operand] * scale(node, k);
  }
  HEAP_INLINE Rows<V> inputs(int block) const { return task_.factors.from(ansatz_.blocks[block].input_row); }
  HEAP_INLINE const T* layer_weights(int block) const { return task_.theta + ansatz_.blocks[block].offset; }
  HEAP_INLINE T sum_weight(const SweepNode& node, int k) const {
    return node.operation == Operation::unit ? task_.theta[node.place + k] : in_.term_numbers[node.first + k].weight;
  }
  HEAP_INLINE static bool is_sum(const SweepNode& node) {
    return node.operation <= Operation::linear || node.operation == Operation::unit;
  }
  HEAP_INLINE static bool multiplies(const SweepNode& node) { return node.operation == Operation::multiply; }
  /// Of one operand or two, and smooth or `abs`.
  HEAP_INLINE static bool is_function(const SweepNode& node) {
    return node.operation >= Operation::multiply && node.operation <= Operation::erf;
  }

  HEAP_HD void forward() const {
    const FormulaKernel own = *this;  // which no store can alias
    for (int i = 0; i < dim_; ++i) value_.set(i, ansatz_.logarithmic ? log(task_.x[i]) : task_.x[i]);
    value_.set(dim_, task_.theta[0]);
    for (int s = 0; s < in_.step_count; ++s) own.step_forward(in_.steps[s]);
  }

  HEAP_INLINE void step_forward(const SweepNode& node) const {
    const int v = node.value;
    if (node.operation == Operation::tanh) {
      value_.set(v, tanh(operand(node, 0)));
    } else if (multiplies(node)) {
      value_.set(v, operand(node, 0) * operand(node, 1));
    } else if (node.width > 0) {
      for (int k = 0; k <= node.count; ++k) inputs(node.place).set(k, k < node.count ? operand(node, k) : V(1));
      dense_into<V>(value_.from(v), {layer_weights(node.place), node.width, 1}, node.count + 1, node.width,
                    read_only(inputs(node.place)));
    } else if (is_sum(node)) {
      V total = node.operation == Operation::unit ? sum_weight(node, node.count) : in_.numbers[v];
      for (int k = 0; k < node.count; ++k) total += operand(node, k) * sum_weight(node, k);
      value_.set(v, total);
    } else if (node.operation == Operation::select) {
      value_.set(v, select(operand(node, 0), operand(node, 1), operand(node, 2)));
    } else {
      const bool pools = node.operation == Operation::log_sum_exp;
      V result = operand(node, 0);
      for (int k = node.count > 1 ? 1 : 0; k < node.count; ++k)
        result = apply_operation(pools ? Operation::maximum : node.operation, result, operand(node, k));
      V mass = 0;
      for (int k = 0; pools && k < node.count; ++k) mass += exp(operand(node, k) - result);
      value_.set(v, pools ? result + log(mass) : result);
    }
  }

  /// ∂node/∂operand k, for a node that is neither a sum nor a function. At a tie, the last operand counts.
  HEAP_INLINE V share(const SweepNode& node, int k, const V& f) const {
    if (node.operation == Operation::log_sum_exp) return exp(operand(node, k) - f);
    if (node.operation == Operation::select) return select(operand(node, 0), k == 1 ? 1 : 0, k == 2 ? 1 : 0);
    V own = select(operand(node, k) - f, 0, 1);
    for (int later = k + 1; later < node.count; ++later) own = select(operand(node, later) - f, own, 0);
    return own;
  }

  HEAP_INLINE Partials<V> partials(const SweepNode& node) const {
    return partials_at(node.operation, operand(node, 0), operand(node, node.count - 1), value_[node.value]);
  }

  HEAP_HD void backward(const V& weight) const {
    const FormulaKernel own = *this;
    for (int i = 0; i <= dim_; ++i) adjoint_.set(i, 0);
    for (int s = 0; s < in_.step_count; ++s) {
      const SweepNode& node = in_.steps[s];
      own.adjoint_.set(node.value, 0);
      for (int j = 1; j < node.width; ++j) own.adjoint_.set(node.value + j, 0);
    }
    adjoint_.set(in_.u, 1);
    inputs(0).set(0, 0);
    task_.factors.set(ansatz_.blocks[0].delta_row, task_.live);
    for (int s = in_.step_count - 1; s >= 0; --s) own.step_back(in_.steps[s], weight);
  }

  HEAP_INLINE void step_back(const SweepNode& node, const V& weight) const {
    const int v = node.value;
    const V adjoint = adjoint_[v];
    const auto pass_back = [&](int k, const V& part) HEAP_INLINE_LAMBDA {
      adjoint_.add(in_.terms[node.first + k].operand, part * scale(node, k));
    };
    if (node.operation == Operation::tanh) {
      pass_back(0, finite(adjoint * (1 - square(value_[v]))));
    } else if (multiplies(node)) {
      pass_back(0, finite(adjoint * operand(node, 1)));
      pass_back(1, finite(adjoint * operand(node, 0)));
    } else if (node.width > 0) {
      const Rows<V> deltas = task_.factors.from(ansatz_.blocks[node.place].delta_row);
      dense_into<V>(spare_, {layer_weights(node.place), 1, node.width}, node.width, node.count,
                    read_only(adjoint_.from(v)));
      for (int j = 0; j < node.width; ++j) deltas.set(j, adjoint_[v + j] * weight);
      for (int k = 0; k < node.count; ++k) pass_back(k, spare_[k]);
    } else if (is_sum(node)) {
      for (int k = 0; k < node.count; ++k) pass_back(k, adjoint * sum_weight(node, k));
      if (node.operation != Operation::unit) return;
      const V delta = in_.numbers[v] < 0 ? V(0) : adjoint * weight;  // such a unit is held
      const Rows<V> lone = inputs(0).from(node.place);
      for (int k = 0; k <= node.count; ++k) lone.set(k, k < node.count ? operand(node, k) * delta : delta);
    } else if (is_function(node)) {
      const Partials<V> by = partials(node);
      for (int k = 0; k < node.count; ++k) pass_back(k, finite(adjoint * (k == 0 ? by.a : by.b)));
    } else {
      for (int k = 0; k < node.count; ++k) pass_back(k, adjoint * share(node, k, value_[v]));
    }
  }

  HEAP_INLINE void gather_layer(const SweepNode& node) const {
    for (int j = 0; j < node.width; ++j) adjoint_.set(node.value + j, 0);
    for (int k = 0; k < node.count; ++k) {
      const int edge = in_.terms[node.first + k].edge;
      spare_.set(k, slope(node, k));
      if (edge >= 0) edge_.set(edge, spare_[k]);
    }
    if (node.root == node.value) return;
    dense_into<V>(slope_.from(node.value), {layer_weights(node.place), node.width, 1}, node.count, node.width,
                  read_only(spare_));
  }

  HEAP_INLINE void gather(const SweepNode& node) const {
    const int v = node.value;
    const SweepTerm* terms = in_.terms + node.first;
    const Rows<V> curvature = adjoint_;
    const V adjoint = adjoint_[v];
    V own = 0;  // the node's slope, unless it is a root
    const auto pass_on = [&](int k, const V& partial) HEAP_INLINE_LAMBDA {
      if (node.root != v) own += finite(partial * slope(node, k));
      if (node.root == v && terms[k].edge >= 0) edge_.add(terms[k].edge, finite(partial * slope(node, k)));
    };
    // Adds `second` times an operand's squared tangent to the second derivative of u.
    const auto curve = [&](int k, const V& second) HEAP_INLINE_LAMBDA {
      if (terms[k].root != no_root) curvature.add(terms[k].root, finite(second * square(slope(node, k))));
    };
    const auto cross = [&](const V& second) HEAP_INLINE_LAMBDA {
      const V mixed = finite(2 * second * slope(node, 0) * slope(node, 1));
      if (node.root != v) curvature.add(node.root, mixed);
      if (node.place >= 0) crossing_.set(node.place, mixed);
    };
    curvature.set(v, 0);
    if (node.operation == Operation::tanh) {
      const V first = 1 - square(value_[v]);
      pass_on(0, first);
      curve(0, -2 * adjoint * value_[v] * first);
    } else if (multiplies(node)) {
      pass_on(0, operand(node, 1));
      pass_on(1, operand(node, 0));
      cross(adjoint);
    } else if (is_sum(node)) {
      for (int k = 0; k < node.count; ++k) pass_on(k, sum_weight(node, k));
    } else if (is_function(node)) {
      const Partials<V> by = partials(node);
      pass_on(0, by.a);
      curve(0, adjoint * by.aa);
      if (node.count > 1) pass_on(1, by.b), curve(1, adjoint * by.bb), cross(adjoint * by.ab);
    } else {
      const bool pools = node.operation == Operation::log_sum_exp;  // its Hessian is diag(shares) − shares sharesᵀ
      for (int k = 0; k < node.count; ++k) {
        const V part = share(node, k, value_[v]);
        pass_on(k, part);
        if (pools) curve(k, adjoint * part);
      }
      if (pools) curvature.add(node.root, finite(node.root == v ? -adjoint : -adjoint * square(own)));
    }
    slope_.set(v, own);
  }

  HEAP_INLINE V along_axis(int axis) const {
    value_.set(axis, 1);
    const V second = along_tangent(axis);
    value_.set(axis, 0);
    return second;
  }

  /// The second derivative along the coordinates' tangent, which is the unit vector of `axis` unless that is negative.
  HEAP_HD V along_tangent(int axis) const {
    const Rows<V> tangent = value_;
    const Rows<V> curvature = adjoint_;
    V total = axis >= 0 ? curvature[axis] : V(0);
    for (int i = 0; axis < 0 && i < dim_; ++i) total += curvature[i] * square(tangent[i]);
    for (int l = 0; l < in_.link_count; ++l) {
      const SweepLink link = in_.links[l];
      const int width = link.width;
      const Rows<V> edges = edge_.from(link.first_edge);
      const int* roots = in_.edge_roots + link.first_edge;
      const int skipped = axis >= 0 && link.reads_axes ? dim_ : 0;
      const V lead = skipped > 0 ? edges[axis] : V(0);
      if (width == 0) {
        V sums[2] = {lead, 0};
        int e = skipped;
        for (; e + 1 < link.edges; e += 2) {
          sums[0] += edges[e] * tangent[roots[e]];
          sums[1] += edges[e + 1] * tangent[roots[e + 1]];
        }
        const V sum = sums[0] + (e < link.edges ? sums[1] + edges[e] * tangent[roots[e]] : sums[1]);
        tangent.set(link.value, sum);
        total += curvature[link.value] * square(sum);
        continue;
      }
      const T* weights = layer_weights(link.place);
      const T* lead_weights = weights + (skipped > 0 ? axis * width : 0);
      const Rows<V> out = tangent.from(link.value);
      const int rest = link.edges - skipped;
      for (int e = 0; e < rest; ++e) spare_.set(e, edges[skipped + e] * tangent[roots[skipped + e]]);
      if (rest > 0) dense_into<V>(out, {weights + skipped * width, width, 1}, rest, width, read_only(spare_));
      for (int j = 0; j < width; ++j) {
        const V sum = lead * lead_weights[j] + (rest > 0 ? out[j] : V(0));
        out.set(j, sum);
        total += curvature[link.value + j] * square(sum);
      }
    }
    for (int c = 0; c < in_.crossing_count; ++c)
      total += crossing_[c] * tangent[in_.crossings[c].left] * tangent[in_.crossings[c].right];
    return total;
  }

  const AnsatzRef<T>& ansatz_;
  const SweepsRef<T>& in_;
  const PointTask<V>& task_;
  int dim_;
  Rows<V> value_;    // this and the next two have a row for each value
  Rows<V> adjoint_;  // ∂u/∂value
  Rows<V> slope_;    // ∂value/∂root, unless it is one
  Rows<V> edge_;     // the factor on a root's tangent
  Rows<V> crossing_;
  Rows<V> spare_;  // for the operands of one layer
};

}  // namespace heap::detail
