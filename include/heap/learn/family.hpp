#pragma once

#include <heap/core/random.hpp>
#include <heap/learn/operator/model.hpp>
#include <heap/pde/problem.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

namespace heap {

/// One value for each of a family's ranges, in their order.
using Parameters = std::span<const double>;

/// The problems that a model is trained for. They share their equation, dimension and kinds of constraint.
///
///     heap::Family family({{"k", 0.8, 1.3}}, [](heap::Parameters p) {
///       return heap::Problem{heap::Burgers{20}, heap::logistic(0.2 * p[0]), {.horizon = 0.2}};
///     });
class Family {
 public:
  Family(std::vector<Range> ranges, std::function<Problem(Parameters)> member)
      : ranges_(std::move(ranges)), member_(std::move(member)) {
    for (const Range& range : ranges_) detail::validate(range);
    detail::require(static_cast<bool>(member_), "the family's member is an empty function");
  }

  const std::vector<Range>& ranges() const { return ranges_; }

  Problem operator()(const std::vector<double>& parameters) const {
    detail::require(parameters.size() == ranges_.size(), "the family has ", ranges_.size(), " parameters, got ",
                    parameters.size());
    return member_(parameters);
  }

 private:
  std::vector<Range> ranges_;
  std::function<Problem(Parameters)> member_;
};

namespace detail {

/// The member at these shares of the ranges.
inline Problem member_at(const Family& family, std::vector<double> shares) {
  for (std::size_t i = 0; i < shares.size(); ++i)
    shares[i] = std::lerp(family.ranges()[i].lower, family.ranges()[i].upper, shares[i]);
  return family(shares);
}

inline Problem central_member(const Family& family) {
  return member_at(family, std::vector<double>(family.ranges().size(), 0.5));
}

inline Problem random_member(const Family& family, Random& random) {
  std::vector<double> shares(family.ranges().size());
  // Some members lie on the very edges, where users will try the model and uniform draws are thin.
  for (double& share : shares) share = std::clamp(random.uniform(-0.05, 1.05), 0.0, 1.0);
  return member_at(family, std::move(shares));
}

}  // namespace detail
}  // namespace heap
