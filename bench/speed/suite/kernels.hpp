#pragma once

#include <heap/qp/jacobian/products.hpp>

#include "workload.hpp"

/// The building blocks of the operator, in `float`.
namespace heap::bench {

/// Of two square matrices, the case's dimension being their size.
template <Real T, Backend B>
void matrix_product(benchmark::State& state, const Case& sizes) {
  const Tensor<T, B> a = random_normal<T, B>({sizes.dim, sizes.dim}, 1);
  Tensor<T, B> product(a.shape());
  measure<B>(state, {2 * std::pow(sizes.dim, 3)}, [&] { matmul_into(product.view(), a, a); });
}

/// Value, gradient and Laplacian of one network, at the points of a whole batch.
template <Backend B>
void laplacian(benchmark::State& state, const Case& sizes) {
  const Workload<B> load(sizes);
  const Index count = load.batch() * load.model.options.points;
  const Tensor<float, B> x = random_normal<float, B>({sizes.dim, padded(count)}, 5);
  const Evaluator<float, B> evaluate(load.model.learned.ansatz, {1, 0});
  Tensor<float, B> jets;
  measure<B>(state, load.work(load.operations().laplacian()),
             [&] { evaluate(load.theta[0], x, count, Order::diffusion, jets); });
  require_finite_result(jets);
}

/// Sampling, derivatives, the right-hand side, the constraint's rows and the Jacobian's factors.
template <Backend B>
void assembly(benchmark::State& state, const Case& sizes) {
  const Workload<B> load(sizes);
  Assembler<float, B> assembler = load.assembler();
  measure<B>(state, load.work(load.operations().assembly()), [&] { assembler.assemble(load.theta); });
  require_finite_result(assembler.qp().target);
}

template <Backend B, bool Transposed>
void jacobian_product(benchmark::State& state, const Case& sizes) {
  const Workload<B> load(sizes);
  const Assembler<float, B> assembler = load.assembler();
  const Factored<float, B>& jacobian = assembler.qp().jacobian;
  const int columns = load.model.options.columns;
  Tensor<float, B> v = random_normal<float, B>({load.batch(), columns, load.parameters()}, 5);
  Tensor<float, B> r = random_normal<float, B>({load.batch(), columns, jacobian.points()}, 6);
  if constexpr (Transposed) {
    measure<B>(state, load.work(load.operations().transposed_product(columns)),
               [&] { multiply_transposed(jacobian, r, v.view()); });
  } else {
    measure<B>(state, load.work(load.operations().product(columns)), [&] { multiply(jacobian, v, r.view()); });
  }
  require_finite_result(Transposed ? v : r);
}

template <Backend B>
void hypernetwork(benchmark::State& state, const Case& sizes) {
  const Workload<B> load(sizes);
  const Hypernetwork<float, B> network = load.network();
  const Tensor<float, B> input = random_normal<float, B>({load.batch(), network.sizes().inputs}, 5);
  Tensor<float, B> output(Shape{load.batch(), network.sizes().outputs});
  Tensor<float, B> workspace;
  measure<B>(state, load.work(Operations::hypernetwork(load.model)),
             [&] { network.forward(input, output.view(), workspace); });
  require_finite_result(output);
}

}  // namespace heap::bench
