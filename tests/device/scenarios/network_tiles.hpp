#pragma once

#include <device/scenario.hpp>
#include <heap/evolve/assembly/assembler.hpp>
#include <heap/pde/equation/lambda_equation.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/initial.hpp>

#include <vector>

namespace heap::test {

template <Real T, Backend B>
void assemble_in_tiles(Notebook& book, const Problem& problem, const std::vector<int>& widths, Index points) {
  const detail::Ansatz ansatz{problem.dim(), detail::setting_of(problem).logarithmic,
                              detail::NetworkForm{widths, detail::ScaledMap{0.2, 0.1}}};
  const std::vector<Problem> members(2, problem);
  detail::Assembler<T, B> assembler(ansatz, members, {.points = points});
  assembler.draw(7, std::vector{0.1, 0.6});
  const auto theta = book.draw<T, B>({2, ansatz.parameters()}, 0.4);
  const detail::SampledQp<T, B>& qp = assembler.assemble(theta, 0.05);
  book.note(ansatz.describe() + ": factors", qp.jacobian.factors());
  book.note(ansatz.describe() + ": target", qp.target);
  if (qp.constraints() > 0) book.note(ansatz.describe() + ": bounds", qp.bounds);
}

/// With several chunks of features and several tiles, and directions that are few, many, or too few to span the units.
/// Where the equation is its diffusion alone, no larger term hides an error in that.
template <Real T, Backend B>
void network_tiles(Notebook& book) {
  const auto run = [&](const Problem& problem, const std::vector<int>& widths, Index points) {
    assemble_in_tiles<T, B>(book, problem, widths, points);
  };
  const auto diffusing = [](int dim, const Diffusion& sigma) {
    return Problem{equation(dim, sigma, [](const auto& at) { return at.diffusion; }), logistic(0), {.horizon = 0.1}};
  };
  const BlackScholes market{.dim = 43, .correlation = 0.3};
  run(Problem{market, logistic(0), {.horizon = 1, .region = {0.9, 1.1}}}, {22, 13}, 150);
  run(Problem{Burgers{5}, logistic(0), {.horizon = 0.02}}.subject_to(rate_at_most(-0.05)).subject_to(at_least(0.1)),
      {40, 40}, 20);
  run(diffusing(30, isotropic(0.5)), {40, 7}, 20);
  run(diffusing(100, isotropic(0.5)), {40, 40}, 20);
  run(diffusing(3, diffusion_matrix({{1, 0.5}, {0, -0.7}, {0.3, 0.2}})), {5, 40}, 20);
}

}  // namespace heap::test
