#include <device/scenario.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include <support/catch.hpp>

using namespace heap::test;

namespace {

/// Ends the program with the status that CTest reports as skipped. Catch2 2 has no way to skip a case.
void require_card() {
  if (card_present()) return;
  std::puts("skipped: there is no CUDA card");
  std::fflush(stdout);
  std::_Exit(77);
}

/// NaN and infinity only agree with themselves.
double disagreement(const std::vector<double>& found, const std::vector<double>& expected) {
  double difference = 0;
  double size = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::isfinite(expected[i])) size = std::max(size, std::abs(expected[i]));
    if (found[i] == expected[i] || (std::isnan(found[i]) && std::isnan(expected[i]))) continue;
    if (!std::isfinite(found[i] - expected[i])) return std::numeric_limits<double>::infinity();
    difference = std::max(difference, std::abs(found[i] - expected[i]));
  }
  return difference / size;
}

std::vector<Note> notes_of(const Scenarios& scenarios, const std::string& name) {
  require_card();
  Notebook book{card_facts()};
  scenarios.at(name)(book);
  return book.notes;
}

void compare(const std::string& name) {
  const std::vector<Note> found = notes_of(card_scenarios(), name);
  const std::vector<Note> expected = notes_of(cpu_scenarios(), name);
  REQUIRE(!expected.empty());
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto& [label, values, tolerance] = expected[i];
    INFO(label);
    REQUIRE(found[i].values.size() == values.size());
    CHECK(disagreement(found[i].values, values) <= tolerance);
    CHECK(std::any_of(values.begin(), values.end(), [](double x) { return std::isnan(x); }) ==
          label.starts_with("NaN"));
  }
}

void compare_current() { compare(Catch::getResultCapture().getCurrentTestName()); }

const bool registered = [] {
  static const Scenarios scenarios = cpu_scenarios();
  for (const auto& entry : scenarios) {
    const bool is_kernel = entry.first.starts_with("kernels: ");
    REGISTER_TEST_CASE(compare_current, entry.first, is_kernel ? "[kernels]" : "[pipeline]");
  }
  return true;
}();

}  // namespace

TEST_CASE("the card gives the same bits on every run", "[kernels]") {
  for (const char* name : {"kernels: reductions in float", "kernels: factored products in float"}) {
    const std::vector<Note> first = notes_of(card_scenarios(), name);
    const std::vector<Note> second = notes_of(card_scenarios(), name);
    for (std::size_t i = 0; i < first.size(); ++i) CHECK(disagreement(first[i].values, second[i].values) == 0);
  }
}

TEST_CASE("TF32 takes effect when it is asked for", "[kernels]") {
  const std::string name = "kernels: tensor cores";
  CHECK(disagreement(notes_of(card_scenarios(), name)[0].values, notes_of(cpu_scenarios(), name)[0].values) > 1e-5);
}
