#pragma once

#include <device/scenarios/learning.hpp>

#include <span>
#include <vector>

namespace heap::test {

/// Both kinds of face, a level that moves, and an integral.
inline Problem boxed_burgers(double shift) {
  const auto front = [=](Point x, double t) { return logistic(shift - t)(x); };
  return Problem{Burgers{3}, logistic(shift), {.horizon = 0.1}}
      .subject_to(dirichlet(front))
      .subject_to(neumann(0.08).on_face(1, Side::upper))
      .subject_to(conserved(integral()));
}

inline OwnAnsatz skewed_logistic() {
  const auto forward = [](const auto& theta, const auto& x) {
    const auto mean = (x[0] + x[1] + x[2]) / 3;
    return theta[0] / (1 + exp(-theta[1] - theta[2] * mean)) + theta[3] * sin(x[0]) * max(x[1], -0.5);
  };
  return {forward, {0.9, 0, 0.9, 0.01}};
}

template <Backend B>
void solve_in_box(Notebook& book) {
  const SolveOptions options{
      .accuracy = Accuracy::draft, .points = 64, .time_steps = 3, .ansatz = {.own = skewed_logistic()}};
  book.note("values", solve<B>(boxed_burgers(0.2), options).values(probe_points), 1e-4);
}

/// Twice, as a second run must not replay the first one's integrals.
template <Backend B>
void learned_solve_in_box(Notebook& book) {
  const SmallOperator<B> heap(book, true, boxed_burgers);
  detail::Rollout<B> rollout(heap.model, heap.network, std::span(heap.members).first(1), 3, false);
  for (const std::size_t member : {0, 1}) {
    const auto paths =
        rollout(std::span(heap.members).subspan(member, 1), std::span(heap.thetas).subspan(member, 1), 5);
    book.note("the last state", paths[0].states.back(), agreement<float>);
  }
}

}  // namespace heap::test
