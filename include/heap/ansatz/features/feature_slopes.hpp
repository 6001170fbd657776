#pragma once

#include <heap/ansatz/point_seeds.hpp>

namespace heap::detail {

/// Carries the seeds' operator from the coordinates y to the features z. With Z = ∂z/∂y it becomes
///
///     (Z first + tr(A ∇²z)) · ∇_z  +  tr(Z A Zᵀ ∇²_z),
///
/// whose coefficients do not depend on θ.
template <LaneType V>
class FeatureSlopes {
 public:
  using T = typename V::Scalar;

  /// `columns` is the number of σ's.
  HEAP_INLINE static Index work_rows(const AnsatzRef<T>& a, Index columns) {
    return 2 * a.dim + a.sums.count * (a.dim + Index{1}) + columns;
  }

  HEAP_HD FeatureSlopes(const AdjointTask<V>& task, Rows<V> work)
      : task_(task),
        mixing_(task.ansatz.mixing.count),
        along_(work),
        moved_(work.from(task.ansatz.dim)),
        sums_(moved_.from(task.ansatz.dim)) {
    if (task.ansatz.sums.count > 0) set_shares();
  }

  /// The coefficients of ∇_z.
  HEAP_OUTLINE void first_order(Rows<V> out) const {
    const AnsatzRef<T>& a = task_.ansatz;
    const SeedOperator<V> seeds{task_};
    for (int i = 0; i < a.dim; ++i) along_.set(i, seeds.first(i));
    push(out, along_);
    for (int k = 0; a.kind == KernelKind::periodic && k < a.features; ++k) {
      out.add(k, seeds.diagonal(axis_of(k)) * task_.inputs(0)[k] * -square(a.periodic.frequency));
    }
    // Each sum has the Hessian diag(h) − γ s sᵀ of `SummedFeatures`.
    for (int i = 0; a.sums.count > 0 && i < a.dim; ++i) along_.set(i, seeds.diagonal(i));
    for (int r = 0; r < a.sums.count; ++r) {
      seeds.apply(moved_, read_only(shares(r)), shares(a.sums.count));
      V curvature = 0;
      for (int i = 0; i < a.dim; ++i) {
        curvature += along_[i] * (is_radial() ? radial_curvature_ : shares(r)[i]) - shares(r)[i] * moved_[i];
      }
      if (!is_radial()) curvature *= a.sums.rates[r];
      for (int k = 0; k < mixing_; ++k) out.add(k, curvature * a.mixing.matrix[k * a.sums.count + r]);
    }
  }

  /// Row `feature` of Z A Zᵀ.
  HEAP_OUTLINE void second_order(Rows<V> out, int feature) const {
    const AnsatzRef<T>& a = task_.ansatz;
    const bool projected = a.kind == KernelKind::projected;
    for (int i = 0; i < a.dim; ++i) along_.set(i, projected ? a.mixing.matrix[feature * a.dim + i] : 0);
    for (int r = 0; feature < mixing_ && r < a.sums.count; ++r) {
      for (int i = 0; i < a.dim; ++i) along_.add(i, shares(r)[i] * a.mixing.matrix[feature * a.sums.count + r]);
    }
    if (feature >= mixing_) along_.set(axis_of(feature), own_slope(feature));
    SeedOperator<V>{task_}.apply(moved_, read_only(along_), shares(a.sums.count));
    push(out, moved_);
  }

  /// For a feature of a single coordinate: which one, and the derivative by it.
  HEAP_INLINE int axis_of(int feature) const {
    return task_.ansatz.kind == KernelKind::periodic ? task_.ansatz.periodic.axes[feature / 2] : feature - mixing_;
  }
  HEAP_INLINE V own_slope(int feature) const {
    const AnsatzRef<T>& a = task_.ansatz;
    if (a.kind == KernelKind::scaled) return a.scaling.factor;
    if (a.kind != KernelKind::periodic) return a.coordinates.scales[axis_of(feature)];
    return task_.inputs(0)[feature ^ 1] * (feature % 2 == 0 ? a.periodic.frequency : -a.periodic.frequency);
  }

 private:
  HEAP_INLINE bool is_radial() const { return task_.ansatz.kind == KernelKind::radial; }

  /// The derivative of sum r by y.
  HEAP_INLINE Rows<V> shares(int r) const { return sums_.from(task_.ansatz.sums.count + r * task_.ansatz.dim); }

  HEAP_OUTLINE void set_shares() {
    const AnsatzRef<T>& a = task_.ansatz;
    V squares = a.sums.softening;
    for (int i = 0; i < a.dim; ++i) {
      along_.set(i, (a.logarithmic ? log(task_.x[i]) : task_.x[i]) - (a.sums.origin != nullptr ? a.sums.origin[i] : 0));
      squares += square(along_[i]);
    }
    if (is_radial()) {
      radial_curvature_ = 2 / squares;
      for (int i = 0; i < a.dim; ++i) shares(0).set(i, along_[i] * radial_curvature_);
      return;
    }
    for (int r = 0; r < a.sums.count; ++r) {
      V highest = along_[0] * a.sums.rates[r];
      for (int i = 1; i < a.dim; ++i) highest = max(highest, along_[i] * a.sums.rates[r]);
      V mass = 0;
      for (int i = 0; i < a.dim; ++i) {
        shares(r).set(i, exp(along_[i] * a.sums.rates[r] - highest));
        mass += shares(r)[i];
      }
      const V unit = 1 / mass;
      for (int i = 0; i < a.dim; ++i) shares(r).set(i, shares(r)[i] * unit);
    }
  }

  /// out = Z in
  HEAP_OUTLINE void push(Rows<V> out, Rows<V> in) const {
    const AnsatzRef<T>& a = task_.ansatz;
    for (int r = 0; r < a.sums.count; ++r) {
      V total = 0;
      for (int i = 0; i < a.dim; ++i) total += shares(r)[i] * in[i];
      sums_.set(r, total);
    }
    const bool projected = a.kind == KernelKind::projected;
    const int count = projected ? a.dim : a.sums.count;
    dense_into<V>(out, {a.mixing.matrix, 1, count}, count, mixing_, read_only(projected ? in : sums_));
    for (int k = mixing_; k < a.features; ++k) out.set(k, own_slope(k) * in[axis_of(k)]);
  }

  const AdjointTask<V>& task_;
  int mixing_;
  Rows<V> along_;
  Rows<V> moved_;
  Rows<V> sums_;  // a row for each sum, then each sum's shares, then the operator's work
  V radial_curvature_ = 0;
};

}  // namespace heap::detail
