#pragma once

#include <heap/pde/function_data.hpp>
#include <heap/pde/region.hpp>

#include <string>
#include <variant>
#include <vector>

/// What a constraint may bound.
namespace heap {

/// One of the two faces of a box across an axis.
enum class Side { lower, upper };

namespace detail {

/// weight · ∂/∂x_a ∂/∂x_b …, over no, one or two axes.
struct FormTerm {
  double weight;
  std::vector<int> axes;
};

struct Face {
  int axis;
  Side side;

  bool operator==(const Face&) const = default;
  double outward() const { return side == Side::upper ? 1 : -1; }
  double end_of(const Interval& interval) const { return side == Side::upper ? interval.upper : interval.lower; }
  std::string name() const { return concat(side == Side::lower ? "the lower" : "the upper", " face of x[", axis, "]"); }
};

/// H[u]
struct OnState {
  std::vector<FormTerm> form{{1, {}}};
};

/// ∂t u
struct OnRate {};

/// ∂t u − rate · u + curvature · Δu
struct OnTheta {
  double rate = 0;
  double curvature = 0;
};

/// ∫ weight · u dx
struct OnIntegral {
  FunctionData weight{};  // none means 1
};

/// u on faces of the region, or its outward derivative there.
struct OnFaces {
  bool is_flux = false;
  std::vector<Face> faces{};
  bool takes_other_faces = true;  // `faces` are those that no other condition names
  bool replaces_period = false;
};

/// Files store the index.
using Subject = std::variant<OnState, OnRate, OnTheta, OnIntegral, OnFaces>;

}  // namespace detail
}  // namespace heap
