#pragma once

#include <heap/ad/arena.hpp>
#include <heap/tensor/reduce.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

/// Reverse-mode differentiation of tensor operations, which `operations.hpp` defines.
///
///     heap::Tape<float> tape;
///     for (int step = 0; step < steps; ++step) {
///       tape.clear();
///       const auto w = tape.parameter(weights, gradient);
///       tape.backward(mean(square(matmul(tape.constant(x), w) - tape.constant(y))));  // gradient += ∂loss/∂w
///     }
///
/// Values are computed at once. Nothing waits for the device, and a step like the last one allocates nothing.
namespace heap {

template <Real T, Backend B>
class Tape;

namespace detail {

template <Real T>
struct AddingSink {
  Strided<T> target;

  template <LaneType V>
  HEAP_INLINE void put(const Coord& at, const V& value) const {
    target.put(at, target.template load<V>(at) + value);
  }
};

}  // namespace detail

/// A tensor on a tape: a view of its value and, unless it is constant, one of its gradient. It is cheap to copy, and
/// valid until the tape is cleared. Slices and transposes are windows on both views, so they cost no work.
template <Real T, Backend B = Cpu>
class Var {
 public:
  using Scalar = T;
  using Device = B;

  Var() = default;

  Tape<T, B>& tape() const {
    require_live();
    return *tape_;
  }

  const Shape& shape() const { return value_.shape(); }
  bool is_constant() const { return constant_; }

  View<const T, B> value() const {
    require_live();
    return value_;
  }

  /// Complete once `Tape::backward` has returned.
  View<T, B> gradient() const {
    require_live();
    detail::require(!constant_, "gradient: the Var is a constant, or depends on constants only");
    return gradient_;
  }

  /// For adjoints: gradient += share, summed along the axes where this Var was broadcast. A constant ignores it.
  template <TensorLike E>
  void accumulate(const E& share) const {
    if (constant_ || share.shape().size() == 0) return;
    if (share.shape().broadcasts_to(shape())) return gradient() += share;
    const Shape joint = broadcast(shape(), share.shape());
    B::template reduce<T>(shape().extents(), detail::folded_extents(joint, shape()), share.node(), detail::SumFold{},
                          detail::AddingSink<T>{gradient().memory()});
  }

  Var slice(int axis, Index first, Index count) const {
    return windowed([&](const auto& view) { return view.slice(axis, first, count); });
  }
  Var pick(int axis, Index index) const {
    return windowed([&](const auto& view) { return view.pick(axis, index); });
  }
  Var operator[](Index index) const { return pick(0, index); }
  Var split(int axis, Index outer, Index inner) const {
    return windowed([&](const auto& view) { return view.split(axis, outer, inner); });
  }
  Var transposed(int first = -2, int second = -1) const {
    return windowed([&](const auto& view) { return view.transposed(first, second); });
  }

  /// Copies only if the Var is not contiguous.
  Var reshaped(const Shape& shape) const {
    const bool contiguous = value_.is_contiguous() && gradient_.is_contiguous();
    return (contiguous ? *this : copied()).windowed([&](const auto& view) { return view.reshaped(shape); });
  }

  /// A contiguous copy.
  Var copied() const {
    return tape().node(
        shape(), {*this}, [&](const View<T, B>& out) { out.assign(value_); },
        [source = *this](const auto& /*out*/, const auto& seed) { source.accumulate(seed); });
  }

  /// The same value as a constant: no gradient flows back through it.
  Var detached() const { return tape().constant(value_); }

 private:
  friend class Tape<T, B>;

  void require_live() const {
    detail::require(tape_ != nullptr, "the Var is empty: it did not come from a tape");
    detail::require(generation_ == tape_->generation_, "the Var is from before its tape was cleared");
  }

  template <class Window>
  Var windowed(const Window& window) const {
    Var part = *this;
    part.value_ = window(value_);
    if (!constant_) part.gradient_ = window(gradient_);
    return part;
  }

  Tape<T, B>* tape_ = nullptr;
  std::uint64_t generation_ = 0;
  View<const T, B> value_;
  View<T, B> gradient_;
  bool constant_ = true;
};

/// Owns the values and gradients of the operations on its Vars, and the list of their adjoints. Tapes share nothing, so
/// each thread can have its own. Leaves are not copied: what they view must stay unchanged until `backward`.
template <Real T, Backend B = Cpu>
class Tape {
 public:
  Tape() = default;
  Tape(const Tape&) = delete;  // its Vars point at it
  Tape& operator=(const Tape&) = delete;
  ~Tape() = default;

  Var<T, B> constant(ConstView<T, B> value) {
    Var<T, B> leaf;
    leaf.tape_ = this;
    leaf.generation_ = generation_;
    leaf.value_ = value;
    return leaf;
  }

  /// A leaf whose gradient is added to the caller's `gradient`.
  Var<T, B> parameter(ConstView<T, B> value, const View<T, B>& gradient) {
    detail::require(value.shape() == gradient.shape(), "parameter: the value has the shape ", value.shape(),
                    ", the gradient ", gradient.shape());
    Var<T, B> leaf = constant(value);
    leaf.gradient_ = gradient;
    leaf.constant_ = false;
    return leaf;
  }

  /// A leaf whose gradient the tape keeps.
  Var<T, B> variable(ConstView<T, B> value) {
    const View<T, B> gradient(gradients_.take(value.size()), value.shape());
    zero(gradient.data(), gradient.size());
    return parameter(value, gradient);
  }

  /// Uninitialised contiguous memory that lasts until `clear`.
  View<T, B> scratch(const Shape& shape) { return {values_.take(shape.size()), shape}; }

  /// An operation of your own. forward(out) fills the result now. adjoint(out, seed) runs during `backward`, with the
  /// result's gradient as `seed`, and calls `accumulate` on the inputs; it outlives this call, so capture by value.
  /// When every input is constant, so is the result, and the adjoint is dropped.
  template <class Forward, class Adjoint>
  requires std::invocable<const Forward&, View<T, B>> && std::invocable<Adjoint&, View<const T, B>, View<const T, B>>
      Var<T, B> node(const Shape& shape, std::span<const Var<T, B>> inputs, const Forward& forward, Adjoint adjoint) {
    const bool is_constant = all_constant(inputs);
    const View<T, B> out = scratch(shape);
    forward(out);
    if (is_constant) return constant(out);
    const Var<T, B> result = variable(out);
    on_backward([run = std::move(adjoint), value = result.value(),
                 seed = View<const T, B>(result.gradient())]() mutable { run(value, seed); });
    return result;
  }

  template <class Forward, class Adjoint>
  Var<T, B> node(const Shape& shape, std::initializer_list<Var<T, B>> inputs, const Forward& forward, Adjoint adjoint) {
    return node(shape, std::span(inputs.begin(), inputs.size()), forward, std::move(adjoint));
  }

  /// Has `backward` call step() after the adjoints of all later operations. With `scratch` and `variable`, this makes
  /// an operation with several results.
  template <std::invocable Step>
  void on_backward(Step step) {
    static_assert(alignof(Step) <= decltype(closures_)::alignment);
    Step* stored = std::construct_at(reinterpret_cast<Step*>(closures_.take(sizeof(Step))), std::move(step));
    steps_.push_back({{stored, [](void* erased) { std::destroy_at(static_cast<Step*>(erased)); }},
                      [](void* erased) { (*static_cast<Step*>(erased))(); }});
  }

  /// Differentiates a single number. Each call adds to the parameters' gradients, and replaces all others.
  void backward(const Var<T, B>& loss) {
    detail::require(loss.shape().size() == 1, "backward: the loss must be one number, got the shape ", loss.shape());
    sweep(loss, 1);
  }

  /// Differentiates sum(seed * result), with `seed` held fixed.
  void backward(const Var<T, B>& result, ConstView<T, B> seed) {
    detail::require(seed.shape() == result.shape(), "backward: the seed has the shape ", seed.shape(), ", the result ",
                    result.shape());
    sweep(result, seed);
  }

  /// Forgets every Var and keeps the memory.
  void clear() {
    steps_.clear();
    closures_.clear();
    values_.clear();
    gradients_.clear();
    swept_ = false;
    ++generation_;
  }

  /// The number of adjoints recorded.
  Index size() const { return std::ssize(steps_); }

 private:
  friend class Var<T, B>;

  struct Recorded {
    std::unique_ptr<void, void (*)(void*)> closure;
    void (*run)(void*);
  };

  static void zero(T* data, Index count) { View<T, B>(data, {count}).assign(0); }

  bool all_constant(std::span<const Var<T, B>> inputs) const {
    bool all = true;
    for (const Var<T, B>& input : inputs) {
      detail::require(&input.tape() == this, "the Vars of one operation must come from one tape");
      all = all && input.is_constant();
    }
    return all;
  }

  template <class Seed>
  void sweep(const Var<T, B>& result, const Seed& seed) {
    detail::require(&result.tape() == this, "backward: the Var comes from another tape");
    if (std::exchange(swept_, true)) gradients_.for_each_run(zero);
    if (result.is_constant()) return;
    result.gradient() += seed;
    for (Index i = size() - 1; i >= 0; --i) steps_[i].run(steps_[i].closure.get());
  }

  detail::Arena<T, B> values_;
  detail::Arena<T, B> gradients_;
  detail::Arena<std::byte, Cpu> closures_;
  std::vector<Recorded> steps_;
  std::uint64_t generation_ = 0;
  bool swept_ = false;
};

}  // namespace heap
