// Does training pay? Solves 64 random members of a family with a model, and with the Gram solver at cheap settings.
// Errors are against the Gram solver's standard accuracy, at 128 points of the region.
#include <heap/heap.hpp>
#include <heap/io/model_file.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/learn/train_impl.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

constexpr int member_count = 64;

void compare(const heap::Problem& centre, const heap::Family& family, const heap::Model& model) {
  heap::detail::Random random{1};
  std::vector<heap::Problem> members;
  for (int m = 0; m < member_count; ++m) {
    std::vector<double> parameters;
    for (const heap::Range& range : family.ranges()) parameters.push_back(random.uniform(range.lower, range.upper));
    members.push_back(family(parameters));
  }
  std::vector<double> points(std::size_t{128} * centre.dim());
  for (double& coordinate : points) coordinate = random.uniform(centre.region(0).lower, centre.region(0).upper);

  const auto one_by_one = [&](heap::SolveOptions options) {
    options.ansatz.use_formula = false;  // one pass with a fitted network, as the model makes
    options.seconds = 1e-9;
    std::vector<heap::Solution> solutions;
    for (const auto& member : members) solutions.push_back(heap::solve(member, options));
    return solutions;
  };
  std::vector<heap::Tensor<double>> references;
  const auto row = [&](const char* name, const auto& solve_all) {
    const double start = heap::detail::wall_seconds();
    const std::vector<heap::Solution> solutions = solve_all();
    const double seconds = heap::detail::wall_seconds() - start;
    double worst = 0;
    for (std::size_t m = 0; m < solutions.size(); ++m) {
      const heap::Tensor<double> values({128}, solutions[m].values(points));
      if (references.size() == m) references.push_back(values);
      worst = std::max(worst, norm(values - references[m]) / norm(references[m]));
    }
    std::printf("%-36s %9.1f ms  worst error %.1e\n", name, 1e3 * seconds, worst);
  };
  row("Gram, standard", [&] { return one_by_one({}); });
  row("Gram, draft", [&] { return one_by_one({.accuracy = heap::Accuracy::draft}); });
  row("Gram, draft, 64 points, 16 by 16", [&] {
    return one_by_one({.accuracy = heap::Accuracy::draft, .points = 64, .ansatz = {.widths = {16, 16}}});
  });
  row("model", [&] { return heap::solve(members, model); });
  row("model, 8 time steps", [&] { return heap::solve(members, model, {.time_steps = 8}); });
}

}  // namespace

int main(int argc, char** argv) try {
  heap::detail::require(argc == 3, "usage: heap_bench_batch FAMILY.json MODEL.safetensors");
  const heap::ProblemFile file = heap::read_problem(argv[1]);
  const heap::Model model = heap::load_model(argv[2]);
  compare(file.problem(), file.family(), model);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
