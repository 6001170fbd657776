#pragma once

#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// x[axis] = keep · x[axis] + offset + span · (a uniform number): a shift, a redraw within a subdomain, or a move onto
/// a face. It applies to one in every `turns` points, so the faces of a box share one slab however many they are.
struct PointEdit {
  int axis;
  double keep;
  double offset;
  double span;
  int turn = 0;
  int turns = 1;
  double floor = 0;  // for prices

  bool operator==(const PointEdit&) const = default;

  template <LaneType V, Real T>
  HEAP_HD void apply(const Sampler<T>& sampler, std::uint64_t key, Index point, Rows<V> x) const {
    V moved = x[axis] * keep + offset;
    if (span != 0) moved += draw_uniform<V>(key, point, sampler.first_free_stream() + axis) * span;
    if (sampler.logarithmic && !(keep == 0 && offset > 0)) moved = max(moved, max(x[axis] * 1e-3, floor));
    // The key turns the order, or faces beyond the number of points would never have one.
    const int first = static_cast<int>(point) + static_cast<int>(key & 0xFFFFF);
    const V chosen = turns == 1 ? V(1) : V::generate([&](int lane) { return (first + lane) % turns == turn ? 1 : 0; });
    x.set(axis, select(chosen, moved, x[axis]));
  }
};

/// A problem's constraints as combinations of values at moved copies of the sample points. Derivatives become central
/// differences, so the rows of every constraint are combinations of rows of the one factored Jacobian.
struct Stencils {
  static constexpr double relative_step = 0.05;

  /// One inequality at each point. An equality has two, the second with the sign −1, and an integral has none.
  struct Row {
    std::size_t constraint;
    double sign;
  };

  std::vector<std::vector<PointEdit>> slabs{{}};  // how each slab's points come from the residual points
  std::vector<std::vector<PointEdit>> anchors;    // likewise, where each constraint's field is read
  std::vector<double> units;                      // each constraint is multiplied by this, to make its rows of order 1
  std::vector<Row> rows;
  std::vector<double> coefficients;  // [rows, slabs]

  HEAP_DIRECTS Stencils(const std::vector<ConstraintData>& constraints, const Setting& setting) {
    std::vector<std::vector<double>> stencils;
    for (const ConstraintData& constraint : constraints) {
      anchors.push_back(anchor_of(constraint, setting));
      units.push_back(1);
      if (constraint.is_integral()) continue;
      std::vector<double> stencil;
      const double size = constraint.is_flux() ? add_flux(stencil, flux_length(constraint, setting), constraint)
                                               : add_form(stencil, constraint, setting);
      require(std::any_of(stencil.begin(), stencil.end(), [](double entry) { return entry != 0; }), constraint.name,
              ": the linear form is zero");
      units.back() = 1 / size;
      for (const double sign : {1.0, -1.0}) {
        if (sign < 0 && !constraint.is_equality) continue;
        rows.push_back({units.size() - 1, sign});
        for (double& entry : stencils.emplace_back(stencil)) entry *= sign / size;
      }
    }
    for (std::vector<double>& stencil : stencils) {
      stencil.resize(slabs.size());
      coefficients.insert(coefficients.end(), stencil.begin(), stencil.end());
    }
  }

  /// The edits that take a residual point to where the constraint holds.
  HEAP_DIRECTS static std::vector<PointEdit> anchor_of(const ConstraintData& constraint, const Setting& setting) {
    std::vector<PointEdit> anchor;
    for (const auto& [axis, interval] : constraint.subdomain) {
      const Interval walls = setting.walls.empty() ? interval : setting.walls[axis];
      require(interval.lower <= walls.upper && interval.upper >= walls.lower, constraint.name,
              ": the interval on axis ", axis, " lies outside the boundary");
      const auto in_cell = [&](double end) {
        return std::isinf(end) || std::abs(end) <= setting.period / 2 * (1 + 1e-12);
      };
      require(setting.period == 0 || (in_cell(interval.lower) && in_cell(interval.upper)), constraint.name,
              ": the equation is periodic, so the interval on axis ", axis, " must lie in its cell [",
              -setting.period / 2, ", ", setting.period / 2, "]");
      // Points spread over all of a wide interval would miss the part that matters.
      const Interval extent = setting.extent(axis);
      const double lower = std::clamp(extent.lower, interval.lower, interval.upper);
      anchor.push_back({axis, 0, lower, std::clamp(extent.upper, interval.lower, interval.upper) - lower});
    }
    for (const FormTerm& term : setting.logarithmic ? constraint.form() : std::vector<FormTerm>{}) {
      for (const int axis : term.axes) {
        // A difference must not reach below a price of zero.
        const PointEdit raise{
            .axis = axis, .keep = 1, .offset = 0, .span = 0, .floor = 1.5 * relative_step * setting.length_scale(axis)};
        const bool known = std::find(anchor.begin(), anchor.end(), raise) != anchor.end();
        if (!known && setting.extent(axis).lower < raise.floor) anchor.push_back(raise);
      }
    }
    require(!constraint.on_faces() || !constraint.as<OnFaces>()->replaces_period || is_closed(setting.walls),
            constraint.name,
            ": the equation is periodic, so a box that replaces its cell needs a condition on every face");
    const int turns = static_cast<int>(constraint.faces().size());
    for (int turn = 0; turn < turns; ++turn) {
      const Face face = constraint.faces()[turn];
      anchor.push_back({face.axis, 0, face.end_of(setting.region[face.axis]), 0, turn, turns});
    }
    return anchor;
  }

  /// The distance over which a flux changes u.
  static double flux_length(const ConstraintData& constraint, const Setting& setting) {
    double length = HUGE_VAL;
    for (const Face& face : constraint.faces()) {
      length = std::min(length, setting.length_scale(face.axis));
      // The difference must not reach below a price of zero.
      if (setting.logarithmic) length = std::min(length, face.end_of(setting.region[face.axis]) / relative_step);
    }
    return length;
  }

  /// Applies `edits`, on the host, to the residual points of `key`.
  static void move(PointSet& points, const std::vector<PointEdit>& edits, const Sampler<double>& sampler,
                   std::uint64_t key) {
    using V = Packet<double>;
    for (const PointEdit& edit : edits) {
      for (Index point = 0; point < points.pitch(); point += V::size) {
        edit.apply(sampler, key, point, Rows<V>{points.coordinates.data() + point, points.pitch()});
      }
    }
  }

 private:
  void add_slab(std::vector<double>& stencil, const std::vector<PointEdit>& edits, double weight) {
    const auto slab = static_cast<std::size_t>(std::find(slabs.begin(), slabs.end(), edits) - slabs.begin());
    if (slab == slabs.size()) slabs.push_back(edits);
    stencil.resize(slabs.size());
    stencil[slab] += weight;
  }

  /// Each axis of a term moves half a step either way from the last anchor. Returns the form's size for a u of size 1.
  HEAP_DIRECTS double add_form(std::vector<double>& stencil, const ConstraintData& constraint, const Setting& setting) {
    double size = 0;
    for (const FormTerm& term : constraint.form()) {
      double term_size = std::abs(term.weight);
      for (const int axis : term.axes) term_size /= setting.length_scale(axis);
      size += term_size;
      for (unsigned signs = 0; signs < 1U << term.axes.size(); ++signs) {
        std::vector<PointEdit> edits = anchors.back();
        double weight = term.weight;
        for (std::size_t k = 0; k < term.axes.size(); ++k) {
          const double step = ((signs >> k & 1U) != 0 ? -1 : 1) * relative_step * setting.length_scale(term.axes[k]);
          weight /= step;
          if (k == 0 || term.axes[k] != term.axes[k - 1]) edits.push_back({term.axes[k], 1, 0, 0});
          edits.back().offset += step / 2;
          if (edits.back().offset == 0) edits.pop_back();
        }
        add_slab(stencil, edits, weight);
      }
    }
    return size;
  }

  /// Likewise across each point's own face.
  double add_flux(std::vector<double>& stencil, double length, const ConstraintData& constraint) {
    for (const double step : {relative_step * length, -relative_step * length}) {
      std::vector<PointEdit> edits = anchors.back();
      for (PointEdit& edit : edits) edit.offset += constraint.faces()[edit.turn].outward() * step / 2;
      add_slab(stencil, edits, 1 / step);
    }
    return 1 / length;
  }
};

}  // namespace heap::HEAP_SIMD::detail
