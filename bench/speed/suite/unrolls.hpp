#pragma once

#include <heap/qp/unroll/adjoint.hpp>
#include <heap/qp/unroll/plain.hpp>

#include "taped_unroll.hpp"
#include "workload.hpp"

/// The unroll on assembled QPs, norm estimates included. A gradient's time is that of both passes. The plain versions
/// are held to the fused ones once they have been measured.
namespace heap::bench {

template <Backend B>
struct UnrollInput {
  Workload<B> load;
  Assembler<float, B> assembler = load.assembler();
  const SampledQp<float, B>& qp = assembler.qp();
  const OperatorOptions& form = load.model.options;
  UnrollSettings settings = unroll_settings(form);
  ControlLayout layout{settings.steps, settings.columns};
  Tensor<float, B> controls = random_normal<float, B>({load.batch(), layout.start() + load.parameters()}, 5);
  Tensor<float, B> velocity{load.theta.shape()};

  explicit UnrollInput(const Case& sizes) : load(sizes) { controls *= 0.03; }

  /// Of the sum of θ · v.
  void fused_gradient(Unroll<float, B>& unroll, UnrollAdjoint<float, B>& adjoint, Tensor<float, B>& gradient) {
    unroll.run(qp, controls, velocity.view());
    adjoint.run(unroll, qp, controls, load.theta, gradient.view());
  }
};

template <Backend B>
void require_close(const Tensor<float, B>& plain, const Tensor<float, B>& fused) {
  const double gap = norm(plain - fused) / norm(fused);
  if (!(gap < 1e-2)) throw RunError(concat("the plain and the fused result differ by ", gap));
}

template <Backend B>
void fused_unroll(benchmark::State& state, const Case& sizes) {
  UnrollInput<B> in(sizes);
  Unroll<float, B> unroll(in.qp, in.settings);
  const auto run = [&] { unroll.run(in.qp, in.controls, in.velocity.view()); };
  run();
  measure<B>(state, in.load.work(in.load.operations().unroll(in.form, unroll.shortcuts())), run);
  require_finite_result(in.velocity);
}

template <Backend B>
void fused_unroll_gradient(benchmark::State& state, const Case& sizes) {
  UnrollInput<B> in(sizes);
  Unroll<float, B> unroll(in.qp, in.settings);
  UnrollAdjoint<float, B> adjoint(in.qp, in.layout);
  Tensor<float, B> gradient(in.controls.shape());
  const Operations count = in.load.operations();
  const auto run = [&] { in.fused_gradient(unroll, adjoint, gradient); };
  run();
  const Shortcuts taken = unroll.shortcuts();
  measure<B>(state, in.load.work(count.unroll(in.form, taken) + count.unroll_adjoint(in.form, taken)), run);
  require_finite_result(gradient);
}

template <Backend B>
void plain_unroll(benchmark::State& state, const Case& sizes) {
  UnrollInput<B> in(sizes);
  NormEstimator<float, B> estimator(in.qp, in.settings.norm_iterations);
  Tensor<float, B> velocity;
  measure<B>(state, in.load.work(in.load.operations().plain_unroll(in.form)), [&] {
    estimator.update(in.qp, in.qp.jacobian);
    velocity = PlainUnroll<float, B>(in.qp, in.qp.jacobian, in.layout, estimator.norms(), in.controls).velocity();
  });
  Unroll<float, B>(in.qp, in.settings).run(in.qp, in.controls, in.velocity.view());
  require_close(velocity, in.velocity);
}

template <Backend B>
void plain_unroll_gradient(benchmark::State& state, const Case& sizes) {
  UnrollInput<B> in(sizes);
  NormEstimator<float, B> estimator(in.qp, in.settings.norm_iterations);
  const TapedUnroll<B> taped(in.qp, in.layout);
  Tensor<float, B> gradient(in.controls.shape());
  Tape<float, B> tape;
  const Operations count = in.load.operations();
  measure<B>(state, in.load.work(count.plain_unroll(in.form) + count.plain_unroll_adjoint(in.form)), [&] {
    tape.clear();
    gradient.view().assign(0);
    estimator.update(in.qp, in.qp.jacobian);
    const Var<float, B> velocity = taped(tape.parameter(in.controls, gradient.view()), estimator.norms());
    tape.backward(sum(velocity.pick(1, 0) * tape.constant(in.load.theta)));
  });
  Unroll<float, B> unroll(in.qp, in.settings);
  UnrollAdjoint<float, B> adjoint(in.qp, in.layout);
  Tensor<float, B> fused(gradient.shape());
  in.fused_gradient(unroll, adjoint, fused);
  require_close(gradient, fused);
}

}  // namespace heap::bench
