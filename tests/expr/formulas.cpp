#include <fuzz/formula.hpp>
#include <support/catch.hpp>

#include <numbers>
#include <string>

namespace formulas_test {

using heap::test::formula_value;
using heap::test::mentions;

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int k = 0; k < times; ++k) all += text;
  return all;
}

TEST_CASE("a formula has Python's meaning") {
  const auto [text, value] = GENERATE(table<std::string, double>({
      {"-2**2", -4},
      {"2**-1", 0.5},
      {"2**3**2", 512},
      {"7 - 2 - 1 + 8 / 4 / 2", 5},
      {"-7 // 2 + 10 * (-7 % 3)", 16},
      {"x[1] < x[0] < 1 != x[2]", 1},
      {"x[0] and x[1] or 7", -2},
      {"not x[0] > 1", 1},
      {"x[5] if d > 5 else x[-1]", 3},
      {"1 if x[0] > 1 else 2 if x[1] > 1 else 3", 3},
      {"sum(x[i] * x[(i + 1) % d] for i in range(d))", -5.5},
      {"sum(A[i][j] for i in range(2) for j in range(i, d) if j != 1)", 10},
      {"prod(x) + prod([]) + mean(v[:2]) + len(A)", 0.5},
      {"max(k for k in range(9, 0, -4)) + k", 10.5},
      {"min(x[0], 1e-1, .2) + max(y)", 15.1},
      {"\n 2 *\t pi ", 2 * std::numbers::pi},
  }));
  CAPTURE(text);
  CHECK(formula_value(text) == value);
  CHECK(heap::Function("σ_1 * x[0]", {.constants = {{"σ_1", 3}}})(std::vector{2.0}) == 6);
}

TEST_CASE("a mistake in a formula is shown in its place, with what would be valid") {
  CHECK_THROWS_WITH(formula_value("log(1 + foo)"),
                    "formula, at character 9: unknown name `foo`; the names here are d, pi, t, x, A, k, v, r, y\n"
                    "  log(1 + foo)\n"
                    "          ^^^");
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"x[0]^2", "character 5: `^` is not a power; write `**`"},
      {"exp(x[0] * (1 + x[1])", "character 4: this bracket is never closed; add `)`"},
      {"x[0)", "character 4: expected an operator or `]`"},
      {"x[0])", "character 5: this closes no bracket"},
      {"2 x[0]", "character 3: an operator is missing before this; a product needs `*`"},
      {"1 +", "character 4: expected a number, a name or a bracket, but the formula ends"},
      {"", "but the formula ends"},
      {"sum(x[i + 1] for i in range(d))", "character 7: the index is 3, but `x` has 3 entries, from 0 to 2"},
      {"x[0.5]", "an index must be a whole number, got 0.5"},
      {"v[x[0] > 0]", "an index cannot depend on x"},
      {"A[0, 1]", "written `A[i][j]`"},
      {"k[0]", "this is a number, where a vector is needed"},
      {"dot(x, y)", "`dot` needs vectors of one length, but these have 3 and 2 entries"},
      {"dot(A, y)", "this is a matrix, where a vector is needed"},
      {"x**2", "character 1: this is a vector of length 3, where a number is needed"},
      {"ln(x[0])", "unknown function `ln`; the functions are abs, exp, log"},
      {"np.exp(1)", "character 3: names have no prefix"},
      {"exp(1, 2)", "`exp` takes 1 argument, got 2"},
      {"max(x[:0])", "`max` needs an entry"},
      {"1 if x[0] > 0", "expected `else`, as in `a if condition else b`"},
      {"x[0] > 0 && x[1] > 0", "joined by `and`, `or` and `not`"},
      {"x[i] for i in range(d)", "`for` belongs in brackets"},
      {"sum(x[i] for i in range(d) if x[i] > 0)", "the condition of a loop cannot depend on x"},
      {"x[0] / (d - 3)", "this divisor is zero"},
      {"x[0] + log(0)", "character 8: this is not a finite number"},
      {"1e999", "out of range"},
      {"α − 1", "character 3: this character has no meaning here"},
      {"u", "unknown name `u`, which only rhs has"},
  }));
  CAPTURE(text);
  CHECK_THROWS_WITH(formula_value(text), mentions(message));
}

TEST_CASE("a mistake in a long formula is shown with its surroundings only") {
  CHECK_THROWS_WITH(
      formula_value(repeated("1 + ", 500) + "z" + repeated(" + 1", 500)),
      mentions("character 2001") && mentions("\n  ..." + repeated("1 + ", 10) + "z" + repeated(" + 1", 10) + "...\n" +
                                             std::string(45, ' ') + "^"));
}

TEST_CASE("definitions that cannot stand are refused") {
  const auto value = [](const heap::Definitions& names) { return heap::Function("a", names)(std::vector{1.0}); };
  CHECK_THROWS_WITH(value({.define = {{"a", "1 + b"}, {"b", "2 * a"}}}),
                    mentions("define.b, at character 5: `a` is defined by way of itself"));
  CHECK_THROWS_WITH(value({.define = {{"a", "1"}, {"unused", "("}}}), mentions("define.unused"));
  CHECK_THROWS_WITH(value({.constants = {{"a", 1}}, .define = {{"a", "1"}}}), mentions("constant of that name"));
  CHECK_THROWS_WITH(value({.constants = {{"t", 1}}}), mentions("constants.t: `t` has a meaning of its own"));
  CHECK_THROWS_WITH(value({.constants = {{"my rate", 1}}}), mentions("cannot be a name"));
  CHECK_THROWS_WITH(value({.constants = {{"a", {1, HUGE_VAL}}}}), mentions("constants.a[1] must be finite"));
}

TEST_CASE("a formula past a limit is refused, and one just within it is not") {
  CHECK(formula_value(repeated("x[0] + ", 9000) + "0") == 4500);
  CHECK_THROWS_WITH(formula_value(repeated("x[0] + ", 9400) + "0"), mentions("the limit is 65536"));
  CHECK(formula_value(repeated("(", 199) + "1" + repeated(")", 199)) == 1);
  for (const std::string deepens : {"(", "-", "not ", "2**", "1 if 1 else ", "[", "abs("}) {
    CHECK_THROWS_WITH(formula_value(repeated(deepens, 4000) + "1"), mentions("nested more than 200 deep"));
  }
  CHECK_THROWS_WITH(formula_value("x" + repeated("[:]", 4000)), mentions("nested more than 200 deep"));
  CHECK_THROWS_WITH(formula_value("sum(range(10**12))"), mentions("limit of 8388608 steps"));
  CHECK_THROWS_WITH(formula_value("sum(sum(sum(1 for a in range(999)) for b in range(999)) for c in range(999))"),
                    mentions("character 24: with the loops around it"));

  heap::Definitions names{.define = {{"f0", "x[0]"}}};
  for (int k = 1; k <= 1000; ++k)
    names.define["f" + std::to_string(k)] = heap::detail::concat("(f", k - 1, " + f", k - 1, ") / 2");
  CHECK(heap::Function("f100", names)(std::vector{3.0}) == 3);  // each is read twice, and recorded once
  CHECK_THROWS_WITH(heap::Function("f1000", names)(std::vector{3.0}), mentions("nested too deep"));
}

}  // namespace formulas_test
