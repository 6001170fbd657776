#include <emulation/emulation.hpp>
#include <heap/backend/cuda/cuda.hpp>
#include <heap/tensor/reduce.hpp>

#include <functional>
#include <future>
#include <numeric>
#include <thread>
#include <vector>

#include <support/catch.hpp>

// What only the emulation can see or stage: waits, graph launches and a machine that lacks something.

using namespace heap;
using emulation::counts;
using test::mentions;
using Array = Tensor<float, Cuda>;

TEST_CASE("what keeps the build from a card is named", "[contract]") {
  const auto [machine, reason] = GENERATE(table<emulation::Machine, const char*>(
      {{{.has_driver = false}, "driver is missing"},
       {{.has_code = false}, "no code for the Emulated card (sm_75); build with -DCMAKE_CUDA_ARCHITECTURES=75"},
       {{.has_pools = false}, "no memory pools"}}));
  std::string message;
  emulation::machine() = machine;
  CHECK(!Cuda::available());
  CHECK_THAT(Cuda::obstacle(), mentions(reason));
  std::thread([&] {
    try {
      const Array array(Shape{3});
    } catch (const RunError& error) {
      message = error.what();
    }
  }).join();
  emulation::machine() = {};
  CHECK(Cuda::available());
  CHECK(Cuda::obstacle().empty());
  CHECK_THAT(message, mentions(reason));
}

TEST_CASE("each thread has its own stream, and a tensor may outlive it", "[contract]") {
  Array made;
  cudaStream_t other = cudaStreamLegacy;
  std::thread([&] {
    made = Array({1}, {7});
    other = Cuda::stream();
  }).join();
  CHECK(other != Cuda::stream());
  CHECK(made.item() == 7);
  std::thread([&] { made = Array(); }).join();
}

TEST_CASE("too little memory is named, and the card stays usable", "[contract]") {
  CHECK_THROWS_WITH(Array(Shape{Index{1} << 30}), mentions("out of memory: 4096 MiB were asked for"));
  CHECK(Array({1}, {7}).item() == 7);
}

TEST_CASE("a refused call is reported with its place", "[contract]") {
  float host = 0;
  CHECK_THROWS_WITH(Cuda::download(&host, &host, 4), mentions("cudaMemcpyAsync") && mentions("cuda.hpp:"));
}

TEST_CASE("uploads never wait, and pages that were read are used again", "[contract]") {
  std::vector<float> values(detail::Staging::page_bytes / 16 * 5);  // rows straddle pages, and a round fills five
  Array rows(Shape{4, std::ssize(values)});
  for (int round = 0; round < 3; ++round) {
    const emulation::Counts before = counts();
    for (Index row = 0; row < 4; ++row) {
      std::iota(values.begin(), values.end(), static_cast<float>(row + round));
      rows[row].upload(values);
    }
    CHECK(counts().waits == before.waits);
    if (round == 2) CHECK(counts().pinned_allocations == before.pinned_allocations);
    for (Index row = 0; row < 4; ++row) {
      std::iota(values.begin(), values.end(), static_cast<float>(row + round));
      CHECK((rows[row].to_vector() == values));
    }
  }
}

TEST_CASE("a replayed step becomes one graph launch", "[contract]") {
  Array total(Shape{1});
  Cuda::Replay outer;
  Cuda::Replay inner;
  const auto step = [&] {
    total += 1;
    inner([&] { total += 10; });
  };
  outer(step);
  const emulation::Counts before = counts();
  for (int i = 0; i < 3; ++i) outer(step);
  CHECK(counts().graph_launches == before.graph_launches + 3);
  CHECK(counts().launches == before.launches);
  CHECK(counts().waits == before.waits);

  Cuda::Replay copy = outer;
  copy([&] { total += 100; });
  CHECK(total.item() == 144);
}

TEST_CASE("a graph is captured again when the workspace has moved", "[contract]") {
  Array terms(Shape{5000});  // long enough for partial sums in the workspace
  Array total(Shape{1});
  Cuda::Replay replay;
  const auto step = [&] {
    terms += 1;
    sum_into(total.view(), terms);
  };
  for (int i = 0; i < 2; ++i) replay(step);
  detail::CudaContext::current().workspace<char>(Index{64} << 20);
  const emulation::Counts before = counts();
  for (int i = 0; i < 3; ++i) replay(step);
  CHECK(counts().graph_launches == before.graph_launches + 2);
  CHECK(total.item() == 25'000);
}

TEST_CASE("a step runs launch by launch when another thread spoils its capture", "[contract]") {
  const bool launches_after = GENERATE(false, true);
  const int spoilt = GENERATE(1, 100);
  std::promise<void> ready;
  std::promise<void> leave;
  std::thread other([&] {
    detail::CudaContext::current().blas();  // destroyed with the thread
    ready.set_value();
    leave.get_future().wait();
  });
  ready.get_future().wait();

  Array total(Shape{1});
  Cuda::Replay replay;
  int captures = 0;
  const emulation::Counts before = counts();
  for (int i = 0; i < 10; ++i) {
    replay([&] {
      total += 1;
      if (emulation::capturing() && ++captures == 1) {
        leave.set_value();
        other.join();
      } else if (emulation::capturing() && captures <= spoilt) {
        emulation::spoil_captures();
      }
      if (launches_after) total += 10;
    });
  }
  CHECK(total.item() == (launches_after ? 110 : 10));
  CHECK(captures == (spoilt == 1 ? 2 : 3));
  CHECK(counts().graph_launches == before.graph_launches + (spoilt == 1 ? 8 : 0));
}

TEST_CASE("a replayed step may not allocate, copy or wait", "[contract]") {
  Array total(Shape{1});
  const auto twice = [](const std::function<void()>& step) {
    Cuda::Replay replay;
    replay(step);
    replay(step);
  };
  CHECK_THROWS_WITH(twice([] { const Array array(Shape{1}); }), mentions("must not allocate"));
  CHECK_THROWS_WITH(twice([&] { total.view().upload(std::vector{5.0F}); }), mentions("must not upload"));
  CHECK_THROWS_WITH(twice([&] { total.item(); }), mentions("must not download"));
  CHECK_THROWS_WITH(twice(Cuda::synchronize), mentions("must not wait"));
  twice([&] { total += 1; });
  CHECK(total.item() == 7);
}

TEST_CASE("a step that factorises is not captured", "[contract]") {
  Array matrix({1}, {256});
  Cuda::Replay replay;
  const emulation::Counts before = counts();
  for (int i = 0; i < 3; ++i) replay([&] { Cuda::cholesky(matrix.data(), 1, 1); });
  CHECK(counts().graph_launches == before.graph_launches);
  CHECK(counts().waits == before.waits);
  CHECK(matrix.item() == 2);
}
