#pragma once

#include <heap/design/probe_moves.hpp>
#include <heap/pde/constraints/faces.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace heap::HEAP_SIMD::detail {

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
      probe_events(*setting, points, values);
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
  /// Whether those are fewer than the axes. Only the diagonal can be all that a symmetric problem depends on: other
  /// directions come from too few probes.
  bool projects() const {
    const bool on_diagonal = directions_.size() == 1 && square(total(directions()[0])) > dim_ * (1 - 1e-9);
    return is_low_dimensional() && std::ssize(directions_) < dim_ && (on_diagonal || !exchangeable_);
  }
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
  using V = Packet<double>;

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

  /// Something's values at the probe's points, and the ways to ask for more.
  struct Probed {
    const Setting& setting;
    const PointSet& points;
    Vector values;
    PointValues values_at;
  };

  bool changes(const Probed& probed, double tolerance, const Confine& confine) const {
    return differ(probed.values, probed.values_at(drawn_together(probed.setting, probed.points, units_, confine)),
                  tolerance);
  }

  /// Whether it changes under long moves that, for all that is known, should change nothing.
  bool changes_unexpectedly(const Probed& probed, double tolerance) const {
    return !knows_all() && changes(probed, tolerance, [&](Rows<V> move) {
      for (std::size_t k = 0; is_low_dimensional() && k < directions_.size(); ++k) {
        V along = 0;
        for (int i = 0; i < dim_; ++i) along += move[i] * directions_[k][i];
        for (int i = 0; i < dim_; ++i) move.add(i, along * -directions_[k][i]);
      }
      for (int i = 0; !is_low_dimensional() && i < dim_; ++i) move.set(i, active_[i] ? 0 : move[i]);
    });
  }

  /// `absorb_gradients` takes in those at the first of the probe's points. Each costs 2 d calls, so a few are tried
  /// first, and believed if they explain what happens at all the others.
  void probe_directions(const Probed& probed, const std::function<void(const PointSet&)>& absorb_gradients) {
    const auto before = std::pair(directions_, active_);
    absorb_gradients(probed.points.first(point_group));
    if (!changes_unexpectedly(probed, 1e-8)) return;
    std::tie(directions_, active_) = before;
    absorb_gradients(probed.points);
    probe_jumps(probed);
  }

  /// A jump has no gradient to find.
  void probe_jumps(const Probed& probed) {
    if (!changes_unexpectedly(probed, 1e-4)) return;
    for (int axis = 0; axis < dim_; ++axis) {
      const auto along_axis = [&](Rows<V> move) {
        for (int i = 0; i < dim_; ++i) move.set(i, i == axis ? move[i] : 0);
      };
      if (changes(probed, 1e-4, along_axis)) absorb_axis(axis);
    }
    if (!changes_unexpectedly(probed, 1e-4)) return;
    for (int axis = 0; axis < dim_; ++axis) absorb_axis(axis);
  }

  bool knows_all() const {
    return std::ssize(directions_) == dim_ || (!is_low_dimensional() && std::ssize(axes()) == dim_);
  }

  void probe_function(const Setting& setting, const PointValues& given, const PointSet& points) {
    const PointValues values_at = between_walls(setting, given);
    const Probed probed{setting, points, values_at(points), values_at};
    const bool seeks_centre = radial_ && centre_.empty();
    if (!knows_all() || seeks_centre) {
      probe_directions(probed, [&](const PointSet& some) {
        std::vector<Vector> gradients = gradients_of(setting, values_at, some);
        if (seeks_centre) centre_ = centre_of_gradients(some, gradients);
        absorb(std::move(gradients), largest(probed.values));
      });
    }
    exchangeable_ = exchangeable_ && !differ(probed.values, values_at(permuted(points, random_.next_key())), 1e-9);
    radial_ = radial_ && !differ(probed.values, values_at(reflected(points, random_.next_key(), centre_)), 1e-6);
  }

  static bool is_insulating(const ConstraintData& constraint) {
    return constraint.is_flux() && !constraint.field && constraint.level == 0;
  }

  /// A solution that ignores an axis has no flux through its faces, so an insulating face matters only on the others.
  void probe_insulation(const Setting& setting) {
    for (const ConstraintData& constraint : setting.constraints) {
      for (const Face& face : constraint.faces()) {
        if (is_insulating(constraint) && active_[face.axis]) absorb_axis(face.axis);
      }
    }
  }

  void probe_constraint(const Setting& setting, const ConstraintData& constraint, const PointSet& points) {
    exchangeable_ &= are_exchangeable(constraint.faces(), dim_);
    for (const Face& face : constraint.faces()) {
      if (!is_insulating(constraint)) absorb_axis(face.axis);
    }
    if (constraint.weight() != nullptr) probe_function(setting, *constraint.weight(), points);
    for (const double share : {0.0, 0.29, 0.61, 1.0}) {
      const bool is_g = constraint.follows_initial && setting.timetable.events().empty();
      if (!constraint.field || is_g || (share > 0 && !constraint.field_moves)) break;
      probe_function(setting, level_to_probe(setting, constraint, share * setting.horizon), points);
    }
    const auto single_out = [&](int axis) {
      absorb_axis(axis);
      exchangeable_ = radial_ = false;
    };
    for (const Restriction& restriction : constraint.subdomain) single_out(restriction.axis);
    for (const FormTerm& term : constraint.form()) std::for_each(term.axes.begin(), term.axes.end(), single_out);
    // In log prices, Σ ∂²/∂x_i² has coefficients that depend on every coordinate.
    for (int i = 0; i < dim_ && constraint.curvature() != 0 && setting.logarithmic; ++i) absorb_axis(i);
  }

  /// Each at a few of its times, and for values of u about those of g. A move may mix the axes in any way.
  void probe_events(const Setting& setting, const PointSet& points, const Vector& values) {
    constexpr std::size_t most_probed = 4;
    const Moments g = moments_of(values);
    std::map<const EventData*, std::vector<const Jump*>> jumps;
    for (const Instant& instant : setting.timetable.instants()) {
      for (const Firing& firing : instant.firings) {
        std::vector<const Jump*>& own = jumps[firing.event];
        if (own.empty() || own.back() != instant.jump.get()) own.push_back(instant.jump.get());
      }
    }
    for (const auto& entry : jumps) {
      const std::vector<const Jump*>& own = entry.second;
      for (std::size_t k = 0, count = std::min(own.size(), most_probed); k < count; ++k) {
        const Jump* jump = own[count > 1 ? k * (own.size() - 1) / (count - 1) : 0];
        for (const double u : {g.mean - g.deviation, g.mean + g.deviation / 3}) {
          const auto value_at = [&](const PointSet& at) {
            return (*jump)(Vector(at.pitch(), u), jump->terms(at)).values;
          };
          probe_function(setting, value_at, points);
        }
      }
    }
    if (!setting.timetable.moves()) return;
    for (int i = 0; i < dim_; ++i) absorb_axis(i);
    exchangeable_ = radial_ = false;
  }

  /// Gradients by y that the solution could have, as far as is known.
  PointSet random_tangents() {
    const std::uint64_t key = random_.next_key();
    PointSet tangents = PointSet::unset(dim_, probe_count);
    for (Index first = 0; first < probe_count; first += V::size) {
      const Rows<V> tangent = tangents.packet(first);
      for (int i = 0; i < dim_; ++i) {
        const bool free = !is_low_dimensional() && active_[i];
        tangent.set(i, free ? (draw_uniform<V>(key, first, i) - 0.5) * (4 / units_[i]) : 0);
      }
      for (Index k = 0; k < std::ssize(directions_); ++k) {
        const V length = draw<V>(key, first, dim_ + k).normal;
        for (int i = 0; i < dim_; ++i) tangent.add(i, length * (directions_[k][i] / units_[i]));
      }
    }
    return tangents;
  }

  void probe_equation(const Setting& setting, const PointSet& points, const Vector& values) {
    EquationProbe probe(setting, values, random_.next_key(), [&] { return random_tangents(); });
    Vector rates = probe(points);
    const std::uint64_t key = random_.next_key();
    const auto changes_under = [&](const std::function<PointSet(const PointSet&, bool)>& map, double tolerance) {
      EquationProbe image = probe;
      image.slopes = map(probe.slopes, false);
      image.hessian_roots = map(probe.hessian_roots, false);
      return differ(rates, image(map(points, true)), tolerance);
    };
    const auto permutation = [&](const PointSet& set, bool /*are_points*/) { return permuted(set, key); };
    const auto reflection = [&](const PointSet& set, bool are_points) {
      return reflected(set, key, are_points ? centre_ : Vector(dim_));
    };
    exchangeable_ = exchangeable_ && !changes_under(permutation, 1e-9);
    radial_ = radial_ && !changes_under(reflection, 1e-6);
    if (knows_all()) return;
    const Probed probed{setting, points, rates, std::ref(probe)};
    std::erase_if(rates, [](double rate) { return !std::isfinite(rate); });
    probe_directions(probed, [&](const PointSet& some) { absorb(probe.gradients(some), largest(rates)); });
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

}  // namespace heap::HEAP_SIMD::detail
