#pragma once

#include <heap/pde/constraints/terms.hpp>
#include <heap/pde/equation/diffusion.hpp>
#include <heap/pde/events/event.hpp>

#include <utility>
#include <vector>

/// The events that contracts most often have. A condition or an amount is a number, a formula or a recorded function of
/// the prices and the date, as for a `Level`.
namespace heap {

namespace detail {

inline auto recorded_level(const Level& level, const char* name) {
  const auto& [number, field] = Access::data(level);
  require_finite(number, name);
  require(!field || field.is_recorded(), name, " must be a number, a formula or a function of heap::Symbols");
  return [number = number, field = field](const Symbols& x, const Symbol& t) { return field ? field(x, t) : number; };
}

inline Event ending(std::vector<double> dates, const Level& when, const Level& paid, const char* name) {
  return {std::move(dates),
          [when = recorded_level(when, "when"), paid = recorded_level(paid, name)](
              const Symbol& u, const Symbols& x, const Symbol& t) { return select(when(x, t), paid(x, t), u); }};
}

}  // namespace detail

/// On a date when the condition holds, the contract ends and pays the amount.
inline Event autocall(std::vector<double> dates, const Level& when, const Level& amount) {
  return detail::ending(std::move(dates), when, amount, "amount");
}

/// A barrier that is watched on the dates alone. The rebate is paid on the date that it is hit.
inline Event knock_out(std::vector<double> dates, const Level& when, const Level& rebate = 0) {
  return detail::ending(std::move(dates), when, rebate, "rebate");
}

/// The holder is paid the amount on each date.
inline Event coupon(std::vector<double> dates, const Level& amount) {
  return {std::move(dates), [amount = detail::recorded_level(amount, "amount")](
                                const Symbol& u, const Symbols& x, const Symbol& t) { return u + amount(x, t); }};
}

/// On each date, each price falls by its amount. One that is worth less than that loses all but a millionth.
inline Event cash_dividend(std::vector<double> dates, const PerAxis& amounts) {
  detail::require_spreads(amounts, "each of amounts");
  return Event(std::move(dates)).read_at([amounts](const Symbols& x, const Symbol& /*t*/, int i) {
    if (i == 0) detail::on_each_axis(amounts, x.size(), "amounts");
    return amounts[i] > 0 ? max(x[i] - amounts[i], 1e-6 * x[i]) : x[i];
  });
}

}  // namespace heap
