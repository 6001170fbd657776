#pragma once

#include <heap/pde/function.hpp>

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace heap {

class Event;

namespace detail {

/// An event as it was stated, for any number of dimensions.
struct EventRecipe {
  using Value = std::function<Symbol(const Symbol& u, const Symbols& x, const Symbol& t)>;
  using Move = std::function<std::vector<Symbol>(const Symbols& x, const Symbol& t)>;

  std::vector<double> times{};
  Value value{};  // empty leaves u as it is, and the next the point
  Move move{};
  std::vector<double> dates{};  // what its formulas read as t at each time, if that is not the time itself
};

template <class F>
concept EventFunction = std::is_invocable_r_v<Symbol, const F&, const Symbol&, const Symbols&, const Symbol&>;

template <class F>
concept MoveFunction = std::is_invocable_r_v<Symbol, const F&, const Symbols&, const Symbol&, int>;

}  // namespace detail

/// At each of some times, u(x) becomes value(u(moved x), x, t).
///
///     heap::Event({0.25, 0.5}, "u if min(x) > 75 else 0")
///     heap::Event({0.5}).read_at("x[i] - 2")
///
/// The times must rise. At one of them, the solution has the value that the event gives it.
class Event {
 public:
  /// It changes nothing, until `read_at` moves the point.
  explicit Event(std::vector<double> times) : data_{std::move(times)} {}

  /// A formula of u, x and t.
  HEAP_API Event(std::vector<double> times, const std::string& value, const Definitions& definitions = {});

  /// A function of `(const Symbol& u, const Symbols& x, const Symbol& t)`, which is recorded.
  template <detail::EventFunction F>
  Event(std::vector<double> times, F value) : data_{std::move(times), std::move(value)} {}

  /// The same event, with u read at the point whose coordinate `i` is this formula of x and t.
  [[nodiscard]] HEAP_API Event read_at(const std::string& coordinate, const Definitions& definitions = {}) const;

  /// Likewise for a function of `(const Symbols& x, const Symbol& t, int i)`.
  template <detail::MoveFunction F>
  [[nodiscard]] Event read_at(F coordinate) const {
    Event moved = *this;
    moved.data_.move = [coordinate = std::move(coordinate)](const Symbols& x, const Symbol& t) {
      std::vector<Symbol> point;
      point.reserve(x.size());
      for (int i = 0; i < x.size(); ++i) point.push_back(coordinate(x, t, i));
      return point;
    };
    return moved;
  }

 private:
  friend detail::Access;
  explicit Event(detail::EventRecipe recipe) : data_(std::move(recipe)) {}

  detail::EventRecipe data_;
};

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/pde/events/event_impl.hpp>
#endif
