#include <heap/core/random.hpp>
#include <support/catch.hpp>

#include <cmath>
#include <cstdint>
#include <set>

namespace heap::test {
namespace {

TEST_CASE("Threefry gives the known answers of Random123") {
  const auto answers = [](detail::RandomWords words, std::uint32_t first, std::uint32_t second) {
    return words.first == first && words.second == second;
  };
  CHECK(answers(detail::threefry(0, 0, 0), 0x6b200159, 0x99ba4efe));
  CHECK(answers(detail::threefry(~std::uint64_t{0}, ~0U, ~0U), 0x1cb996fc, 0xbb002be7));
  CHECK(answers(detail::threefry(0x0370734413198a2e, 0x243f6a88, 0x85a308d3), 0xc4923a9c, 0x483df7a0));
}

TEST_CASE("draws have the moments of independent uniform and normal numbers") {
  using V = detail::Packet<double>;
  constexpr Index count = 1 << 17;
  // Each statistic has mean 0 and is scaled to variance 1.
  const auto check_statistic = [](const auto& statistic) {
    V total = 0;
    for (Index i = 0; i < count; i += V::size) total += statistic(detail::draw<V>(3, i, 0), i);
    CHECK(std::abs(detail::sum_lanes(total)) < 4 * std::sqrt(count));
  };
  using Draw = detail::Draw<V>;
  check_statistic([](const Draw& d, Index) { return (d.uniform - 0.5) * std::sqrt(12); });
  check_statistic([](const Draw& d, Index) { return (square(d.uniform - 0.5) - 1.0 / 12) * std::sqrt(180); });
  check_statistic([](const Draw& d, Index) { return d.normal; });
  check_statistic([](const Draw& d, Index) { return (square(d.normal) - 1) / std::sqrt(2); });
  check_statistic([](const Draw& d, Index) { return (square(square(d.normal)) - 3) / std::sqrt(96); });
  check_statistic([](const Draw& d, Index) { return d.normal * (d.uniform - 0.5) * std::sqrt(12); });
  check_statistic([](const Draw& d, Index i) { return d.normal * detail::draw<V>(3, i + 1, 0).normal; });
  check_statistic([](const Draw& d, Index i) { return d.normal * detail::draw<V>(3, i, 1).normal; });
  check_statistic([](const Draw& d, Index i) { return d.normal * detail::draw<V>(4, i, 0).normal; });
}

TEST_CASE("a draw depends on neither the precision nor the number of lanes") {
  using V = detail::Packet<float>;
  const auto wide = detail::draw<V>(9, 100, 2);
  for (int lane = 0; lane < V::size; ++lane) {
    const auto one = detail::draw<detail::Lane<double>>(9, 100 + lane, 2);
    CHECK(wide.uniform[lane] == one.uniform[0]);
    CHECK(std::abs(wide.normal[lane] - one.normal[0]) < 1e-5);
  }
}

TEST_CASE("a block of streams holds the words of its counters") {
  const detail::RandomBlock<32, 3> block(7, 1000, 5);
  for (std::uint32_t i = 0; i < 96; ++i) {
    const detail::RandomWords words = detail::threefry(7, 1000 + i % 32, 5 + i / 32);
    CHECK(block.first[i / 32][i % 32] == words.first);
    CHECK(block.second[i / 32][i % 32] == words.second);
  }
}

TEST_CASE("a host sequence stays in range and resumes from its position") {
  detail::Random random{.key = 5};
  std::set<Index> seen;
  for (int i = 0; i < 200; ++i) {
    seen.insert(random.below(4));
    REQUIRE(std::abs(random.uniform(2, 4) - 3) < 1);
  }
  CHECK(seen == std::set<Index>{0, 1, 2, 3});
  detail::Random resumed{.key = 5, .position = random.position};
  CHECK(resumed.normal() == random.normal());

  using V = detail::Packet<double>;
  const V together = resumed.normals<V>();
  for (int lane = 0; lane < V::size; ++lane) CHECK(std::abs(together[lane] - random.normal()) < 1e-13);
  CHECK(resumed.position == random.position);
}

}  // namespace
}  // namespace heap::test
