#pragma once

#include <heap/design/formula/anatomy.hpp>
#include <heap/design/formula/blueprint.hpp>
#include <heap/design/formula/brief.hpp>

#include <numbers>
#include <optional>
#include <vector>

namespace heap::detail {

/// A deviation to divide by.
inline double spread_of(const Moments& moments) {
  const bool varies = moments.deviation > 1e-12 * std::abs(moments.mean) && moments.deviation > 1e-150;
  return varies ? moments.deviation : std::max(std::abs(moments.mean), 1.0);
}

inline Symbol standardised(const Symbol& value, const Moments& moments) {
  return (value - moments.mean) * (1 / spread_of(moments));
}

/// The coordinates that an ansatz learns in, each centred and of unit spread over the sample: y, or its projections on
/// the directions that matter, or on a periodic domain the sine and the cosine along each axis that does.
class Frame {
 public:
  HEAP_DIRECTS Frame(const Setting& setting, const Symmetry& symmetry, Blueprint& blueprint)
      : blueprint_(blueprint),
        y_(sample(setting.sampler(0), 0xF0E0, count)),
        is_periodic_(setting.period > 0),
        is_projected_(!is_periodic_ && !symmetry.directions.empty()),
        is_tied_(symmetry.exchangeable && !is_projected_ && setting.dim > 1) {
    if (setting.logarithmic) y_.coordinates = log(y_.coordinates);
    for (int i = 0; i < setting.dim && !is_projected_; ++i) {
      const bool matters = !is_periodic_ || symmetry.axes.empty() || std::ranges::count(symmetry.axes, i) > 0;
      if (matters) axes_.push_back(Combination::of(i));
    }
    for (std::size_t k = 0; is_projected_ && k < symmetry.directions.size(); ++k) {
      Vector direction = symmetry.directions[k];
      remove_axes(direction);
      const double length = std::sqrt(inner(direction, direction));
      Combination& axis = axes_.emplace_back();
      for (int i = 0; i < setting.dim; ++i) axis.weights[i] = direction[i] / length;
    }
    for (const Combination& axis : axes_) {
      moments_.push_back(is_tied_ && !moments_.empty() ? moments_[0] : moments(axis));
      if (!is_periodic_) {
        coordinates_.push_back(standardised(fixed(axis), moments_.back()));
        continue;
      }
      const Symbol angle = fixed(axis) * (2 * std::numbers::pi / setting.period);
      coordinates_.insert(coordinates_.end(), {std::numbers::sqrt2 * sin(angle), std::numbers::sqrt2 * cos(angle)});
    }
  }

  const std::vector<Symbol>& coordinates() const { return coordinates_; }
  const Combination& axis(int k) const { return axes_[k]; }
  int size() const { return static_cast<int>(coordinates_.size()); }
  int free_axes() const { return is_tied_ ? 1 : static_cast<int>(axes_.size()); }
  bool is_periodic() const { return is_periodic_; }
  /// Whether the axes are exchangeable, and so share their parameters.
  bool is_tied() const { return is_tied_; }

  /// What a network may read. Where the axes are tied, that is a few means over them: the first two moments, or on a
  /// periodic domain those of functions that are learned.
  HEAP_DIRECTS std::vector<Symbol> network_inputs() const {
    if (!is_tied_) return coordinates_;
    const auto mean_of = [&](const auto& function) {
      LinearSum mean;
      for (int k = 0; k < size(); k += is_periodic_ ? 2 : 1)
        mean.add(1 / static_cast<double>(axes_.size()), function(k));
      return std::move(mean).total();
    };
    const auto first = [&](int k) { return coordinates_[k]; };
    const auto second = [&](int k) { return coordinates_[k] * coordinates_[k]; };
    if (!is_periodic_) return {mean_of(first), mean_of(second) - 1};
    constexpr double starts[][4] = {{0.5, 0, 0, 0}, {0, 0.5, 0, -0.5}, {0.5, 0, 0.5, 0.7}, {0, 0.5, 0, 0.2}};
    std::vector<Symbol> inputs;
    for (int m = 0; m < std::ssize(starts); ++m) {
      const auto weight = [&](int j) { return blueprint_.parameter({Blueprint::frame, m, j}, starts[m][j]); };
      const Symbol mean = mean_of([&](int k) {
        return tanh(weight(0) * first(k) + weight(1) * second(k) + weight(2) * first(k + 1) + weight(3));
      });
      inputs.push_back(3 * (mean - std::tanh(starts[m][1] + starts[m][3])));
    }
    return inputs;
  }

  Moments moments(const Combination& form) const {
    Vector values(count, form.offset);
    for (const auto& [i, weight] : form.weights) add_scaled(values.data(), weight, y_.row(i), count);
    return moments_of(values);
  }

  Symbol fixed(const Combination& form) const {
    LinearSum sum;
    sum.add(1, form.offset);
    for (const auto& [i, weight] : form.weights) sum.add(weight, blueprint_.y(i));
    return std::move(sum).total();
  }

  /// A form in y as one in these coordinates, if they span it and may have weights of their own.
  HEAP_DIRECTS std::optional<Combination> express(const Combination& form) const {
    if (is_periodic_ || is_tied_) return std::nullopt;
    Combination along = form;
    if (is_projected_) {
      Vector rest(y_.dim());
      for (const auto& [i, weight] : form.weights) rest[i] = weight;
      const double whole = largest(rest);
      along.weights = remove_axes(rest);
      if (largest(rest) > 1e-6 * whole) return std::nullopt;  // the probes find directions to some eight digits
    }
    for (auto& [k, weight] : along.weights) {
      along.offset += weight * moments_[k].mean;
      weight *= spread_of(moments_[k]);
    }
    return along;
  }

 private:
  static constexpr Index count = 512;

  /// Takes from a direction its part along each axis, and returns those parts.
  std::map<int, double> remove_axes(Vector& direction) const {
    std::map<int, double> parts;
    for (const Combination& axis : axes_) {
      double& part = parts[static_cast<int>(parts.size())];
      for (const auto& [i, weight] : axis.weights) part += weight * direction[i];
      for (const auto& [i, weight] : axis.weights) direction[i] -= part * weight;
    }
    return parts;
  }

  Blueprint& blueprint_;
  PointSet y_;
  bool is_periodic_;
  bool is_projected_;
  bool is_tied_;
  std::vector<Combination> axes_;  // orthonormal in y
  std::vector<Moments> moments_;
  std::vector<Symbol> coordinates_;
};

}  // namespace heap::detail
