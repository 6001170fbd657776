#pragma once

#include <heap/io/problem/functions.hpp>

#include <vector>

namespace heap::detail {

/// A number or a function, which may also grow by `per_time` in each unit of time.
inline Level level_of(const Part& given, const PartContext& context, const std::string& field) {
  const double number = given.get(field, 0);
  const Part* shape = given.function(field);
  if (shape == nullptr && !given.numbers.contains("per_time")) return number;
  const Function of_x = shape != nullptr ? make_function(*shape, context) : [number](const Symbols&) { return number; };
  if (!given.numbers.contains("per_time")) return of_x;
  return [of_x, growth = given.numbers.at("per_time")](const Symbols& x, const Symbol& t) {
    return Access::data(of_x)(x, t) + growth * t;
  };
}

inline LinearForm form_of(const Part& given) {
  const auto single = [](const FormTerm& term) { return term.weight * Access::make<LinearForm>(term.axes); };
  if (given.form.empty()) return identity();
  LinearForm form = single(given.form[0]);
  for (std::size_t k = 1; k < given.form.size(); ++k) form = form + single(given.form[k]);
  return form;
}

inline Integral integral_of(const Part& given, const PartContext& context) {
  const Part* weight = given.function("weight");
  if (weight != nullptr) return integral(make_function(*weight, context));
  return given.numbers.contains("weight")
             ? integral([factor = given.numbers.at("weight")](const Symbols&) { return factor; })
             : integral();
}

template <Constraint (*Make)(const LinearForm&, const Level&)>
Constraint on_form(const Part& given, const PartContext& context) {
  return Make(form_of(given), level_of(given, context, "limit"));
}

template <Constraint (*Make)(const Level&)>
Constraint on_rate(const Part& given, const PartContext& context) {
  return Make(level_of(given, context, "limit"));
}

template <Constraint (*Make)(int)>
Constraint on_slope(const Part& given, const PartContext& /*context*/) {
  return Make(static_cast<int>(given.numbers.at("axis")));
}

template <Constraint (*Make)(const Integral&, double)>
Constraint on_integral(const Part& given, const PartContext& context) {
  require(given.numbers.contains("limit"), "the limit of an integral must be a number");
  return Make(integral_of(given, context), given.numbers.at("limit"));
}

template <Constraint (*Make)(const Level&)>
Constraint on_boundary(const Part& given, const PartContext& context) {
  Constraint condition = Make(level_of(given, context, "value"));
  for (const auto& [axis, side] : given.faces) {
    condition = side ? condition.on_face(axis, *side) : condition.on_faces(axis);
  }
  return condition;
}

inline const auto& constraint_kinds() {
  using Given = const Part&;
  using Context = const PartContext&;
  static const std::vector<PartKind<Constraint(Given, Context)>> kinds{
      {"rate_max", {"limit"}, {"per_time", "on"}, on_rate<rate_at_most>},
      {"rate_min", {"limit"}, {"per_time", "on"}, on_rate<rate_at_least>},
      {"rate_equal", {"limit"}, {"per_time", "on"}, on_rate<rate_equal_to>},
      {"theta_floor",
       {},
       {"curvature", "rate", "on"},
       [](Given given, Context context) {
         require(context.rate || given.numbers.contains("rate"),
                 "theta_floor needs a rate, since this equation has none");
         return theta_floor(given.get("rate", context.rate.value_or(0)), given.get("curvature", 0));
       }},
      {"obstacle", {}, {"on"}, [](Given, Context) { return obstacle(); }},
      {"at_least", {"limit"}, {"per_time", "form", "on"}, on_form<heap::at_least>},
      {"at_most", {"limit"}, {"per_time", "form", "on"}, on_form<heap::at_most>},
      {"equal_to", {"limit"}, {"per_time", "form", "on"}, on_form<heap::equal_to>},
      {"increasing", {"axis"}, {"on"}, on_slope<increasing>},
      {"decreasing", {"axis"}, {"on"}, on_slope<decreasing>},
      {"integral_min", {"limit"}, {"weight", "on"}, on_integral<heap::at_least>},
      {"integral_max", {"limit"}, {"weight", "on"}, on_integral<heap::at_most>},
      {"integral_equal", {"limit"}, {"weight", "on"}, on_integral<heap::equal_to>},
      {"conserved",
       {},
       {"weight", "on"},
       [](Given given, Context context) { return conserved(integral_of(given, context)); }},
      {"dirichlet", {"value"}, {"per_time", "faces"}, on_boundary<dirichlet>},
      {"neumann", {"value"}, {"per_time", "faces"}, on_boundary<neumann>}};
  return kinds;
}

inline Constraint make_constraint(const Part& part, const PartContext& context) {
  Constraint made = constraint_kinds()[part.kind].make(part, context);
  for (const auto& [axis, interval] : part.subdomain) made = made.on(axis, interval);
  return made;
}

}  // namespace heap::detail
