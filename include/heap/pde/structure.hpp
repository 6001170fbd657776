#pragma once

#include <heap/backend/cpu/dots.hpp>
#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace heap::detail {

using Vector = std::vector<double>;

inline double inner(const Vector& a, const Vector& b) { return dot_product(a.data(), b.data(), std::ssize(a)); }

/// Symmetries of a problem, found by probing its data at sample points. The diffusion is constant in y (x, or log x),
/// so a symmetry of the initial condition, the right-hand side and the constraints is one of the solution.
class Structure {
 public:
  /// Beyond this many directions a projection no longer pays.
  static constexpr Index most_directions = 16;

  explicit Structure(std::span<const Setting* const> settings) : dim_(settings[0]->dim), active_(dim_) {
    for (const Setting* setting : settings) {
      const PointSet points = sample(setting->sampler(0), random_.next_key(), probe_count);
      const Vector values = initial_values(setting->initial, points);
      probe_function(*setting, setting->initial, points);
      for (const ConstraintData& constraint : setting->constraints) probe_constraint(*setting, constraint, points);
      // The equation may turn the directions found so far into new ones.
      for (Index known = -1; known < std::ssize(directions_) && is_low_dimensional();) {
        known = std::ssize(directions_);
        probe_equation(*setting, points, values);
      }
      if (!is_low_dimensional()) probe_equation(*setting, points, values);
    }
    if (directions_.empty()) absorb({Vector(dim_, 1.0)}, 0);
  }

  /// Whether the solution depends on y only through `directions()`.
  bool is_low_dimensional() const { return std::ssize(directions_) <= most_directions; }
  /// Orthonormal.
  const std::vector<Vector>& directions() const { return directions_; }
  /// Whether permuting the coordinates changes nothing.
  bool is_exchangeable() const { return exchangeable_; }

  /// The coordinates that the solution depends on.
  std::vector<int> axes() const {
    std::vector<int> list;
    for (int i = 0; i < dim_; ++i) {
      if (active_[i]) list.push_back(i);
    }
    return list;
  }

  /// ∂function/∂y at each point, by central differences.
  static std::vector<Vector> gradients(const Setting& setting, const Function& function, const PointSet& points) {
    const double step = difference_step(setting);
    std::vector<Vector> all(points.count, Vector(setting.dim));
    Vector x(setting.dim);
    for (Index p = 0; p < points.count; ++p) {
      points.get(p, x);
      for (int i = 0; i < setting.dim; ++i) {
        const double centre = x[i];
        for (const double sign : {1.0, -1.0}) {
          x[i] = setting.logarithmic ? centre * std::exp(sign * step) : centre + sign * step;
          all[p][i] += sign * function(x) / (2 * step);
        }
        x[i] = centre;
      }
    }
    return all;
  }

 private:
  static constexpr Index probe_count = 256;

  static double difference_step(const Setting& setting) {
    return 1e-5 * setting.length_scale() / (setting.logarithmic ? setting.region.upper : 1);
  }

  static double largest(const Vector& values) {
    double size = 0;
    for (const double value : values) size = std::max(size, std::abs(value));
    return size;
  }

  /// Adds what `vectors` span beyond the known directions, ignoring parts below `noise`.
  void absorb(std::vector<Vector> vectors, double noise) {
    double size = 0;
    for (const Vector& vector : vectors) size = std::max(size, largest(vector));
    if (!(size > noise) || !std::isfinite(size)) return;
    const double negligible = 1e-6 + noise / size;
    for (Vector& vector : vectors) {
      for (int i = 0; i < dim_; ++i) {
        vector[i] /= size;
        if (std::abs(vector[i]) > negligible) active_[i] = true;
      }
    }
    for (std::size_t removed = 0; is_low_dimensional();) {
      for (; removed < directions_.size(); ++removed) {
        const Vector& direction = directions_[removed];
        for (Vector& vector : vectors) add_scaled(vector.data(), -inner(vector, direction), direction.data(), dim_);
      }
      Vector longest = *std::max_element(vectors.begin(), vectors.end(),
                                         [](const Vector& a, const Vector& b) { return inner(a, a) < inner(b, b); });
      const double length = std::sqrt(inner(longest, longest));
      if (length <= negligible * std::sqrt(dim_)) return;
      for (double& entry : longest) entry /= length;
      directions_.push_back(std::move(longest));
    }
  }

  void absorb_axis(int axis) {
    Vector unit(dim_);
    unit[axis] = 1;
    absorb({unit}, 0);
  }

  std::vector<int> random_permutation() {
    std::vector<int> order(dim_);
    for (int i = 0; i < dim_; ++i) {
      order[i] = i;
      std::swap(order[i], order[random_.below(i + 1)]);
    }
    return order;
  }

  /// A jump has no gradient to find, so long moves that should change nothing are tried as well.
  void probe_jumps(const Setting& setting, const Function& function, const PointSet& points, const Vector& values) {
    Vector x(dim_);
    Vector move(dim_);
    // From each point towards the next, by what `confine` leaves of the way.
    const auto changes = [&](const auto& confine) {
      for (Index p = 0; p < points.count; ++p) {
        points.get(p, x);
        points.get((p + 1) % points.count, move);
        for (int i = 0; i < dim_; ++i) move[i] = setting.logarithmic ? std::log(move[i] / x[i]) : move[i] - x[i];
        confine();
        for (int i = 0; i < dim_; ++i) x[i] = setting.logarithmic ? x[i] * std::exp(move[i]) : x[i] + move[i];
        if (std::abs(function(x) - values[p]) > 1e-4 * largest(values)) return true;
      }
      return false;
    };
    const auto across_directions = [&] {
      for (const Vector& direction : directions_)
        add_scaled(move.data(), -inner(move, direction), direction.data(), dim_);
    };
    const auto across_axes = [&] {
      for (int i = 0; i < dim_; ++i) move[i] = active_[i] ? 0 : move[i];
    };
    const auto is_unexplained = [&] {
      return is_low_dimensional() ? changes(across_directions) : changes(across_axes);
    };
    if (!is_unexplained()) return;
    for (int axis = 0; axis < dim_; ++axis) {
      const auto along_axis = [&] {
        for (int i = 0; i < dim_; ++i) move[i] = i == axis ? move[i] : 0;
      };
      if (changes(along_axis)) absorb_axis(axis);
    }
    if (!is_unexplained()) return;
    for (int axis = 0; axis < dim_; ++axis) absorb_axis(axis);
  }

  void probe_function(const Setting& setting, const Function& function, const PointSet& points) {
    const Vector values = points.map(function);
    absorb(gradients(setting, function, points), 1e-13 * largest(values) / difference_step(setting));
    probe_jumps(setting, function, points, values);
    Vector shuffled(dim_);
    const Vector others = points.map([&](Point x) {
      const std::vector<int> order = random_permutation();
      for (int i = 0; i < dim_; ++i) shuffled[i] = x[order[i]];
      return function(shuffled);
    });
    const double allowed = 1e-9 * largest(values);
    for (Index p = 0; p < points.count; ++p) exchangeable_ &= std::abs(values[p] - others[p]) <= allowed;
  }

  void probe_constraint(const Setting& setting, const ConstraintData& constraint, const PointSet& points) {
    if (constraint.field && !constraint.field_is_initial) probe_function(setting, constraint.field, points);
    for (const Restriction& restriction : constraint.subdomain) absorb_axis(restriction.axis);
    exchangeable_ &= constraint.subdomain.empty();
    for (const FormTerm& term : constraint.form) {
      for (const int axis : term.axes) absorb_axis(axis);
      exchangeable_ &= term.axes.empty();
    }
    // In log prices, Σ ∂²/∂x_i² has coefficients that depend on every coordinate.
    for (int i = 0; i < dim_ && constraint.curvature != 0 && setting.logarithmic; ++i) absorb_axis(i);
  }

  /// How the right-hand side depends on y while u and its derivatives by y are held, at random states of their size.
  void probe_equation(const Setting& setting, const PointSet& points, const Vector& values) {
    using V = Packet<double>;
    const double step = difference_step(setting);
    const double size = std::max(largest(values), 1e-100);
    const double slope = size * 1e-5 / step;
    std::vector<Vector> found(points.count, Vector(dim_));
    Tensor<double> storage(Shape{5, dim_, V::size});
    const auto rows = [&](Index k) { return Rows<V>{storage[k].data(), V::size}; };
    const Rows<V> x = rows(0);
    const Rows<V> by_x = rows(1);
    const Rows<V> by_y = rows(2);
    const auto place = [&](int i, const V& coordinate) {
      x.set(i, coordinate);
      by_x.set(i, setting.logarithmic ? by_y[i] / coordinate : by_y[i]);
    };
    const auto noise = [&] { return draw<V>(random_.next_key(), 0, 0); };
    double rate_size = 0;
    for (Index first = 0; first < points.count; first += V::size) {
      for (int i = 0; i < dim_; ++i) by_y.set(i, is_low_dimensional() || !active_[i] ? 0 : noise().normal * slope);
      for (const Vector& direction : directions_) {
        const V amount = noise().normal * slope;
        for (int i = 0; i < dim_; ++i) by_y.add(i, amount * direction[i]);
      }
      const ConstRows<V> drawn{points.coordinates.data() + first, points.pitch()};
      for (int i = 0; i < dim_; ++i) place(i, drawn[i]);
      const V u = V::load(values.data() + first) + noise().normal * (0.2 * size);
      PointState<V> at{
          dim_,           noise().uniform * setting.horizon, u, noise().normal * (size / setting.horizon), read_only(x),
          read_only(by_x)};
      const V rate = setting.rhs(at);
      for (int i = 0; i < dim_; ++i) {
        V change = 0;
        for (const double sign : {1.0, -1.0}) {
          place(i, setting.logarithmic ? drawn[i] * std::exp(sign * step) : drawn[i] + sign * step);
          change += sign * setting.rhs(at);
        }
        place(i, drawn[i]);
        // A made-up state may lie outside the equation's domain.
        for (int k = 0; k < V::size; ++k) found[first + k][i] = std::isfinite(change[k]) ? change[k] / (2 * step) : 0;
      }
      const std::vector<int> order = random_permutation();
      for (int i = 0; i < dim_; ++i) {
        rows(3).set(i, x[order[i]]);
        rows(4).set(i, by_x[order[i]]);
      }
      at.coordinates = read_only(rows(3));
      at.slopes = read_only(rows(4));
      const V difference = abs(setting.rhs(at) - rate);
      for (int k = 0; k < V::size; ++k) rate_size = std::max(rate_size, std::abs(rate[k]));
      exchangeable_ &= sum_lanes(difference > 1e-9 * rate_size) == 0;
    }
    absorb(std::move(found), 1e-13 * rate_size / step);
  }

  int dim_;
  Random random_{0x5712};  // fixed, so the ansatz does not depend on the run's seed
  std::vector<Vector> directions_;
  std::vector<bool> active_;
  bool exchangeable_ = true;
};

}  // namespace heap::detail
