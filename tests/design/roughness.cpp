#include <heap/design/roughness.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/problem.hpp>

#include <support/catch.hpp>

TEST_CASE("Dirichlet values that start smoothly are rough if they jump later, in time or at a corner") {
  const auto box = [](int dim) { return heap::Problem{heap::Heat{dim}, "0", {.horizon = 1, .region = {0, 1}}}; };
  const auto is_rough = [](const heap::Problem& problem) {
    return heap::detail::is_rough_between_faces(heap::detail::setting_of(problem));
  };
  const auto heated = [&](int dim, const char* level) {
    const heap::Constraint last_face = heap::dirichlet(level).on_face(dim - 1, heap::Side::upper);
    return box(dim).subject_to(last_face).subject_to(heap::dirichlet(0));
  };
  CHECK(is_rough(heated(2, "t")));
  CHECK(is_rough(heated(6, "t")));
  CHECK(is_rough(heated(1, "1 if t > 0.3 else 0")));
  CHECK(is_rough(box(3).subject_to(heap::dirichlet("t if x[1] == 0 else 0"))));

  CHECK_FALSE(is_rough(heated(1, "t")));  // a rod has no corner
  CHECK_FALSE(is_rough(heated(2, "t * sin(pi * x[0])")));
  CHECK_FALSE(is_rough(box(3).subject_to(heap::dirichlet("t * dot(x, x)"))));
}
