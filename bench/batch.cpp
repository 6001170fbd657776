// Does training pay? Solves 64 random members of a family with a model, and without one at ever cheaper settings, with
// a member on each thread. Errors are against one pass of the solver at `standard`, at 128 points of the region.
#include <heap/backend/cpu/threads.hpp>
#include <heap/heap.hpp>
#include <heap/io/model_file.hpp>
#include <heap/io/problem_file.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <vector>

namespace {

constexpr int member_count = 64;
constexpr int point_count = 128;
constexpr double wanted_error = 5e-3;

class Comparison {
 public:
  explicit Comparison(const heap::Family& family) {
    heap::detail::Random random{1};
    for (int m = 0; m < member_count; ++m) {
      std::vector<double> parameters;
      for (const heap::Range& range : family.ranges()) parameters.push_back(random.uniform(range.lower, range.upper));
      const heap::Problem& member = members_.emplace_back(family(parameters));
      std::vector<double>& own = points_.emplace_back();
      for (int k = 0; k < point_count * member.dim(); ++k)
        own.push_back(random.uniform(member.region(k % member.dim()).lower, member.region(k % member.dim()).upper));
    }
  }

  struct Result {
    double seconds;
    double worst;
  };

  Result untrained(const std::string& name, heap::SolveOptions options) {
    options.seconds = 1e-9;  // one pass, and no estimate of its error
    return row(name, [&] {
      std::vector<std::optional<heap::Solution>> solutions(member_count);
      heap::detail::share_tasks(heap::detail::available_threads(), member_count, [&](heap::Index, heap::Index m) {
        try {
          solutions[m] = heap::solve(members_[m], options);
        } catch (const heap::RunError&) {
          solutions[m].reset();
        }
      });
      return solutions;
    });
  }

  Result trained(const heap::Model& model) {
    return row("model", [&] {
      const std::vector<heap::Solution> solutions = heap::solve(members_, model, {.falls_back = false});
      return std::vector<std::optional<heap::Solution>>(solutions.begin(), solutions.end());
    });
  }

 private:
  /// The first row is the reference. The time is the best of as many turns as start within two seconds, and five at
  /// most.
  Result row(const std::string& name, const std::function<std::vector<std::optional<heap::Solution>>()>& solve_all) {
    std::vector<std::optional<heap::Solution>> solutions;
    Result result{HUGE_VAL, 0};
    for (int turn = 0; turn < 5 && (turn == 0 || turn * result.seconds < 2); ++turn) {
      solutions.clear();
      const auto start = std::chrono::steady_clock::now();
      solutions = solve_all();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      result.seconds = std::min(result.seconds, taken.count());
    }
    for (std::size_t m = 0; m < solutions.size(); ++m) {
      heap::Tensor<double> values(heap::Shape{point_count});
      if (solutions[m]) values.view().upload(solutions[m]->values(points_[m]));
      if (references_.size() == m) references_.push_back(values);
      result.worst = std::max(result.worst, norm(values - references_[m]) / norm(references_[m]));
    }
    std::printf("%-36s %9.1f ms  worst error %.1e\n", name.c_str(), 1e3 * result.seconds, result.worst);
    return result;
  }

  std::vector<heap::Problem> members_;
  std::vector<std::vector<double>> points_;
  std::vector<heap::Tensor<double>> references_;
};

}  // namespace

int main(int argc, char** argv) try {
  heap::detail::require(argc == 3, "usage: heap_bench_batch FAMILY.json MODEL.safetensors");
  const heap::Model model = heap::load_model(argv[2]);
  Comparison comparison(heap::read_problem(argv[1]).family());
  comparison.untrained("standard", {});
  const Comparison::Result ours = comparison.trained(model);
  double cheapest = HUGE_VAL;
  for (const int points : {32, 64, 128, 256}) {
    for (const std::vector<int>& widths : {std::vector<int>{}, {4}}) {
      const Comparison::Result theirs =
          comparison.untrained("draft, " + std::to_string(points) + " points" + (widths.empty() ? "" : ", 4 units"),
                               {.accuracy = heap::Accuracy::draft, .points = points, .ansatz = {.widths = widths}});
      if (theirs.worst <= std::max(ours.worst, wanted_error)) cheapest = std::min(cheapest, theirs.seconds);
    }
    if (cheapest < HUGE_VAL) break;
  }
  std::printf("the model is %.1f times faster than the cheapest of these that is as accurate, or within %.0e\n",
              cheapest / ours.seconds, wanted_error);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
