#include <heap/finance/option.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/setting.hpp>
#include <support/catch.hpp>

namespace events_test {

using heap::Event;
using heap::Problem;
using heap::detail::PointSet;
using heap::detail::setting_of;
using heap::test::mentions;

Problem plain() { return {heap::Heat{2}, "x[0] + 2 * x[1]", {.horizon = 1}}; }

/// What the problem's events at time `t` make of u(x) = x[0] x[1].
double after(const Problem& problem, double t, const std::vector<double>& x) {
  const heap::detail::Jump& jump = *setting_of(problem).timetable.at(t)->jump;
  const PointSet point = PointSet::of(2, x);
  const std::vector<double> u = jump.moved(point).map([](heap::Point y) { return y[0] * y[1]; });
  return jump(u, jump.terms(point)).values[0];
}

TEST_CASE("events at one time act on u in their order, each at the point that the later ones have moved") {
  const Problem problem = plain()
                              .with_event(Event({0.25, 0.5}, "max(u, x[0]) + t").read_at("x[i] + i"))
                              .with_event(Event({0.5 + 1e-12}, "u * u - x[1]").read_at("2 * x[1 - i]"));
  heap::detail::Random random{5};
  for (int k = 0; k < 50; ++k) {
    const double a = random.normal();
    const double b = random.normal();
    CHECK(after(problem, 0.25, {a, b}) == Approx(std::max(a * (b + 1), a) + 0.25));
    CHECK(after(problem, 0.5, {a, b}) == Approx(heap::square(std::max(2 * b * (2 * a + 1), 2 * b) + 0.5) - b));
  }
  CHECK(setting_of(problem).timetable.instants().size() == 2);
  CHECK(setting_of(problem).timetable.snapped(0.5 - 1e-13) == 0.5);
  CHECK(setting_of(problem).timetable.snapped(0.4999) == 0.4999);
}

TEST_CASE("an event is known to be linear in u, or not") {
  const auto is_affine = [](const char* value) {
    return setting_of(plain().with_event({{0.5}, value})).timetable.is_affine(1);
  };
  for (const char* value : {"3", "u + x[0]", "u if x[0] > 0 else 2 - u", "u * exp(x[0]) / (1 + x[1]**2)"})
    CHECK(is_affine(value));
  for (const char* value : {"max(u, 0)", "u * u", "1 / u", "1 if u > 0 else 0", "abs(u)"}) CHECK(!is_affine(value));
}

TEST_CASE("an event at time 0 acts on the initial condition, but not on an obstacle that follows it") {
  const Event first = Event({0}, "u + 10").read_at("x[i] + 1");
  const std::vector<double> x{1, 2};
  const heap::Function callback = [](heap::Point y) { return y[0] + 2 * y[1]; };
  for (const Problem& given : {plain(), Problem(heap::Heat{2}, callback, {.horizon = 1})}) {
    const Problem problem = given.with_event(first).subject_to(heap::obstacle());
    CHECK(setting_of(problem).initial(x) == 18);
    CHECK(setting_of(problem).constraints[0].field(x) == 5);
    CHECK(setting_of(problem).timetable.empty());
  }
}

TEST_CASE("a time outside the horizon or out of order is named") {
  const auto add = [](std::vector<double> times) { return plain().with_event({std::move(times), "u"}); };
  CHECK_THROWS_WITH(add({0.5, 1.5}), mentions("events[0].times[1] is 1.5") && mentions("horizon of 1"));
  CHECK_THROWS_WITH(add({-0.1}), mentions("times[0] is -0.1"));
  CHECK_THROWS_WITH(add({0.5, 0.25}), mentions("times[1] is 0.25") && mentions("0.5 before it"));
  CHECK_THROWS_WITH(add({0.5, 0.5}), mentions("times[1] is 0.5"));
  CHECK_THROWS_WITH(add({std::nan("")}), mentions("times[0] is"));
  CHECK_THROWS_WITH(add({}), mentions("times must have 1 to 4096"));
  CHECK_THROWS_WITH(plain().with_event({{0.5}, "u + du[0]"}), mentions("du"));
}

heap::Market market() { return {{100, 90}, 0.2}; }

TEST_CASE("an option's events read the dates as they were given, and a barrier is checked before exercise") {
  const heap::Option option{
      .payoff = "x[0]",
      .maturity = 1,
      .exercise = heap::Exercise::bermudan,
      .exercise_dates = {0.3, 1},
      .events = {heap::knock_out({0.3}, "x[1] < 1 and t == 0.3", 7), heap::cash_dividend({0.3}, {4, 0})}};
  const Problem problem = pricing_problem(market(), option);
  CHECK(after(problem, 1 - 0.3, {10, 3}) == Approx(18));
  CHECK(after(problem, 1 - 0.3, {10, 1.5}) == Approx(10));
  CHECK(after(problem, 1 - 0.3, {10, 0.5}) == Approx(7));
}

TEST_CASE("a contract or a curve that cannot be meant is refused") {
  const auto with = [](const auto& change) {
    heap::Market own = market();
    heap::Option option{heap::basket_put(100), 2};
    change(own, option);
    return pricing_problem(own, option);
  };
#define REFUSED(change, text)                                                                                 \
  CHECK_THROWS_WITH(with([]([[maybe_unused]] heap::Market& m, [[maybe_unused]] heap::Option& o) { change; }), \
                    mentions(text))
  REFUSED((o.exercise = heap::Exercise::bermudan, o.exercise_dates = {1, 2.5}), "exercise dates[1] is 2.5");
  REFUSED((o.exercise_dates = {1}), "exercise must be bermudan");
  REFUSED((o.events = {heap::coupon({1, 0.5}, 1)}), "events[0].dates[1] is 0.5");
  REFUSED((o.events = {heap::cash_dividend({1}, {1, 2, 3})}), "amounts has 3 entries");
  REFUSED((o.barrier.lower = 95), "barrier.lower is 95 for asset 1");
  REFUSED((m.rate_curve = {{1}, {0.02}}), "rate ends at 1");
  REFUSED((m.rate_curve = {{1, 1}, {0.02, 0.03}}), "rate.until[1] is 1");
  REFUSED((m.rate_curve = {{1, 2}, {0.02, 3}}), "rate.values[1] is 3");
  REFUSED((m.dividend_curve = {{1, 2}, {0.02}}), "2 dates and 1 values");
  REFUSED((m.volatility_curve = {{2}, {0.3}}), "both as a number and as a curve");
#undef REFUSED
}

TEST_CASE("weights and digitals pay what they say") {
  const std::vector<double> x{50, 300};
  CHECK(heap::max_call(1, {0.03, 0.004})(x) == Approx(0.5));
  CHECK(heap::min_put(2, {0.03, 0.004})(x) == Approx(0.8));
  CHECK(heap::digital("min(x) > 40", 7)(x) == 7);
  CHECK(heap::digital("min(x) > 60", 7)(x) == 0);
}

}  // namespace events_test
