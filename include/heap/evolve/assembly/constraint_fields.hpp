#pragma once

#include <heap/pde/constraints/stencils.hpp>

#include <algorithm>
#include <vector>

namespace heap::detail {

/// The part of each row's bound that comes from a user's function, [batch, rows, slab size].
///
/// The host reads the functions once a step. One that moves is read at the start, middle and end of the step, and the
/// stages take the parabola through those on the device.
template <Real T, Backend B>
class ConstraintFields {
 public:
  ConstraintFields(const Shape& shape, const Setting& like, Index points)
      : values_(shape), anchored_(like.dim, points), point_(like.dim), readings_(3 * anchored_.pitch()) {
    const auto moves = [](const ConstraintData& constraint) { return constraint.field_moves; };
    const bool any_moves = std::any_of(like.constraints.begin(), like.constraints.end(), moves);
    if (any_moves) powers_ = Tensor<T, B>(Shape{3, shape[0], shape[1], shape[2]});
    host_.resize(any_moves ? powers_.size() : values_.size());
  }

  /// The span of one step, and the time over which a bound on the state is restored, as shares of the horizon.
  struct Window {
    double progress;
    double length;
    double relaxation;
    double face_relaxation;
  };

  /// `points` are the member's residual points, drawn by `sampler` under `key`.
  void read(Index member, const Setting& setting, const Stencils& stencils, const Sampler<double>& sampler,
            std::uint64_t key, const PointSet& points, const Window& window) {
    const Index slab_size = points.pitch();
    for (Index r = 0; r < std::ssize(stencils.rows); ++r) {
      const auto [c, sign] = stencils.rows[r];
      const ConstraintData& constraint = setting.constraints[c];
      if (!constraint.field) continue;
      T* row = host_.data() + (member * std::ssize(stencils.rows) + r) * slab_size;
      if (sign < 0) {  // the other side of an equality
        for (T* at = row; at < host_.data() + host_.size(); at += values_.size()) {
          std::transform(at - slab_size, at, at, [](T value) { return -value; });
        }
        continue;
      }
      anchored_ = points;
      Stencils::move(anchored_, stencils.anchors[c], sampler, key);
      constraint.move_inside(anchored_);
      const double lead = constraint.on_rate() ? 0 : constraint.on_faces() ? window.face_relaxation : window.relaxation;
      const double factor = stencils.units[c] / (constraint.on_rate() ? 1 : lead * setting.horizon);
      const Spacing spacing = read_through(constraint, setting.horizon, window);
      for (Index p = 0; p < points.count; ++p) {
        const auto [value, slope, quadratic] = constraint.field_moves ? parabola(p, spacing) : Parabola{readings_[p]};
        // Aiming ahead of a moving level by the time of its restoring leaves no lag behind it.
        row[p] = static_cast<T>((value + lead * slope) * factor);
        if (!constraint.field_moves) continue;
        row[p + values_.size()] = static_cast<T>((slope + 2 * lead * quadratic) * factor);
        row[p + 2 * values_.size()] = static_cast<T>(quadratic * factor);
      }
    }
  }

  void upload() { (powers_.size() > 0 ? powers_ : values_).view().upload(host_); }

  /// At `elapsed` shares of the horizon into the step.
  const T* at(double elapsed) {
    if (powers_.size() > 0) values_ = powers_[0] + (powers_[1] + powers_[2] * elapsed) * elapsed;
    return values_.data();
  }

 private:
  struct Parabola {
    double value;
    double slope = 0;
    double quadratic = 0;
  };

  /// The time between the readings, and the step's start from the middle one, as shares of the horizon.
  struct Spacing {
    double half;
    double start;
  };

  Spacing read_through(const ConstraintData& constraint, double horizon, const Window& window) {
    const double half = std::clamp(window.length, 1e-5, 1.0) / 2;
    const double first = std::min(window.progress, 1 - 2 * half);
    for (Index k = 0; k < (constraint.field_moves ? 3 : 1); ++k) {
      const double t = std::min(first + static_cast<double>(k) * half, 1.0) * horizon;
      const auto values = std::span(readings_).subspan(k * anchored_.pitch(), anchored_.pitch());
      if (constraint.field.is_recorded()) {
        constraint.field.interpret(anchored_, t, values);
      } else {
        for (Index p = 0; p < anchored_.count; ++p) {
          anchored_.get(p, point_);
          values[p] = constraint.field(point_, t);
        }
      }
      constraint.orient(values, anchored_, t);
    }
    return {half, window.progress - first - half};
  }

  /// A moving field at one point, in powers of the share of the horizon since the step began.
  Parabola parabola(Index point, const Spacing& spacing) const {
    const auto [half, start] = spacing;
    const double before = readings_[point];
    const double middle = readings_[point + anchored_.pitch()];
    const double after = readings_[point + 2 * anchored_.pitch()];
    const double slope = (after - before) / (2 * half);
    const double quadratic = (after - 2 * middle + before) / (2 * half * half);
    return {middle + (slope + quadratic * start) * start, slope + 2 * quadratic * start, quadratic};
  }

  Tensor<T, B> values_;
  Tensor<T, B> powers_;
  std::vector<T> host_;
  PointSet anchored_;
  std::vector<double> point_;
  std::vector<double> readings_;  // at `anchored_`, for each of the three times
};

}  // namespace heap::detail
