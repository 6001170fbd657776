#include <heap/core/random.hpp>
#include <heap/expr/derivatives.hpp>
#include <heap/expr/interpreter.hpp>
#include <heap/expr/stored_program.hpp>
#include <support/catch.hpp>

#include <cmath>
#include <vector>

namespace programs_test {

namespace hd = heap::detail;
using heap::Symbol;
using Vector = std::vector<double>;

template <class V = hd::Lane<double>>
Vector outputs_at(const hd::Program& program, const Vector& entries) {
  const hd::Bytecode code = lower(program);
  const hd::Interpreter<V> interpreter = hd::host_interpreter<V>(code);
  for (int k = 0; k < program.entries; ++k) interpreter.rows.set(k, entries[k]);
  interpreter.run();
  Vector outputs;
  for (int k = 0; k < std::ssize(program.outputs); ++k) outputs.push_back(interpreter.output(k)[V::size - 1]);
  return outputs;
}

/// The same random arithmetic for a seed, on numbers or on symbols. Later steps read earlier ones, often twice.
template <class Number>
Number random_function(std::uint64_t seed, std::vector<Number> values) {
  using heap::abs, heap::cos, heap::erf, heap::exp, heap::log, heap::max, heap::min, heap::pow, heap::select;
  using heap::sin, heap::sqrt, heap::tanh, std::erf, std::pow;
  hd::Random random{seed};
  Number total = 0;
  for (int step = 0; step < 30; ++step) {
    const auto pick = [&] { return values[random.below(std::ssize(values))]; };
    const Number a = pick();
    const Number b = pick();
    const Number c = pick();
    const double w = random.uniform(-1, 1);
    const Number choices[] = {a + b - c,
                              w * (a - w) - (b + 1),
                              a * tanh(b),
                              a / (1 + b * b),
                              max(max(a, b + w), -c),
                              min(a, min(w + b, c / 3)),
                              select(a < b + w, c, a),
                              (a <= w) * b,
                              abs(a - w),
                              exp(-a * a),
                              log(1 + a * a),
                              sqrt(2 + cos(a)),
                              sin(a),
                              erf(a),
                              pow(2 + sin(a), -3),
                              pow(1.5 + tanh(a), cos(b)),
                              w * values[0] - 0.3 * values[1] + w * w * values[2] + 0.7 * values[3] + w};
    values.push_back(choices[random.below(std::ssize(choices))]);
    total += w * values.back();
  }
  return total;
}

TEST_CASE("a recorded function has the values of the code that it came from, and the slopes of their differences") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    hd::Random random{~seed};
    Vector x(4);
    Vector direction(4);
    for (int i = 0; i < 4; ++i) x[i] = random.normal(), direction[i] = random.normal();
    const auto along = [&](const Vector& way, double step) {
      Vector moved = x;
      for (int i = 0; i < 4; ++i) moved[i] += step * way[i];
      return random_function(seed, moved);
    };

    hd::Recording recording({{"x", 4}});
    const auto entries = recording.entries();
    const std::vector<Symbol> way(direction.begin(), direction.end());
    const Symbol f = random_function(seed, std::vector(entries.begin(), entries.end()));
    std::vector<Symbol> outputs = hd::gradient(f, entries);
    const Symbol slope = hd::directional_derivative(f, entries, way);
    outputs.insert(outputs.end(), {f, slope, hd::directional_derivative(slope, entries, way)});
    const hd::Program program = recording.finish(outputs);
    const Vector found = outputs_at(program, x);

    constexpr double h = 1e-5;
    for (int i = 0; i < 4; ++i) {
      Vector axis(4);
      axis[i] = 1;
      CHECK(std::abs(found[i] - (along(axis, h) - along(axis, -h)) / (2 * h)) < 1e-6);
    }
    CHECK(std::abs(found[4] - along(direction, 0)) < 1e-12);
    CHECK(std::abs(found[5] - (along(direction, h) - along(direction, -h)) / (2 * h)) < 1e-6);
    CHECK(std::abs(found[6] - (along(direction, h) - 2 * along(direction, 0) + along(direction, -h)) / (h * h)) < 1e-3);

    const Vector on_lanes = outputs_at<hd::Packet<double>>(program, x);
    for (std::size_t k = 0; k < found.size(); ++k) CHECK(std::abs(on_lanes[k] - found[k]) < 1e-11);
    CHECK(outputs_at(hd::unflattened(flattened(program), program.inputs, 7), x) == found);
  }
}

TEST_CASE("what a choice leaves out spoils neither a value nor a derivative") {
  hd::Recording recording({{"u"}});
  const Symbol u = recording.entries()[0];
  std::vector<Symbol> outputs;
  for (const Symbol& f : {sqrt(max(u, 0)), select(u > 0, log(u) / u, 3 * u), pow(abs(u), 2.5), min(u, HUGE_VAL)}) {
    outputs.insert(outputs.end(), {f, hd::gradient(f, recording.entries())[0]});
  }
  const hd::Program program = recording.finish(outputs);
  CHECK(outputs_at(program, {0}) == Vector{0, 0, 0, 3, 0, 0, 0, 1});
  CHECK(outputs_at<hd::Packet<double>>(program, {-1}) == Vector{0, 0, -3, 3, 1, -2.5, -1, 1});
}

TEST_CASE("a power may have a negative base if it is whole") {
  hd::Recording recording({{"a"}, {"b"}});
  const Symbol a = recording.entries()[0];
  const hd::Program program = recording.finish({pow(a, 3), pow(a, -2), pow(a, recording.entries()[1]), pow(a, 101)});
  CHECK(outputs_at<hd::Packet<double>>(program, {-2, 5}) == Vector{-8, 0.25, -32, -0x1p101});
  CHECK(std::isnan(outputs_at(program, {-2, 0.3})[2]));
}

TEST_CASE("a dense matrix is one instruction, however it was written") {
  constexpr int n = 23;
  const auto entry = [](int i, int j) { return std::sin(1 + i + 7.0 * j); };
  hd::Recording recording({{"x", n}});
  std::vector<Symbol> rows(n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) rows[i] += entry(i, j) * recording.entries()[j];
  }
  const hd::Program program = recording.finish(rows);
  CHECK(program.nodes.size() == n);
  const hd::Bytecode code = lower(program);
  CHECK(code.repeat.word == n + (3 + 2 * n) + 1);

  Vector x(n);
  for (int j = 0; j < n; ++j) x[j] = std::cos(j);
  const Vector image = outputs_at<hd::Packet<double>>(program, x);
  for (int i = 0; i < n; ++i) {
    double wanted = 0;
    for (int j = 0; j < n; ++j) wanted += entry(i, j) * x[j];
    CHECK(std::abs(image[i] - wanted) < 1e-13);
  }
}

TEST_CASE("what is written twice is computed once, what is unused not at all, and rows are used again") {
  hd::Recording recording({{"x", 50}});
  const heap::Symbols x = recording.input(0);
  static_cast<void>(tanh(x[3]));
  CHECK(recording.finish({exp(max(x)) * exp(max(x))}).nodes.size() == 3);
  Symbol nested = x[0];
  for (int k = 0; k < 1000; ++k) nested = sin(nested) * x[k % 50];
  CHECK(lower(recording.finish({nested})).rows == 52);

  Symbol doubled = x[0] + x[1];
  for (int k = 0; k < 200; ++k) doubled = -(doubled + doubled);
  CHECK(recording.finish({doubled}).terms.size() < 1000);
}

TEST_CASE("simplifying keeps the digits of a small difference, and the exactness of a quotient") {
  hd::Recording recording({{"x"}});
  const Symbol x = recording.entries()[0];
  const hd::Program program = recording.finish({0.1 * (x - 49), x / 49 >= 1});
  CHECK(outputs_at(program, {49}) == Vector{0, 1});
  CHECK(outputs_at(program, {49 + 0x1p-40})[0] == 0.1 * 0x1p-40);
}

TEST_CASE("the repeated part of bytecode finds what the first part left") {
  hd::Recording recording({{"x"}, {"v"}});
  const Symbol x = recording.entries()[0];
  const Symbol v = recording.entries()[1];
  const hd::Bytecode code = lower(recording.finish({sin(exp(x) * v) * cos(v) + tanh(sin(x)), exp(x) * x}), 1);
  const auto interpreter = hd::host_interpreter<hd::Lane<double>>(code);
  interpreter.rows.set(0, 0.3);
  interpreter.run();
  for (const double given : {0.5, -2.0}) {
    interpreter.rows.set(1, given);
    interpreter.repeat();
    CHECK(std::abs(interpreter.output(0)[0] - std::sin(std::exp(0.3) * given) * std::cos(given) -
                   std::tanh(std::sin(0.3))) < 1e-15);
    CHECK(interpreter.output(1)[0] == std::exp(0.3) * 0.3);
  }
}

TEST_CASE("a stored program that is cut, or names what does not come before, is refused") {
  hd::Recording recording({{"x", 2}});
  const Vector flat = flattened(recording.finish({exp(recording.input(0)[0] + recording.input(0)[1])}));
  REQUIRE(flat == Vector{2, 1, 0, 2, 0, 1, 1, 1, 12, 0, 1, 2, 1, 3});
  for (std::size_t size = 0; size < flat.size(); ++size) {
    CHECK_THROWS_AS(hd::unflattened(std::span(flat).first(size), {{"x", 2}}, 1), heap::InputError);
  }
  for (const int place : {0, 1, 3, 4, 6, 8, 10, 11, 13}) {
    for (const double wrong : {-1.0, 0.5, 19.0, 1e300}) {
      Vector damaged = flat;
      damaged[place] = wrong;
      CHECK_THROWS_AS(hd::unflattened(damaged, {{"x", 2}}, 1), heap::InputError);
    }
  }
}

}  // namespace programs_test
