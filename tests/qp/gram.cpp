#include <heap/qp/gram/gram.hpp>

#include <support/allocations.hpp>
#include <support/catch.hpp>
#include <support/random_factors.hpp>

namespace gram_test {

using heap::Index;
using heap::Shape;
using heap::Tensor;
using Qp = heap::detail::SampledQp<double, heap::Cpu>;
using Solver = heap::detail::GramSolver<double, heap::Cpu>;

/// 40 points, and fewer or more parameters than rows. Zero is feasible, but the free minimum is not.
Qp make_qp(bool wide, Index slabs, std::vector<double> stencil, std::uint64_t seed) {
  const int deltas = wide ? 22 : 2;
  Qp qp({{0, 6, 6, deltas, 0}, {30, 3, 33, 1, 6 * deltas}}, 1, 40, slabs, std::move(stencil));
  for (const auto& view : {qp.jacobian.factors().split(2, slabs, qp.slab_size()), qp.target.view(), qp.bounds.view()}) {
    const auto live = view.slice(-1, 0, qp.count);
    live.assign(heap::random_normal<double>(live.shape(), seed++));
  }
  qp.bounds = abs(qp.bounds) * -0.3;
  return qp;
}

/// The Gram solver's problem written out, with its ridge term, for dense checks.
struct Dense {
  Tensor<double> jacobian;  // [points, parameters] of the first slab
  Tensor<double> rows;      // [constraints × slab size, parameters]
  Tensor<double> hessian;
  Tensor<double> pull;  // Jᵀ target

  Dense(const Qp& qp, double regularisation) {
    const Tensor<double> all = heap::test::multiplied_out(qp.jacobian);
    const Index n = qp.parameters();
    jacobian = all[0].slice(0, 0, qp.slab_size());
    rows = Tensor<double>(Shape{qp.constraints() * qp.slab_size(), n});
    matmul_into(rows.view().reshaped({qp.constraints(), qp.slab_size() * n}), qp.stencil,
                all.view().reshaped({qp.slabs(), qp.slab_size() * n}));
    double trace = sum(square(jacobian));
    if (qp.slabs() > 1) trace += sum(square(rows.view().slice(0, rows.shape()[0] - qp.slab_size(), qp.slab_size())));
    hessian = matmul(jacobian.view().transposed(), jacobian);
    for (Index i = 0; i < n; ++i) hessian(i, i) += regularisation * trace;
    pull = matmul(jacobian.view().transposed(), qp.target[0].transposed());
  }

  /// By Hildreth's method on the dual, with the box as more rows.
  Tensor<double> minimiser(const Qp& qp) const {
    const Index n = qp.parameters();
    const Index m = rows.shape()[0] + (std::isfinite(qp.box) ? 2 * n : 0);
    Tensor<double> a(Shape{m, n});
    a.view().slice(0, 0, rows.shape()[0]).assign(rows);
    std::vector<double> b = qp.bounds.to_vector();
    for (Index i = rows.shape()[0]; i < m; ++i) a(i, (i - rows.shape()[0]) / 2) = i % 2 == 0 ? 1 : -1;
    b.resize(m, -qp.box);
    Tensor<double> inverse = hessian;
    heap::Cpu::invert_positive(inverse.data(), 1, n, 0);
    const Tensor<double> moves = matmul(a, inverse);
    Tensor<double> v = matmul(inverse, pull);
    std::vector<double> dual(m);
    for (int sweep = 0; sweep < 1000; ++sweep) {
      for (Index i = 0; i < m; ++i) {
        const double stiffness = heap::detail::dot_product(a.data() + i * n, moves.data() + i * n, n);
        if (stiffness == 0) continue;
        const double change =
            std::max(-dual[i], (b[i] - heap::detail::dot_product(a.data() + i * n, v.data(), n)) / stiffness);
        dual[i] += change;
        heap::detail::add_scaled(v.data(), change, moves.data() + i * n, n);
      }
    }
    return v;
  }
};

Tensor<double> solved(const Qp& qp, const heap::detail::GramSettings& settings, bool expect_sample_space) {
  Solver solver(qp, settings);
  CHECK(solver.in_sample_space() == expect_sample_space);
  Tensor<double> v(Shape{qp.parameters(), 1});
  solver.solve(v.view());
  return v;
}

TEST_CASE("the Gram solver meets the normal equations in either space") {
  const bool wide = GENERATE(false, true);
  const Qp qp = make_qp(wide, 1, {}, GENERATE(1, 20));
  const Dense dense(qp, 1e-4);
  const Tensor<double> pushed = matmul(dense.hessian, solved(qp, {.regularisation = 1e-4}, wide));
  CHECK(norm(pushed - dense.pull) < 1e-10 * norm(dense.pull));
}

TEST_CASE("with intervals and stencils it converges to an independent method's minimiser") {
  const bool wide = GENERATE(false, true);
  const Qp qp = GENERATE(false, true) ? make_qp(wide, 1, {1, -2}, 3) : make_qp(wide, 2, {-1, 0, 0.5, -1}, 3);
  const Tensor<double> expected = Dense(qp, 1e-3).minimiser(qp);
  const Tensor<double> v = solved(qp, {.regularisation = 1e-3, .iterations = wide ? 300 : 4000}, wide);
  CHECK(norm(v - expected) < 1e-4 * norm(expected));
}

TEST_CASE("a box holds exactly, and the answer is the boxed minimiser") {
  const bool wide = GENERATE(false, true);
  Qp qp = make_qp(wide, 1, {}, 5);
  qp.box = wide ? 0.04 : 0.1;
  const Tensor<double> expected = Dense(qp, 1e-3).minimiser(qp);
  const Tensor<double> v = solved(qp, {.regularisation = 1e-3}, wide);
  CHECK(maximum(abs(v)) == qp.box);
  CHECK(norm(v - expected) < 1e-2 * norm(expected));
}

TEST_CASE("with slack it minimises the penalised objective, even when the rows contradict each other") {
  const bool wide = GENERATE(false, true);
  Qp qp = make_qp(wide, 1, {1, -1}, 7);
  qp.bounds[0].slice(1, 0, qp.count) += 0.3;
  constexpr double slack = 0.25;
  const Dense dense(qp, 1e-3);
  const Tensor<double> v = solved(qp, {.regularisation = 1e-3, .iterations = 200, .slack = slack}, wide);
  const Tensor<double> reached = matmul(dense.rows, v);
  const Tensor<double> force = relu(qp.bounds.view().reshaped(reached.shape()) - reached) / slack;
  const Tensor<double> pushed = matmul(dense.hessian, v);
  const Tensor<double> held = matmul(dense.rows.view().transposed(), force);
  CHECK(norm(pushed - dense.pull - held) < 1e-8 * norm(dense.pull));

  heap::detail::RowIntervals<double, heap::Cpu> intervals(qp);
  intervals.update(qp, true);
  CHECK(intervals.conflicts()[0] < 0);
  CHECK(intervals.conflicts()[1] == maximum(qp.bounds[0][0] + qp.bounds[0][1]));
  CHECK(maximum(intervals.lower() - intervals.upper()) == 0);
}

TEST_CASE("in float a singular matrix still has a factor, however little damping is asked for") {
  const Index points = GENERATE(32, 256);
  heap::detail::Factored<float, heap::Cpu> jacobian({{0, 20, 20, 20, 0}}, 1, points);
  const auto x = heap::random_normal<float>({points}, GENERATE(1, 2, 3));
  const auto slopes = heap::random_normal<float>({40, 1}, 4);
  jacobian.factors().assign(tanh(0.3 * x * slopes + slopes));  // smooth in one variable, so of low rank
  heap::detail::GramFactor<float, heap::Cpu> factor(jacobian, 1, std::vector{1.0});
  Tensor<float> v = heap::random_normal<float>({1, 1, 400}, 5);
  Tensor<float> target(factor.row_shape());
  factor.apply(v, target.view());
  factor.factorise(1e-12);
  factor.solve(target, v.view());
  Tensor<float> reached(factor.row_shape());
  factor.apply(v, reached.view());
  CHECK(norm(reached - target) < 1e-2 * norm(target));
}

TEST_CASE("a warm Gram solve does not allocate") {
  const Qp qp = make_qp(GENERATE(false, true), 2, {-1, 0, 0.5, -1}, 9);
  Solver solver(qp, {});
  Tensor<double> v(Shape{qp.parameters()});
  solver.solve(v.view());
  CHECK(heap::test::allocations_in([&] { solver.solve(v.view()); }) == 0);
}

}  // namespace gram_test
