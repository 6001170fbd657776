// A claim on the cheapest of five assets, from an issuer who may default: priced freely, and under the two floors on
// its time value, T1 (du/dt >= r u) and T2 (du/dt >= r u - 10 Δu).
#include <heap/heap.hpp>

#include <cstdio>
#include <vector>

int main() {
  const heap::BlackScholes market{.dim = 5, .rate = 0.1, .default_risk = true};
  const heap::Problem problem{market, heap::min_asset(), {.horizon = 1, .region = {90, 110}}};
  const heap::Constraint t1 = heap::theta_floor(market.rate);
  const heap::Constraint t2 = heap::theta_floor(market.rate, 10);

  const std::vector<double> spot(market.dim, 100);
  const auto print = [&](const char* name, const heap::Solution& solution) {
    std::printf("%-6s %9.3f %9.4f %14.1e %14.1e\n", name, solution.value(spot), solution.gradient(spot)[0],
                solution.violation(t1).rms, solution.violation(t2).rms);
  };
  std::puts("           price     delta   T1 violation   T2 violation");
  print("free", heap::solve(problem));
  print("T1", heap::solve(problem.subject_to(t1)));
  print("T2", heap::solve(problem.subject_to(t2)));
  std::puts("T2 diffuses backwards where it binds, so its price and delta do not converge: judge it by its violation.");
}
