#include <heap/qp/unroll/adjoint.hpp>
#include <heap/qp/unroll/plain.hpp>
#include <heap/qp/unroll/qp_adjoint.hpp>

#include <support/catch.hpp>
#include <support/random_factors.hpp>

#include <limits>

using namespace heap;
using namespace heap::detail;
using test::multiplied_out;
using test::random_factored_qp;

namespace {

using Array = Tensor<double>;
using Qp = SampledQp<double, Cpu>;
constexpr double no_box = std::numeric_limits<double>::infinity();

/// No rows; a cap; three slabs under one pointwise and one general constraint; and a cap with a floor.
Qp qp_of_kind(int kind, double box) {
  Qp qp = kind == 0   ? random_factored_qp<double>(2, 1, {}, 1)
          : kind == 1 ? random_factored_qp<double>(2, 1, {-1}, 2)
          : kind == 3 ? random_factored_qp<double>(2, 1, {-1, 2}, 4)
                      : random_factored_qp<double>(2, 3, {0.5, 0, 0, -1, 0.7, 0.4}, 3);
  qp.box = box;
  return qp;
}

Array random_controls(const Qp& qp, const ControlLayout& layout) {
  Array controls = random_normal<double>({qp.batch(), layout.start() + qp.parameters()}, 7);
  controls *= 0.1;
  return controls;
}

Array velocity_of(Unroll<double, Cpu>& unroll, const Qp& qp, const Array& controls) {
  Array velocity(Shape{qp.batch(), qp.parameters()});
  unroll.run(qp, controls, velocity.view());
  return velocity;
}

double distance(const Array& a, const Array& b) { return norm(a - b) / norm(b); }

/// One member's QP as explicit matrices, with the rows scaled by 1 / √count.
struct ExplicitQp {
  Array q, c, a, b;

  ExplicitQp(const Qp& qp, Index member) {
    const double scale = 1 / std::sqrt(static_cast<double>(qp.count));
    const Array all = multiplied_out(qp.jacobian);
    const Array jacobian = all[member] * scale;
    const auto slabs = jacobian.view().split(0, qp.slabs(), qp.slab_size());
    q = matmul(slabs[0].transposed(), slabs[0]);
    c = matmul(slabs[0].transposed(), qp.target[member].transposed());
    c *= -scale;
    const Array rows = matmul(qp.stencil, jacobian.view().reshaped({qp.slabs(), slabs[0].size()}));
    a = rows.view().reshaped({qp.constraints() * qp.slab_size(), qp.parameters()});
    b = qp.bounds[member].reshaped({a.shape()[0], 1}) * scale;
  }

  /// Algorithm 1 from zero, with Lu and Yang's schedule at the primal weight `omega`.
  Array iterate(Index steps, double q_norm, double a_norm, double omega, double box) const {
    Array x(c.shape());
    Array y(b.shape());
    Array average = x;
    for (double k = 0; k < static_cast<double>(steps); ++k) {
      const double p = q_norm / omega;
      const double eta = 0.99 * (k + 2) / (p + std::hypot(p, (k + 2) * a_norm));
      const double beta = 2 / (k + 2);
      const Array curvature = matmul(q, Array((1 - beta) * average + beta * x));
      const Array force = matmul(a.view().transposed(), y);
      const Array next = clamp(x - eta / omega * (curvature + c - force), -box, box);
      const Array rows = matmul(a, Array(next + k / (k + 1) * (next - x)));
      y = relu(y + eta * omega * (b - rows));
      average = (1 - beta) * average + beta * next;
      x = next;
    }
    return x.view().pick(1, 0);
  }
};

double largest_eigenvalue(const Array& matrix) {
  Array x = random_normal<double>({matrix.shape()[0], 1}, 5);
  for (int i = 0; i < 400; ++i) x = matmul(matrix, Array(x / norm(x)));
  return norm(x);
}

}  // namespace

TEST_CASE("the factored products equal the dense ones") {
  const Qp qp = qp_of_kind(2, no_box);
  const Array dense = multiplied_out(qp.jacobian);
  const Index columns = GENERATE(1, 7);
  const Array x = random_normal<double>({2, columns, qp.parameters()}, 4);
  const Array r = random_normal<double>({2, columns, qp.jacobian.points()}, 5);
  Array image(r.shape());
  Array pulled(x.shape());
  multiply(qp.jacobian, x, image.view(), qp.slabs());
  multiply_transposed(qp.jacobian, r, pulled.view());
  CHECK(distance(image, matmul(x, dense.view().transposed())) < 1e-13);
  CHECK(distance(pulled, matmul(r, dense)) < 1e-13);
}

TEST_CASE("with identity weights the unroll gives A-PDHG's iterates") {
  const Qp qp = qp_of_kind(GENERATE(0, 1, 2), GENERATE(false, true) ? 0.08 : no_box);
  const Index steps = GENERATE(1, 2, 6);
  Unroll<double, Cpu> unroll(qp, {.steps = steps, .columns = GENERATE(1, 5)});
  const Array velocity = velocity_of(unroll, qp, Array(Shape{2, unroll.layout().start() + qp.parameters()}));
  const double q_norm = unroll.norms()(1, 0);
  const double a_norm = qp.constraints() > 0 ? std::sqrt(unroll.norms()(1, 1)) : 0;
  const double omega = a_norm > 0 ? q_norm / a_norm : 1;
  CAPTURE(qp.constraints(), qp.box, steps, unroll.layout().columns);
  CHECK(distance(velocity[1], ExplicitQp(qp, 1).iterate(steps, q_norm, a_norm, omega, qp.box)) < 1e-12);
}

TEST_CASE("the norm estimates converge to the norms, plus the margin") {
  const Qp qp = qp_of_kind(GENERATE(1, 2), no_box);
  const ExplicitQp dense(qp, 0);
  NormEstimator<double, Cpu> estimator(qp, 400);
  estimator.update(qp, qp.jacobian);
  CHECK(std::abs(estimator.norms()(0, 0) / largest_eigenvalue(dense.q) - 1.1) < 1e-6);
  CHECK(std::abs(estimator.norms()(0, 1) / largest_eigenvalue(matmul(dense.a.view().transposed(), dense.a)) - 1.1) <
        1e-6);
}

TEST_CASE("the preconditioner inverts each factor's damped second moments") {
  const Qp qp = qp_of_kind(2, no_box);
  Preconditioner<double, Cpu> preconditioner(qp.jacobian, 0.3);
  preconditioner.update(qp.jacobian, qp.count);
  const auto check_side = [&](Index row, Index whitened_row, Index size, double damping) {
    const auto rows = qp.jacobian.factors()[1].slice(0, row, size);
    const auto sampled = rows.slice(1, 0, qp.count);
    Array moments = matmul(sampled, sampled.transposed());
    for (Index i = 0; i < size; ++i) moments(i, i) += damping * sum(square(sampled)) / static_cast<double>(size);
    const Array restored = matmul(moments, preconditioner.product().factors()[1].slice(0, whitened_row, size));
    CHECK(distance(restored / qp.count, rows) < 1e-12);
  };
  for (std::size_t b = 0; b < qp.jacobian.blocks().size(); ++b) {
    const FactorBlock block = qp.jacobian.blocks()[b];
    const double damping = block.deltas == 1 ? 1e-2 : 0.3;
    check_side(block.input_row, preconditioner.product().blocks()[b].input_row, block.inputs, damping);
    check_side(block.delta_row, preconditioner.product().blocks()[b].delta_row, block.deltas, damping);
  }
}

TEST_CASE("the fused unroll equals the plain one, and its adjoint finite differences") {
  const Qp qp = qp_of_kind(GENERATE(0, 1, 2), GENERATE(0.12, 100.0, +no_box));
  const auto [steps, columns, preconditioned] =
      GENERATE(table<Index, Index, bool>({{1, 1, false}, {1, 5, true}, {3, 1, true}, {4, 2, true}, {3, 6, false}}));
  CAPTURE(qp.constraints(), qp.box, steps, columns, preconditioned);
  Unroll<double, Cpu> unroll(qp, {.steps = steps, .columns = columns, .preconditioned = preconditioned});
  const ControlLayout layout = unroll.layout();
  const Array controls = random_controls(qp, layout);
  const Array velocity = velocity_of(unroll, qp, controls);
  const PlainUnroll<double, Cpu> plain(qp, unroll.pulling(qp), layout, unroll.norms(), controls);
  CHECK(distance(velocity, plain.velocity()) < 1e-12);

  const Array weights = random_normal<double>(velocity.shape(), 8);
  Array gradient(controls.shape());
  UnrollAdjoint<double, Cpu> adjoint(qp, layout);
  for (int repeat = 0; repeat < 2; ++repeat) adjoint.run(unroll, qp, controls, weights, gradient.view());

  // One random direction within each scalar control, each mixing matrix, and the start.
  for (Index first = 0; first <= layout.start();) {
    const Index count = first < layout.scalars() ? 1 : first < layout.start() ? columns * columns : qp.parameters();
    const Array direction = random_normal<double>({qp.batch(), count}, first);
    const auto objective = [&](double step) {
      Array moved = controls;
      moved.view().slice(1, first, count) += step * direction;
      const Array result = velocity_of(unroll, qp, moved);
      return sum(result * weights);
    };
    const double slope = sum(gradient.view().slice(1, first, count) * direction);
    CAPTURE(first);
    CHECK(std::abs((objective(1e-7) - objective(-1e-7)) / 2e-7 - slope) < 1e-6 * (1 + std::abs(slope)));
    first += count;
  }
}

TEST_CASE("the short cuts change nothing, however near the box comes to binding") {
  Qp qp = qp_of_kind(GENERATE(1, 2), no_box);
  Unroll<double, Cpu> unroll(qp, {.steps = GENERATE(2, 3), .columns = 6, .preconditioned = GENERATE(false, true)});
  const Array controls = random_controls(qp, unroll.layout());
  for (int power = 0; power < 60; ++power) {
    qp.box = 0.1 * std::pow(1.1, power);
    const Array velocity = velocity_of(unroll, qp, controls);
    const PlainUnroll<double, Cpu> plain(qp, unroll.pulling(qp), unroll.layout(), unroll.norms(), controls);
    CHECK(distance(velocity, plain.velocity()) < 1e-12);
  }
  const Shortcuts taken = unroll.shortcuts();
  CHECK((0 < taken.first && taken.first < taken.members));
  CHECK((0 < taken.last && taken.last < taken.members));
}

TEST_CASE("the unroll's gradient with respect to its QP matches finite differences") {
  const int kind = GENERATE(0, 1, 2, 3);
  const double box = GENERATE(0.12, 50.0, +no_box);  // binding, slack and none
  const auto [steps, columns, preconditioned] =
      GENERATE(table<Index, Index, bool>({{1, 4, true}, {3, 1, true}, {3, 6, false}}));
  CAPTURE(kind, box, steps, columns, preconditioned);
  Qp qp = qp_of_kind(kind, box);
  Unroll<double, Cpu> unroll(qp, {.steps = steps, .columns = columns, .preconditioned = preconditioned});
  const Array controls = random_controls(qp, unroll.layout());
  const Array weights = random_normal<double>(velocity_of(unroll, qp, controls).shape(), 8);
  Array of_controls(controls.shape());
  QpGradient<double, Cpu> gradient(qp, 0);
  UnrollAdjoint<double, Cpu> adjoint(qp, unroll.layout());
  UnrollQpAdjoint<double, Cpu> whole(unroll, 0);
  for (int repeat = 0; repeat < 2; ++repeat) {
    gradient.clear();
    whole.run(unroll, adjoint, qp, controls, weights, of_controls.view(), gradient);
  }

  const auto check_part = [&](const View<double>& part, const View<double>& found) {
    const Array centre = part;
    Array direction = random_normal<double>(part.shape(), 9);
    direction *= abs(centre) > 0;  // the padding stays zero
    const auto objective = [&](double step) {
      part.assign(centre + step * direction);
      const Array result = velocity_of(unroll, qp, controls);
      part.assign(centre);
      return sum(result * weights);
    };
    const double slope = sum(found * direction);
    CAPTURE(part.shape(), slope);
    CHECK(std::abs((objective(1e-7) - objective(-1e-7)) / 2e-7 - slope) < 1e-6 * (0.1 + std::abs(slope)));
  };
  check_part(qp.jacobian.factors(), gradient.jacobian.sums.factors());
  check_part(qp.target.view(), gradient.target.view());
  check_part(qp.bounds.view(), gradient.bounds.view());
}

TEST_CASE("the unroll names what is wrong with its arguments") {
  const Qp qp = qp_of_kind(1, no_box);
  using Subject = Unroll<double, Cpu>;
  CHECK_THROWS_WITH(Subject(qp, {.steps = 0}), test::mentions("steps"));
  CHECK_THROWS_WITH(Subject(qp, {.columns = 0}), test::mentions("columns"));
  Subject unroll(qp, {});
  CHECK_THROWS_WITH(velocity_of(unroll, qp, Array(Shape{2, 3})), test::mentions("controls"));
  CHECK_THROWS_WITH(velocity_of(unroll, qp_of_kind(2, no_box), random_controls(qp, unroll.layout())),
                    test::mentions("differs in size"));
}
