#include <heap/heap.hpp>

#include <cstdlib>

#include <fuzz/readers.hpp>
#include <support/catch.hpp>
#include <support/sample_solutions.hpp>

namespace {

/// Valid inputs for each reader, the first byte naming it.
std::vector<std::string> valid_inputs() {
  using namespace heap;
  using namespace heap::test;
  const ScratchFolder folder;
  const auto saved = [&] { return detail::read_text(folder / "file", 1); };
  const auto input = [](Reader reader, const std::string& bytes) { return static_cast<char>(reader) + bytes; };
  std::vector<std::string> inputs{input(points_reader, "\xEF\xBB\xBF# prices\r\nx;y\r\n1,5;\"-2e1\"\r\n\r\n+3;4;\r\n"),
                                  input(points_reader, "0.5, 1\n2,3\n")};

  const auto here = std::filesystem::path(__FILE__).parent_path();
  std::vector<std::filesystem::path> examples(std::filesystem::directory_iterator(here / "../../examples/problems"),
                                              {});
  std::ranges::sort(examples);
  for (const auto& path : examples) {
    inputs.push_back(
        input(path.stem().string().ends_with("_qp") ? qp_reader : problem_reader, detail::read_text(path, 1)));
  }

  for (const detail::Ansatz& ansatz : ansatze_of_every_kind()) {
    save_solution(random_solution(ansatz), folder / "file");
    inputs.push_back(input(solution_reader, without_header_length(saved())));
  }
  inputs.push_back(input(raw_reader, saved()));
  const FormulaEquation formulas{.dim = 2, .sigma = "1 + x[i]**2", .drift = "-x[i]", .rhs = "diffusion + drift"};
  const Problem stated =
      Problem{formulas, "min(x)", {1e-3}}.subject_to(at_most("2 + t").on(0, {0, 1})).subject_to(neumann(0));
  save_solution(solve(stated, {.points = 32, .time_steps = 1, .ansatz = {.widths = {2}, .use_symmetry = false}}),
                folder / "file");
  inputs.push_back(input(solution_reader, without_header_length(saved())));
  std::filesystem::remove(folder / "file");

  inputs.push_back(input(formula_reader, "sum(erf(v[i] * x[(i + 1) % d])**2 for i in range(1, 3) if i != 7) / -r"));
  inputs.push_back(
      input(formula_reader, "max(dot(A[1], x), 0.5e1, min(y[:1])) if 0 < x[0] <= 2 or not k else prod([1, 2])"));

  inputs.push_back(
      input(model_reader, without_header_length(detail::read_text(here / "stored/model_v1.safetensors", 1))));
  int asked = 0;
  const Model checkpoint =
      train(Family({},
                   [](Parameters) {
                     return Problem{Heat{2}, sine_product(1), {0.02}};
                   }),
            {.steps = 4, .form = {.points = 32, .width = 4, .blocks = 1, .time_steps = 2}, .batch = 1, .stop = [&] {
               return ++asked > 1;
             }});
  REQUIRE(checkpoint.is_checkpoint());
  save_model(checkpoint, folder / "file");
  inputs.push_back(input(model_reader, without_header_length(saved())));
  return inputs;
}

/// Most changes go to the text at the front, and to its numbers, where sizes are stated.
std::string mutated(std::string input, heap::detail::Random& random) {
  const std::vector<std::string> words{"0",      "1",    "7",  "-1", "4097", "2147483647", "1e308",
                                       "1e-320", "null", "[]", "{}", "\"",   ","};
  const auto below = [&](std::size_t count) { return static_cast<std::size_t>(random.next_key() % count); };
  const std::size_t text = std::min(input.find('\0', 16), input.size());
  const std::size_t place = 1 + below((below(4) == 0 ? input.size() : text) - 1);
  const std::size_t digit = std::min(input.find_first_of("0123456789", place), input.size() - 1);
  switch (below(8)) {
    case 0:
      return input.substr(0, place);
    case 1:
      return input.erase(place, 1 + below(16));
    case 2:
      return input.insert(place, input.substr(below(input.size()), 1 + below(16)));
    case 3:
      return input.replace(place, 1, 1, static_cast<char>(below(256)));
    default:
      return input.replace(digit, input.find_first_not_of("0123456789.", digit) - digit, words[below(words.size())]);
  }
}

}  // namespace

TEST_CASE("readers survive changes to valid files") {
  const std::vector<std::string> inputs = valid_inputs();
  const char* corpus = std::getenv("HEAP_FUZZ_CORPUS");  // NOLINT(concurrency-mt-unsafe)
  heap::detail::Random random{6};
  int taken = 0;
  int refused = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    CAPTURE(i);
    REQUIRE(heap::test::read_any(inputs[i]));
    if (corpus != nullptr) heap::detail::write_text(std::filesystem::path(corpus) / std::to_string(i), inputs[i]);
    for (int round = 0; round < 60; ++round) {
      CAPTURE(round);
      REQUIRE_NOTHROW(++(heap::test::read_any(mutated(inputs[i], random)) ? taken : refused));
    }
  }
  // The changes must reach past the first check, and must not all be harmless.
  CHECK(taken > refused / 20);
  CHECK(refused > taken);
}
