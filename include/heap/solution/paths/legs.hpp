#pragma once

#include <heap/solution/paths/outcomes.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// The stretches of some paths between events that are not linear in u, and the way back through them.
///
/// A path's later outcome y estimates u without bias, but E(y) does not estimate E(u). Where E is convex, as max(u, h)
/// is, E(y) errs upwards by Jensen's inequality, and any tangent of E errs downwards; where it is concave, the other
/// way round. So the greater of the two, taken at every event, bounds u from above, and the lesser from below (Bender,
/// Schweizer and Zhuo, 2017). For a Bermudan option these are the best stop in hindsight and the field's policy.
class Legs {
 public:
  struct Leg {
    const Jump* jump;  // that ends it
    PointSet terms;
    Vector before;  // the field, before the event and after it
    Vector after;
    Vector sums;  // this and the next two as in `Walk`
    Vector weights;
    std::vector<Vector> stops;
  };

  /// `sign` is the obstacle's. `floor` is a value that u is known to exceed, or −∞. Below it E goes on as its tangent,
  /// since nobody exercises an option for nothing.
  Legs(const OutcomeRows& layout, double sign, double floor) : layout_(layout), sign_(sign), floor_(floor) {}

  /// E and its slope at the field, as the tangent has them.
  Jump::Result tangent(const Jump& jump, const PointSet& terms, const Vector& u) const {
    Vector raised = u;
    for (double& value : raised) value = std::max(value, floor_);
    Jump::Result result = jump(raised, terms);
    for (std::size_t p = 0; p < u.size(); ++p) result.values[p] += result.slopes[p] * (u[p] - raised[p]);
    return result;
  }

  void add(Leg leg) { legs_.push_back(std::move(leg)); }

  /// From the outcomes of the last stretch to those of the whole paths.
  HEAP_DIRECTS void go_back(std::vector<Vector>& rows) const {
    for (auto leg = legs_.rbegin(); leg != legs_.rend(); ++leg) {
      const Jump::Result line = tangent(*leg->jump, leg->terms, leg->before);
      const std::vector<Vector> later = rows;
      for (int row = 0; row < layout_.size(); ++row) rows[row] = through(*leg, line, later, row);
    }
  }

 private:
  Vector through(const Leg& leg, const Jump::Result& line, const std::vector<Vector>& later, int row) const {
    const bool is_outer = layout_.is_outer(row);
    const double side = row < layout_.tangents() ? 0 : is_outer ? sign_ : -sign_;
    const Vector& opposite = later[side == 0 ? row : is_outer ? layout_.inner() : layout_.outer()];
    Vector u = leg.before;
    for (std::size_t p = 0; p < u.size(); ++p) u[p] += line.slopes[p] < 0 ? opposite[p] : later[row][p];
    const Vector own = side != 0 ? tangent(*leg.jump, leg.terms, u).values : Vector();
    Vector outcomes(u.size());
    for (std::size_t p = 0; p < u.size(); ++p) {
      double value = line.values[p] + line.slopes[p] * (u[p] - leg.before[p]);
      if (side != 0 && side * own[p] > side * value) value = own[p];
      const double whole = leg.sums[p] + (leg.weights[p] != 0 ? leg.weights[p] * (value - leg.after[p]) : 0);
      const double stop = leg.stops[row][p];
      outcomes[p] = stop == -HUGE_VAL || (is_outer && sign_ * whole > stop) ? whole : sign_ * stop;
    }
    return outcomes;
  }

  OutcomeRows layout_;
  double sign_;
  double floor_;
  std::vector<Leg> legs_;
};

}  // namespace heap::HEAP_SIMD::detail
