// Trains HEAP for a family of capped reaction-diffusion problems in 20 dimensions, then solves one that it has not
// seen.
#include <heap/heap.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr int dim = 20;
constexpr double cap = 0.1;
constexpr double horizon = 1;

auto problem_for(double kappa, double amplitude) {
  return heap::Problem{heap::ReactionDiffusion{dim, kappa}, heap::sine_wave(1 + kappa, amplitude), {.horizon = horizon}}
      .subject_to(heap::rate_at_most(cap));
}

/// The solution depends on x only through s = Σx / √d, with period 2π, so finite differences in s give the truth.
heap::Function reference_for(double kappa, double amplitude) {
  constexpr int cells = 256;
  constexpr int steps = 4000;
  constexpr double width = 2 * std::numbers::pi / cells;
  std::vector<double> u(cells);
  for (int i = 0; i < cells; ++i) u[i] = 1 + kappa + amplitude * std::sin(i * width);
  for (int step = 0; step < steps; ++step) {
    const std::vector<double> old = u;
    for (int i = 0; i < cells; ++i) {
      const double wave = 1 + kappa + std::sin(i * width) * std::exp(-0.5 * horizon * step / steps);
      const double bend = (old[(i + 1) % cells] - 2 * old[i] + old[(i + cells - 1) % cells]) / (width * width);
      u[i] += horizon / steps * std::min(bend / 2 + std::min(1.0, heap::square(old[i] - wave)), cap);
    }
  }
  return [u](heap::Point x) {
    const double place = std::accumulate(x.begin(), x.end(), 0.0) / std::sqrt(dim) / width + cells;
    const int cell = static_cast<int>(place);
    return std::lerp(u[cell % cells], u[(cell + 1) % cells], place - cell);
  };
}

double relative_error(const heap::Function& answer, const heap::Function& truth) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> region(-1, 1);
  std::vector<double> x(dim);
  double miss = 0;
  double size = 0;
  for (int point = 0; point < 1000; ++point) {
    for (double& coordinate : x) coordinate = region(engine);
    miss += heap::square(answer(x) - truth(x));
    size += heap::square(truth(x));
  }
  return std::sqrt(miss / size);
}

}  // namespace

int main() {
  std::printf("Reaction-diffusion in %d dimensions with du/dt <= %g: training HEAP for 20 seconds\n", dim, cap);
  const heap::Family family({{"kappa", 0.5, 1.5}, {"amplitude", 0.5, 1.5}},
                            [](heap::Parameters p) { return problem_for(p[0], p[1]); });
  const heap::Model model = heap::train(family, {.minutes = 1.0 / 3, .progress = [](const heap::TrainProgress& at) {
                                                   std::printf("  %5.1f s  loss %.2e\n", at.seconds, at.best);
                                                   std::fflush(stdout);
                                                 }});

  const auto problem = problem_for(0.6, 1.2);
  const heap::Function truth = reference_for(0.6, 1.2);
  const auto error_of = [&](const heap::Solution& solution) {
    return relative_error([&](heap::Point x) { return solution.value(x); }, truth);
  };
  std::puts("Relative L2 error at kappa = 0.6, amplitude = 1.2, against finite differences:");
  std::printf("  Gram solver, no training  %.1e\n", error_of(heap::solve(problem)));
  std::printf("  trained HEAP operator     %.1e   frozen (answering the initial condition)  %.1e\n",
              error_of(heap::solve(problem, model)), relative_error(problem.initial(), truth));
}
