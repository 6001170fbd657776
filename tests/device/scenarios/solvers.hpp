#pragma once

#include <device/scenario.hpp>
#include <heap/qp/apdhg/sampled.hpp>
#include <heap/qp/gram/gram.hpp>
#include <heap/qp/unroll/adjoint.hpp>
#include <heap/qp/unroll/plain.hpp>
#include <support/random_factors.hpp>

#include <cmath>
#include <vector>

namespace heap::test {

/// No rows; a cap; or three slabs under one pointwise and one general constraint.
template <Real T, Backend B>
detail::SampledQp<T, B> scenario_qp(int kind, Index batch, double box) {
  const std::vector<double> stencils[] = {{}, {-1}, {0.5, 0, 0, -1, 0.7, 0.4}};
  detail::SampledQp<T, B> qp = random_factored_qp<T, B>(batch, kind == 2 ? 3 : 1, stencils[kind], 1);
  qp.box = static_cast<T>(box);
  return qp;
}

/// The CPU's velocity comes from the plain twin, so the card's fused kernels are held to that.
template <Backend B>
void unroll(Notebook& book) {
  struct Case {
    int kind;
    Index batch;
    double box;
    detail::UnrollSettings settings;
  };
  const Index full = book.card.multiprocessors;
  for (const Case& test : {Case{1, 1, 0.12, {3, 20}}, Case{2, full, INFINITY, {3, 5}}, Case{0, 2, 0.12, {1, 1}},
                           Case{1, full, INFINITY, {4, 1, true}}, Case{2, 1, 0.12, {2, 2, true}}}) {
    const auto qp = scenario_qp<float, B>(test.kind, test.batch, test.box);
    detail::Unroll<float, B> fused(qp, test.settings);
    const auto controls = book.draw<float, B>({test.batch, fused.layout().start() + qp.parameters()}, 0.1);
    Tensor<float, B> velocity(Shape{test.batch, qp.parameters()});
    fused.run(qp, controls, velocity.view());
    if constexpr (std::same_as<B, Cpu>) {
      velocity =
          detail::PlainUnroll<float, B>(qp, fused.pulling(qp), fused.layout(), fused.norms(), controls).velocity();
    }
    const auto seed = book.draw<float, B>(velocity.shape());
    Tensor<float, B> gradient(controls.shape());
    detail::UnrollAdjoint<float, B>(qp, fused.layout()).run(fused, qp, controls, seed, gradient.view());

    const std::string label = detail::concat("K = ", test.settings.steps, ", E = ", test.settings.columns, ": ");
    book.note(label + "norms", fused.norms());
    book.note(label + "velocity", velocity);
    book.note(label + "gradient", gradient);
  }
}

template <Backend B>
void preconditioner(Notebook& book) {
  const auto qp = scenario_qp<float, B>(2, 2, INFINITY);
  detail::Preconditioner<float, B> kronecker(qp.jacobian, 0.01);
  kronecker.update(qp.jacobian, qp.count);
  book.note("J P", kronecker.product().factors());
}

template <Backend B>
void gram_solver(Notebook& book) {
  const auto solve = [&](const detail::SampledQp<double, B>& qp, const std::string& label) {
    detail::GramSolver<double, B> solver(qp, {.regularisation = 1e-4, .iterations = 5, .box_iterations = 5});
    Tensor<double, B> velocity(Shape{qp.parameters()});
    solver.solve(velocity.view());
    book.note(label + (solver.in_sample_space() ? " in sample space" : " in parameter space"), velocity, 1e-8);
  };
  for (int kind = 0; kind < 3; ++kind) {
    const auto tall = scenario_qp<double, B>(kind, 1, kind == 1 ? 0.1 : INFINITY);
    solve(tall, detail::concat("kind ", kind));
    detail::SampledQp<double, B> wide({{0, 20, 20, 12, 0}, {32, 3, 35, 1, 240}}, 1, 64, tall.slabs(),
                                      tall.host_stencil);
    for (const View<double, B>& view : {wide.jacobian.factors(), wide.target.view(), wide.bounds.view()}) {
      view.assign(book.draw<double, B>(view.shape()));
    }
    solve(wide, detail::concat("kind ", kind));
  }
}

template <Backend B>
void apdhg(Notebook& book) {
  const auto qp = scenario_qp<double, B>(2, 1, 0.3);
  Tensor<double, B> velocity(Shape{qp.parameters()});
  detail::SampledApdhg<double, B>(12).solve(qp, velocity.view());
  book.note("velocity", velocity, 1e-8);
}

}  // namespace heap::test
