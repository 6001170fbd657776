#include <heap/pde/sampling/lattice.hpp>
#include <heap/pde/sampling/sobol.hpp>

#include <set>

#include <support/catch.hpp>

TEST_CASE("scrambled Sobol points put one point in each stratum of each axis, and of the first two together") {
  using namespace heap::detail;
  constexpr int dim = 60;
  constexpr int count = 256;
  const std::vector<std::uint32_t> directions = sobol_directions(dim);
  Random random{GENERATE(1U, 2U)};
  std::vector<std::vector<double>> axes(dim);
  for (std::size_t axis = 0; axis < dim; ++axis) {
    const auto seed = static_cast<std::uint32_t>(random.next_key());
    std::set<int> strata;
    for (int k = 0; k < count; ++k) {
      axes[axis].push_back(sobol_uniform<Lane<double>>(&directions[axis * sobol_bits], count + k, &seed)[0]);
      strata.insert(static_cast<int>(axes[axis].back() * count));
    }
    CHECK(strata.size() == count);
  }
  for (int across = 1; across <= count; across *= 2) {
    const int up = count / across;
    std::set<std::pair<int, int>> boxes;
    for (int k = 0; k < count; ++k) boxes.emplace(axes[0][k] * across, axes[1][k] * up);
    CHECK(boxes.size() == count);
  }
}

TEST_CASE("the kernels' normal quantile agrees with Newton's method, far into both tails") {
  using namespace heap::detail;
  for (const double tail : {0x1p-33, 1e-5, 0.0242, 0.0243, 0.2, 0.499}) {
    for (const double share : {tail, 1 - tail})
      CHECK(std::abs(normal_from_uniform(Lane<double>(share))[0] / normal_quantile(share) - 1) < 1.2e-9);
  }
}
