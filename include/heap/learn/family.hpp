#pragma once

#include <heap/evolve/assembly/instance.hpp>
#include <heap/learn/operator/model.hpp>

#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace heap {

/// One value for each of a family's ranges, in their order.
using Parameters = std::span<const double>;

/// The problems that a model is trained for. They share their equation, dimension and kinds of constraint.
///
///     heap::Family family({{"k", 0.8, 1.3}}, [](heap::Parameters p) {
///       return heap::Problem{heap::Burgers{20}, heap::logistic(0.2 * p[0]), {.horizon = 0.2}};
///     });
template <Equation E>
class Family {
 public:
  Family(std::vector<Range> ranges, std::function<Problem<E>(Parameters)> member)
      : ranges_(std::move(ranges)), member_(std::move(member)) {
    for (const Range& range : ranges_) detail::validate(range);
    detail::require(static_cast<bool>(member_), "the family's member is an empty function");
  }

  const std::vector<Range>& ranges() const { return ranges_; }

  Problem<E> operator()(const std::vector<double>& parameters) const {
    detail::require(parameters.size() == ranges_.size(), "the family has ", ranges_.size(), " parameters, got ",
                    parameters.size());
    return member_(parameters);
  }

 private:
  std::vector<Range> ranges_;
  std::function<Problem<E>(Parameters)> member_;
};

template <class Member>
Family(std::vector<Range>, Member)
    -> Family<std::remove_cvref_t<decltype(std::declval<std::invoke_result_t<Member, Parameters>>().equation())>>;

namespace detail {

/// A family with its equation's type erased.
template <Backend B>
struct InstanceFamily {
  std::vector<Range> ranges;
  std::function<Instance<B>(const std::vector<double>&)> member;

  /// The member at these shares of the ranges.
  Instance<B> at(std::vector<double> shares) const {
    for (std::size_t i = 0; i < ranges.size(); ++i) shares[i] = std::lerp(ranges[i].lower, ranges[i].upper, shares[i]);
    return member(shares);
  }

  Instance<B> centre() const { return at(std::vector<double>(ranges.size(), 0.5)); }

  Instance<B> draw(Random& random) const {
    std::vector<double> shares(ranges.size());
    // Some members lie on the very edges, where users will try the model and uniform draws are thin.
    for (double& share : shares) share = std::clamp(random.uniform(-0.05, 1.05), 0.0, 1.0);
    return at(std::move(shares));
  }
};

}  // namespace detail
}  // namespace heap
