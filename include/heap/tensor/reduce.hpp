#pragma once

#include <heap/tensor/tensor.hpp>

#include <cmath>

/// Reductions of an expression in one pass. The `_into` forms fold every axis along which `out` has extent 1, and
/// neither allocate nor wait for the device.
namespace heap {
namespace detail {

/// The extents of `whole` along the axes where `kept` has extent 1, and 1 along the others.
inline Coord folded_extents(const Shape& whole, const Shape& kept) {
  Coord folded = whole.extents();
  for (int slot = 0; slot < max_rank; ++slot) folded[slot] = kept.extents()[slot] == 1 ? folded[slot] : 1;
  return folded;
}

/// An expression and its fold, behind pointers.
template <Real T>
struct Reduction {
  const void* root;
  bool (*clashes)(const void* root, const Footprint& target, const Shape& shape);
  void (*run)(const void* root, const Coord& kept, const Coord& folded, const Strided<T>& out);
};

template <Real T, Backend B>
HEAP_SHARED void run_reduction(const View<T, B>& out, const Shape& shape, const Reduction<T>& reduction) {
  require(out.shape().broadcasts_to(shape), "reduce: the shape ", shape, " does not reduce to ", out.shape());
  if (out.size() == 0) return;
  Footprint target(out.memory(), out.shape());
  target.strides[0] = -1;  // no overlap is in step with a reduction
  const bool aliased = reduction.clashes(reduction.root, target, shape);
  Tensor<T, B> copy = aliased ? Tensor<T, B>::uninitialized(out.shape()) : Tensor<T, B>();
  reduction.run(reduction.root, out.shape().extents(), folded_extents(shape, out.shape()),
                (aliased ? copy.view() : out).memory());
  if (aliased) out.assign(copy);
}

template <class Fold, Real T, Backend B, class Root>
struct Folding {
  static bool clashes(const void* root, const Footprint& target, const Shape& shape) {
    return static_cast<const Root*>(root)->clashes(target, shape);
  }
  static void run(const void* root, const Coord& kept, const Coord& folded, const Strided<T>& out) {
    B::template reduce<T>(kept, folded, *static_cast<const Root*>(root), Fold{}, out);
  }
};

template <class Fold, Real T, Backend B, TensorLike E>
void fold_into(const View<T, B>& out, const E& source) {
  const auto root = source.node();
  using Steps = Folding<Fold, T, B, std::remove_const_t<decltype(root)>>;
  run_reduction(out, source.shape(), Reduction<T>{&root, Steps::clashes, Steps::run});
}

template <class Fold, TensorLike E>
auto fold_to(const Shape& shape, const E& source) {
  auto out = Tensor<ScalarOf<E>, DeviceOf<E>>::uninitialized(shape);
  fold_into<Fold>(out.view(), source);
  return out;
}

template <class Fold, TensorLike E>
ScalarOf<E> fold_all(const E& source) {
  if constexpr (std::same_as<DeviceOf<E>, Cpu>) {
    ScalarOf<E> total{};
    fold_into<Fold>(View<ScalarOf<E>>(&total, Shape{}), source);
    return total;
  } else {
    using T = ScalarOf<E>;
    return DeviceOf<E>::template reduce_to_host<T, Fold, Strided<T>>(source.shape().extents(), source.node());
  }
}

}  // namespace detail

template <Real T, Backend B, detail::OperandOf<T, B> E>
void sum_into(const View<T, B>& out, const E& source) {
  detail::fold_into<detail::SumFold>(out, source);
}

template <Real T, Backend B, detail::OperandOf<T, B> E>
void maximum_into(const View<T, B>& out, const E& source) {
  detail::fold_into<detail::MaxFold>(out, source);
}

/// Along one axis, which stays with extent 1.
template <TensorLike E>
auto sum(const E& source, int axis) {
  return detail::fold_to<detail::SumFold>(source.shape().with(axis, 1), source);
}

template <TensorLike E>
auto maximum(const E& source, int axis) {
  return detail::fold_to<detail::MaxFold>(source.shape().with(axis, 1), source);
}

/// Over all elements, returned to the host.
template <TensorLike E>
auto sum(const E& source) {
  return detail::fold_all<detail::SumFold>(source);
}

template <TensorLike E>
auto maximum(const E& source) {
  return detail::fold_all<detail::MaxFold>(source);
}

template <TensorLike E>
auto mean(const E& source) {
  detail::require(source.shape().size() > 0, "mean: the tensor is empty");
  return sum(source) / static_cast<detail::ScalarOf<E>>(source.shape().size());
}

template <TensorLike E>
auto norm(const E& source) {
  return std::sqrt(sum(square(source)));
}

template <TensorLike E>
bool all_finite(const E& source) {
  return sum(source * 0) == 0;
}

}  // namespace heap
