#pragma once

#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::detail {

/// x[axis] = keep · x[axis] + offset + span · (a uniform number): a shift, or a redraw within a subdomain.
struct PointEdit {
  int axis;
  double keep;
  double offset;
  double span;

  bool operator==(const PointEdit&) const = default;

  template <LaneType V, Real T>
  HEAP_HD void apply(const Sampler<T>& sampler, std::uint64_t key, Index point, Rows<V> x) const {
    const V moved = x[axis] * keep + offset + draw<V>(key, point, sampler.first_free_stream() + axis).uniform * span;
    x.set(axis, sampler.logarithmic ? max(moved, x[axis] * 1e-3) : moved);
  }
};

/// A problem's constraints as combinations of values at moved copies of the sample points. Derivatives become central
/// differences, so the rows of every constraint are combinations of rows of the one factored Jacobian.
struct Stencils {
  static constexpr double relative_step = 0.05;

  std::vector<std::vector<PointEdit>> slabs{{}};  // how each slab's points come from the residual points
  std::vector<std::vector<PointEdit>> anchors;    // likewise, where each constraint's field is read
  std::vector<double> coefficients;               // [constraints, slabs]
  std::vector<double> units;                      // each constraint is multiplied by this, to make its rows of order 1

  Stencils(const std::vector<ConstraintData>& constraints, const Setting& setting) {
    const double length = setting.length_scale();
    const Interval extent = setting.extent();
    std::vector<std::vector<double>> rows;
    for (const ConstraintData& constraint : constraints) {
      std::vector<PointEdit> anchor;
      for (const auto& [axis, interval] : constraint.subdomain) {
        // Points spread over all of a wide interval would miss the part that matters.
        const double lower = std::clamp(extent.lower, interval.lower, interval.upper);
        anchor.push_back({axis, 0, lower, std::clamp(extent.upper, interval.lower, interval.upper) - lower});
      }
      double size = 0;
      std::vector<double>& row = rows.emplace_back();
      for (const FormTerm& term : constraint.form) {
        size += std::abs(term.weight) / std::pow(length, term.axes.size());
        add_differences(row, anchor, term, length * relative_step);
      }
      require(std::any_of(row.begin(), row.end(), [](double entry) { return entry != 0; }), constraint.name,
              ": the linear form is zero");
      for (double& entry : row) entry /= size;
      units.push_back(1 / size);
      anchors.push_back(std::move(anchor));
    }
    for (std::vector<double>& row : rows) {
      row.resize(slabs.size());
      coefficients.insert(coefficients.end(), row.begin(), row.end());
    }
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
  /// Each axis of the term moves half a step either way.
  void add_differences(std::vector<double>& row, const std::vector<PointEdit>& anchor, const FormTerm& term,
                       double step) {
    for (unsigned signs = 0; signs < 1U << term.axes.size(); ++signs) {
      std::vector<PointEdit> edits = anchor;
      double weight = term.weight;
      for (std::size_t k = 0; k < term.axes.size(); ++k) {
        const double sign = (signs >> k & 1U) != 0 ? -1 : 1;
        weight *= sign / step;
        if (k == 0 || term.axes[k] != term.axes[k - 1]) edits.push_back({term.axes[k], 1, 0, 0});
        edits.back().offset += sign * step / 2;
        if (edits.back().offset == 0) edits.pop_back();
      }
      const auto slab = static_cast<std::size_t>(std::find(slabs.begin(), slabs.end(), edits) - slabs.begin());
      if (slab == slabs.size()) slabs.push_back(edits);
      row.resize(slabs.size());
      row[slab] += weight;
    }
  }
};

}  // namespace heap::detail
