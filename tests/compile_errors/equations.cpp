// Must not compile: the test `compile_errors` looks for each equation's message.
#include <heap/pde/problem.hpp>

struct Diffuses {
  static heap::Diffusion diffusion() { return heap::isotropic(1); }
};
struct Changes {
  auto rhs(const auto& at) const { return at.diffusion; }
};
struct Sized {
  int dim;
};
struct Whole : Sized, Diffuses, Changes {};

struct NoDim : Diffuses, Changes {};
struct NoRhs : Sized, Diffuses {};
struct NoDiffusion : Sized, Changes {};
struct MutableDrift : Whole {
  auto drift(const auto& at, int i) { return -at.x(i); }
};
struct PeriodAsData : Whole {
  double period;
};
struct MutableLocalDiffusion : Whole {
  using Whole::diffusion;
  auto diffusion(const auto& at, int i) { return at.x(i); }
};

struct MutableDiffusion : Sized, Changes {
  heap::Diffusion diffusion() { return heap::isotropic(dim); }
  auto diffusion(const auto& at, int i) const { return at.x(i); }
};
template <class... Equations>
int total_dim() {
  return (heap::RecordedEquation(Equations{}).dim() + ...);
}

#if defined(HEAP_EXPECT_ERRORS)
const auto total =
    total_dim<NoDim, NoRhs, NoDiffusion, MutableDrift, PeriodAsData, MutableLocalDiffusion, MutableDiffusion>;
#else
const auto total = total_dim<Whole>;
#endif
