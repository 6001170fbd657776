#pragma once

#include <heap/backend/cpu/dots.hpp>
#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

/// Ways to ask how a problem's data depend on the point. They work in y (x, or log x).
namespace heap::HEAP_SIMD::detail {

using Vector = std::vector<double>;

inline double inner(const Vector& a, const Vector& b) { return dot_product(a.data(), b.data(), std::ssize(a)); }

inline Vector difference(Vector y, const Vector& origin) {
  add_scaled(y.data(), -1.0, origin.data(), std::ssize(origin));
  return y;
}

inline double largest(const Vector& values) {
  double size = 0;
  for (const double value : values) size = std::max(size, std::abs(value));
  return size;
}

/// A typical distance in y along one axis.
inline double length_in_y(const Setting& setting, int axis) {
  return setting.length_scale(axis) / (setting.logarithmic ? setting.region[axis].upper : 1);
}

inline double difference_step(const Setting& setting, int axis) { return 1e-5 * length_in_y(setting, axis); }

inline void clamp_to_walls(const Setting& setting, PointSet& points, int axis) {
  for (double& x : std::span(points.row(axis), setting.walls.empty() ? 0 : points.pitch()))
    x = setting.clamp_to_walls(axis, x);
}

/// A user's function need not be defined beyond the walls. The result refers to both arguments.
inline PointValues between_walls(const Setting& setting, const PointValues& function) {
  if (setting.walls.empty()) return std::cref(function);
  return [&](PointSet inside) {
    for (int i = 0; i < setting.dim; ++i) clamp_to_walls(setting, inside, i);
    return function(inside);
  };
}

/// A constraint's level at time `t`. That of a boundary condition exists only on its faces, so it is read on each, and
/// summed in a way that keeps the symmetries among axes.
inline PointValues level_to_probe(const Setting& setting, const ConstraintData& constraint, double t) {
  return [&, t](const PointSet& points) {
    if (constraint.faces().empty()) return constraint.unchecked_field_at(points, t);
    PointSet on_face = points;
    Vector sum(points.pitch());
    for (const Face& face : constraint.faces()) {
      std::fill_n(on_face.row(face.axis), points.pitch(), face.end_of(setting.region[face.axis]));
      add_scaled(sum.data(), face.side == Side::upper ? 1 : 0.618, constraint.field(on_face, t).data(), points.pitch());
      std::copy_n(points.row(face.axis), points.pitch(), on_face.row(face.axis));
    }
    return sum;
  };
}

/// Whether the initial condition has the equation's period along each axis.
inline bool starts_periodic(const Setting& setting) {
  PointSet points = sample(setting.sampler(0), 0xC4EC, 1024);
  const Vector values = setting.initial(points);
  Random random{0xC4ED};
  for (double& x : std::span(points.coordinates.data(), points.coordinates.size()))
    x += setting.period * static_cast<double>(random.below(2));
  Vector changes = setting.initial(points);
  add_scaled(changes.data(), -1.0, values.data(), points.count);
  return std::isfinite(total(changes)) && largest(changes) <= 1e-6 * largest(values);
}

/// ∂function/∂y at each point, by central differences.
inline std::vector<Vector> gradients_of(const Setting& setting, const PointValues& function, const PointSet& points) {
  std::vector<Vector> all(points.count, Vector(setting.dim));
  PointSet moved = points;
  for (int i = 0; i < setting.dim; ++i) {
    const double step = difference_step(setting, i);
    for (const double sign : {1.0, -1.0}) {
      const double factor = setting.logarithmic ? std::exp(sign * step) : 1;
      for (Index p = 0; p < points.pitch(); ++p)
        moved.row(i)[p] = points.row(i)[p] * factor + (setting.logarithmic ? 0 : sign * step);
      clamp_to_walls(setting, moved, i);
      const Vector values = function(moved);
      for (Index p = 0; p < points.count; ++p) all[p][i] += sign * values[p] / (2 * step);
    }
    std::copy_n(points.row(i), points.pitch(), moved.row(i));
  }
  return all;
}

/// The c that makes x − c most nearly parallel to the gradient at each point, by conjugate gradients on the normal
/// equations Σ P (x − c) = 0, P taking out the part along a gradient. Without gradients it is the origin.
inline Vector centre_of_gradients(const PointSet& points, std::vector<Vector> gradients) {
  const Index dim = points.dim();
  for (Vector& gradient : gradients) {
    const double size = largest(gradient);
    for (double& entry : gradient) entry = size > 0 && std::isfinite(size) ? entry / size : 0;
  }
  const auto add_across = [&](Vector& sum, const Vector& vector, const Vector& gradient) {
    const double squared = inner(gradient, gradient);
    if (squared == 0) return;
    add_scaled(sum.data(), 1.0, vector.data(), dim);
    add_scaled(sum.data(), -inner(vector, gradient) / squared, gradient.data(), dim);
  };
  Vector centre(dim);
  Vector residual(dim);
  Vector x(dim);
  for (Index p = 0; p < points.count; ++p) {
    points.get(p, x);
    add_across(residual, x, gradients[p]);
  }
  Vector search = residual;
  const double enough = 1e-26 * inner(residual, residual);
  for (int iteration = 0; iteration < 40 && inner(residual, residual) > enough; ++iteration) {
    Vector image(dim);
    for (const Vector& gradient : gradients) add_across(image, search, gradient);
    const double before = inner(residual, residual);
    if (!(inner(search, image) > 1e-9 * inner(search, search))) break;  // a ridge has its centre at infinity
    const double length = before / inner(search, image);
    add_scaled(centre.data(), length, search.data(), dim);
    add_scaled(residual.data(), -length, image.data(), dim);
    const double kept = inner(residual, residual) / before;
    for (Index i = 0; i < dim; ++i) search[i] = residual[i] + kept * search[i];
  }
  return centre;
}

/// Of u: the initial condition's size, or what a source adds over the horizon. A made-up u much smaller than that would
/// hide the drift and the diffusion.
inline double typical_size(const Setting& setting, const Vector& values) {
  using V = Packet<double>;
  const PointSet points = sample(setting.sampler(0), 0x512E, V::size);
  const Vector zeros(V::size);
  const V source = abs(setting.rhs({setting.dim, setting.horizon / 2, 0, 0, points.packet(0), {zeros.data(), 0}}));
  const double size =
      std::max(largest(values), sum_lanes(select(source < HUGE_VAL, source, 0)) / V::size * setting.horizon);
  return size > 0 ? std::max(size, 1e-100) : 1;
}

/// The right-hand side as a function of position alone, with a made-up u and its derivatives by y held at each point.
class EquationProbe {
 public:
  /// `values` are typical ones of u. `tangents` draws as many gradients by y, of order 1 over a typical distance.
  EquationProbe(const Setting& setting, const Vector& values, std::uint64_t key,
                const std::function<PointSet()>& tangents)
      : slopes(tangents()),
        hessian_roots(tangents()),
        setting_(setting),
        state_(3, slopes.count),
        work_(Shape{setting.dim + setting.metric.local_rows(setting.dim), V::size}) {
    const double size = typical_size(setting, values);
    for (Index first = 0; first < state_.pitch(); first += V::size) {
      const Draw<V> numbers = draw<V>(key, first, 0);
      state_.packet(first).set(0, numbers.uniform * setting.horizon);
      state_.packet(first).set(1, V::load(values.data() + first) + numbers.normal * (0.2 * size));
      state_.packet(first).set(2, draw<V>(key, first, 1).normal * (size / setting.horizon));
    }
    slopes.coordinates *= size;
    hessian_roots.coordinates *= std::sqrt(size);
  }

  /// A made-up state may lie outside the equation's domain, where the rate is not finite.
  Vector operator()(const PointSet& points) {
    Vector rates(points.pitch());
    for (Index first = 0; first < points.pitch(); first += V::size) {
      for (int i = 0; i < setting_.dim; ++i) place(points, first, i);
      rate_at(points, first).store(rates.data() + first);
    }
    return rates;
  }

  std::vector<Vector> gradients(PointSet points) {
    std::vector<Vector> all(points.pitch(), Vector(setting_.dim));
    for (Index first = 0; first < points.pitch(); first += V::size) {
      const Rows<V> x = points.packet(first);
      for (int i = 0; i < setting_.dim; ++i) place(points, first, i);
      for (int i = 0; i < setting_.dim; ++i) {
        const V centre = x[i];
        const double step = difference_step(setting_, i);
        V change = 0;
        for (const double sign : {1.0, -1.0, 0.0}) {
          x.set(i, setting_.logarithmic ? centre * std::exp(sign * step) : centre + sign * step);
          place(points, first, i);
          if (sign != 0) change += sign * rate_at(points, first);
        }
        for (int k = 0; k < V::size; ++k) all[first + k][i] = std::isfinite(change[k]) ? change[k] / (2 * step) : 0;
      }
    }
    return all;
  }

  PointSet slopes;         // ∂u/∂y
  PointSet hessian_roots;  // the h of a Hessian h hᵀ

 private:
  using V = Packet<double>;

  Rows<V> by_x() { return {work_.data(), V::size}; }

  void place(const PointSet& points, Index first, int i) {
    by_x().set(i, setting_.logarithmic ? slopes.packet(first)[i] / points.packet(first)[i] : slopes.packet(first)[i]);
  }

  V rate_at(const PointSet& points, Index first) {
    const int dim = setting_.dim;
    const Rows<V> state = state_.packet(first);
    const Metric<double>& metric = setting_.metric;
    const Rows<V> local = by_x().from(dim);
    setting_.dynamics->local_sigma({dim, state[0], points.packet(first)}, local);
    V diffusion = state[2];
    // A uniform σ is the same at every point and under every permutation.
    for (int k = 0; k < metric.column_count(dim) && !metric.is_uniform(); ++k) {
      V along = 0;
      for (int i = metric.is_diagonal() ? k : 0; i < (metric.is_diagonal() ? k + 1 : dim); ++i) {
        const V entry = metric.entry(i, k, dim, read_only(local));
        along += entry * hessian_roots.packet(first)[i];
        if (setting_.logarithmic) diffusion -= square(entry) * slopes.packet(first)[i] / 2;
      }
      diffusion += square(along) / 2;
    }
    return setting_.rhs({dim, state[0], state[1], diffusion, points.packet(first), read_only(by_x())});
  }

  const Setting& setting_;
  PointSet state_;  // t, u and a part of the second-order term
  Tensor<double> work_;
};

}  // namespace heap::HEAP_SIMD::detail
