#include <heap/backend/buffer.hpp>
#include <heap/backend/cpu/cpu.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heap::test {
namespace {

static_assert(Backend<Cpu>);

struct CountVisits {
  float* visits;
  detail::Coord strides;

  template <detail::LaneType V>
  void at(const detail::Coord& position) const {
    float* first = visits + position.dot(strides);
    (V::load(first) + 1).store(first);
  }
};

TEST_CASE("the CPU's loops visit every index once, on one thread or many") {
  const Index length = GENERATE(0, 1, 37, 20'011);
  std::vector<float> visits(6 * length);
  Cpu::for_each(6 * length, [&](Index i) { ++visits[i]; });
  Cpu::for_each_element<float>({{2, 1, 3, length}}, CountVisits{visits.data(), {{3 * length, 0, length, 1}}});
  CHECK(std::count(visits.begin(), visits.end(), 2) == 6 * length);
}

TEST_CASE("each packet of points has scratch rows of its own, which a second run reuses") {
  constexpr Index points = 64 * detail::point_group;
  constexpr Index rows = 20;
  std::vector<double> totals(3 * points);
  const auto run = [&] {
    Cpu::for_each_point<double>(3, points, rows, [&]<class V>(Index member, Index point, detail::Rows<V> scratch) {
      const detail::Rows<V> out{totals.data() + point, points};
      const V place = V::generate([&](int lane) { return member * points + point + lane; });
      for (Index row = 0; row < rows; ++row) scratch.set(row, place);
      for (Index row = 0; row < rows; ++row) out.add(member, scratch[row]);
    });
  };
  run();
  CHECK(allocations_in(run) == 0);
  for (Index i = 0; i < 3 * points; ++i) REQUIRE(totals[i] == static_cast<double>(2 * rows * i));
}

TEST_CASE("a pipeline's task sees the work of those that it awaits") {
  std::vector<Index> sums(500);
  detail::Pipeline::run(500, detail::parallel_work, [&](Index task, const detail::Pipeline& earlier) {
    earlier.await(task);
    sums[task] = task + (task > 0 ? sums[task - 1] : 0);
  });
  CHECK(sums.back() == 499 * 500 / 2);
}

TEST_CASE("shared tasks are each done once, and every worker takes part") {
  const Index workers = GENERATE(1, 2, 5);
  std::vector<std::vector<Index>> done(workers);
  detail::share_tasks(workers, 40, [&](Index worker, Index task) { done[worker].push_back(task); });
  std::vector<int> visits(40);
  for (const std::vector<Index>& tasks : done) {
    CHECK(!tasks.empty());
    for (const Index task : tasks) ++visits[task];
  }
  CHECK(visits == std::vector(40, 1));
}

TEST_CASE("a thread works alone for as long as any guard says so") {
  const Index threads = detail::available_threads();
  {
    const detail::WorkAlone idle(false);
    CHECK(detail::available_threads() == threads);
    const detail::WorkAlone outer(true);
    const detail::WorkAlone inner(false);
    CHECK(detail::available_threads() == 1);
  }
  CHECK(detail::available_threads() == threads);
}

TEST_CASE("a buffer is aligned, round-trips, and refuses too many values") {
  const std::vector<int> values = {1, 2, 3};
  detail::Buffer<int, Cpu> buffer(values);
  CHECK(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64 == 0);
  CHECK(buffer.download() == values);
  CHECK_THROWS_WITH(buffer.upload(std::vector<int>(4)), mentions("do not fit"));
  CHECK(allocations_in([] { const detail::Buffer<int, Cpu> other(5); }) == 1);
}

}  // namespace
}  // namespace heap::test

TEST_CASE("an exception in a parallel loop reaches the caller") {
  const auto fail_last = [](heap::Index i) { heap::detail::require(i < 99'999, "the last one"); };
  CHECK_THROWS_AS(heap::Cpu::for_each(100'000, fail_last), heap::InputError);
}
