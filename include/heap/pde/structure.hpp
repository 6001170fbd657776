#pragma once

#include <heap/pde/constraint_faces.hpp>
#include <heap/pde/probes.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

namespace heap::detail {

/// Symmetries of a problem, found by probing its data at sample points. What the initial condition, the constraints
/// and the right-hand side with its drift and diffusion all share is a symmetry of the solution.
class Structure {
 public:
  /// Beyond this many directions a projection no longer pays.
  static constexpr Index most_directions = 16;

  explicit Structure(std::span<const Setting* const> settings) : dim_(settings[0]->dim), active_(dim_) {
    for (int i = 0; i < dim_; ++i) units_.push_back(length_in_y(*settings[0], i));
    for (const Setting* setting : settings) {
      const PointSet points = sample(setting->sampler(0), random_.next_key(), probe_count);
      const Vector values = initial_values(setting->initial, points);
      exchangeable_ &= setting->region.is_uniform();
      radial_ &= dim_ > 1 && !setting->logarithmic && setting->period == 0 && setting->walls.empty();
      probe_function(*setting, setting->initial, points);
      if (setting == settings[0]) starts_radial_ = radial_;
      radial_ &= !setting->metric.is_uniform() || setting->metric.common == 0;
      for (const ConstraintData& constraint : setting->constraints) probe_constraint(*setting, constraint, points);
      // The equation may turn the directions and axes found so far into new ones.
      for (Index known = -1; known < reach();) {
        known = reach();
        probe_insulation(*setting);
        probe_equation(*setting, points, values);
      }
    }
    if (directions_.empty()) absorb({Vector(dim_, 1.0)}, 0);
  }

  /// Whether the solution depends on y only through `directions()`.
  bool is_low_dimensional() const { return std::ssize(directions_) <= most_directions; }
  /// Whether permuting the coordinates changes nothing.
  bool is_exchangeable() const { return exchangeable_; }
  /// Whether the solution, or at least the initial condition, depends only on the distance from `centre()`.
  bool is_radial() const { return radial_; }
  bool starts_radial() const { return starts_radial_; }
  const Vector& centre() const { return centre_; }

  /// In y, each of unit length. They are orthogonal once each axis is measured in its own typical distance.
  std::vector<Vector> directions() const {
    std::vector<Vector> all = directions_;
    for (Vector& direction : all) {
      for (int i = 0; i < dim_; ++i) direction[i] *= units_[0] / units_[i];
      const double length = std::sqrt(inner(direction, direction));
      for (double& entry : direction) entry /= length;
    }
    return all;
  }

  /// The coordinates that the solution depends on.
  std::vector<int> axes() const {
    std::vector<int> list;
    for (int i = 0; i < dim_; ++i) {
      if (active_[i]) list.push_back(i);
    }
    return list;
  }

 private:
  static constexpr Index probe_count = 256;
  /// Something's values at a set of `probe_count` points.
  using Values = std::function<Vector(const PointSet&)>;

  Index reach() const { return std::ssize(directions_) + std::count(active_.begin(), active_.end(), true); }

  static bool differ(const Vector& a, const Vector& b, double tolerance) {
    double size = 0;
    for (const double value : a) size = std::isfinite(value) ? std::max(size, std::abs(value)) : size;
    for (std::size_t p = 0; p < a.size(); ++p) {
      if (std::abs(a[p] - b[p]) > tolerance * size || (std::isfinite(a[p]) && !std::isfinite(b[p]))) return true;
    }
    return false;
  }

  /// Adds what the gradients by y of something of this size span beyond the known directions.
  void absorb(std::vector<Vector> vectors, double size_of_values) {
    double size = 0;
    for (Vector& vector : vectors) {
      for (int i = 0; i < dim_; ++i) vector[i] *= units_[i];
      size = std::max(size, largest(vector));
    }
    const double noise = 1e-8 * size_of_values;  // of the differences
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

  /// For something that singles out one axis.
  void absorb_axis(int axis) {
    Vector unit(dim_);
    unit[axis] = 1;
    absorb({unit}, 0);
  }

  /// A jump has no gradient to find, so long moves that should change nothing are tried as well.
  void probe_jumps(const Setting& setting, const Values& values_at, const PointSet& points) {
    if (std::ssize(directions_) == dim_) return;
    const Vector values = values_at(points);
    Vector x(dim_);
    Vector move(dim_);
    PointSet moved = points;
    // From each point towards the next, by what `confine` leaves of the way.
    const auto changes = [&](const std::function<void()>& confine) {
      for (Index p = 0; p < points.count; ++p) {
        points.get(p, x);
        points.get((p + 1) % points.count, move);
        for (int i = 0; i < dim_; ++i) {
          move[i] = (setting.logarithmic ? std::log(move[i] / x[i]) : move[i] - x[i]) / units_[i];
        }
        confine();
        for (int i = 0; i < dim_; ++i) x[i] = moved_in_y(setting, x[i], move[i] * units_[i]);
        moved.set(p, x);
      }
      return differ(values, values_at(moved), 1e-4);
    };
    const auto across_known = [&] {
      for (std::size_t k = 0; is_low_dimensional() && k < directions_.size(); ++k) {
        add_scaled(move.data(), -inner(move, directions_[k]), directions_[k].data(), dim_);
      }
      for (int i = 0; !is_low_dimensional() && i < dim_; ++i) move[i] = active_[i] ? 0 : move[i];
    };
    if (!changes(across_known)) return;
    for (int axis = 0; axis < dim_; ++axis) {
      const auto along_axis = [&] {
        for (int i = 0; i < dim_; ++i) move[i] = i == axis ? move[i] : 0;
      };
      if (changes(along_axis)) absorb_axis(axis);
    }
    if (!changes(across_known)) return;
    for (int axis = 0; axis < dim_; ++axis) absorb_axis(axis);
  }

  /// Each point has its own permutation, which `key` chooses.
  PointSet permuted(PointSet points, std::uint64_t key) const {
    Random random{key};
    Vector x(dim_);
    for (Index p = 0; p < points.count; ++p) {
      points.get(p, x);
      std::uint64_t digits = 0;  // one key serves several swaps, as the digits of a mixed radix
      for (int i = 1; i < dim_; ++i) {
        if (digits < 1U << 20) digits = random.next_key();
        std::swap(x[i], x[digits % (i + 1)]);
        digits /= i + 1;
      }
      points.set(p, x);
    }
    return points;
  }

  /// Each point has its own mirror through `centre`. Reflections generate all rotations.
  PointSet reflected(PointSet points, std::uint64_t key, const Vector& centre) const {
    Random random{key};
    Vector x(dim_);
    Vector normal(dim_);
    for (Index p = 0; p < points.count; ++p) {
      points.get(p, x);
      for (double& entry : normal) entry = random.uniform(-1, 1);
      const double distance = inner(x, normal) - inner(centre, normal);
      add_scaled(x.data(), -2 * distance / inner(normal, normal), normal.data(), dim_);
      points.set(p, x);
    }
    return points;
  }

  bool knows_all() const {
    return std::ssize(directions_) == dim_ || (!is_low_dimensional() && std::ssize(axes()) == dim_);
  }

  void probe_function(const Setting& setting, const Function& given, const PointSet& points) {
    const Function function = between_walls(setting, given);
    const Vector values = points.map(function);
    if (!knows_all() || (radial_ && centre_.empty())) {
      std::vector<Vector> gradients = gradients_of(setting, function, points);
      if (radial_ && centre_.empty()) centre_ = centre_of_gradients(points, gradients);
      absorb(std::move(gradients), largest(values));
    }
    const Values values_at = [&](const PointSet& others) { return others.map(function); };
    probe_jumps(setting, values_at, points);
    exchangeable_ = exchangeable_ && !differ(values, values_at(permuted(points, random_.next_key())), 1e-9);
    radial_ = radial_ && !differ(values, values_at(reflected(points, random_.next_key(), centre_)), 1e-6);
  }

  static bool is_insulating(const ConstraintData& constraint) {
    return constraint.subject == Subject::face_flux && !constraint.field && constraint.level == 0;
  }

  /// A solution that ignores an axis has no flux through its faces, so an insulating face matters only on the others.
  void probe_insulation(const Setting& setting) {
    for (const ConstraintData& constraint : setting.constraints) {
      for (const Face& face : constraint.faces) {
        if (is_insulating(constraint) && active_[face.axis]) absorb_axis(face.axis);
      }
    }
  }

  void probe_constraint(const Setting& setting, const ConstraintData& constraint, const PointSet& points) {
    exchangeable_ &= are_exchangeable(constraint.faces, dim_);
    for (const Face& face : constraint.faces) {
      if (!is_insulating(constraint)) absorb_axis(face.axis);
    }
    if (constraint.weight) probe_function(setting, constraint.weight, points);
    for (const double share : {0.0, 0.29, 0.61, 1.0}) {
      if (!constraint.field || constraint.follows_initial || (share > 0 && !constraint.field_moves)) break;
      probe_function(setting, level_to_probe(setting, constraint, share * setting.horizon), points);
    }
    const auto single_out = [&](int axis) {
      absorb_axis(axis);
      exchangeable_ = radial_ = false;
    };
    for (const Restriction& restriction : constraint.subdomain) single_out(restriction.axis);
    for (const FormTerm& term : constraint.form) std::for_each(term.axes.begin(), term.axes.end(), single_out);
    // In log prices, Σ ∂²/∂x_i² has coefficients that depend on every coordinate.
    for (int i = 0; i < dim_ && constraint.curvature != 0 && setting.logarithmic; ++i) absorb_axis(i);
  }

  /// A gradient by y that the solution could have, as far as is known.
  Vector random_tangent() {
    Vector tangent(dim_);
    for (int i = 0; i < dim_ && !is_low_dimensional(); ++i) tangent[i] = active_[i] ? random_.uniform(-2, 2) : 0;
    for (const Vector& direction : directions_) add_scaled(tangent.data(), random_.normal(), direction.data(), dim_);
    for (int i = 0; i < dim_; ++i) tangent[i] /= units_[i];
    return tangent;
  }

  void probe_equation(const Setting& setting, const PointSet& points, const Vector& values) {
    EquationProbe probe(setting, values, random_, [&] { return random_tangent(); });
    Vector rates = probe(points);
    const std::uint64_t key = random_.next_key();
    const auto changes_under = [&](const std::function<PointSet(const PointSet&, bool)>& map, double tolerance) {
      EquationProbe image = probe;
      image.slopes = map(probe.slopes, false);
      image.bends = map(probe.bends, false);
      return differ(rates, image(map(points, true)), tolerance);
    };
    const auto permutation = [&](const PointSet& set, bool /*are_points*/) { return permuted(set, key); };
    const auto reflection = [&](const PointSet& set, bool are_points) {
      return reflected(set, key, are_points ? centre_ : Vector(dim_));
    };
    exchangeable_ = exchangeable_ && !changes_under(permutation, 1e-9);
    radial_ = radial_ && !changes_under(reflection, 1e-6);
    if (knows_all()) return;
    std::erase_if(rates, [](double rate) { return !std::isfinite(rate); });
    absorb(probe.gradients(points), largest(rates));
    probe_jumps(setting, std::ref(probe), points);
  }

  int dim_;
  Random random_{0x5712};           // fixed, so the ansatz does not depend on the run's seed
  Vector units_;                    // a typical distance in y along each axis
  std::vector<Vector> directions_;  // orthonormal in those units
  std::vector<bool> active_;
  Vector centre_;
  bool exchangeable_ = true;
  bool radial_ = true;
  bool starts_radial_ = false;
};

}  // namespace heap::detail
