#pragma once

#include <heap/backend/buffer.hpp>
#include <heap/backend/cpu/cpu.hpp>
#include <heap/tensor/expression.hpp>

#include <span>
#include <type_traits>
#include <vector>

namespace heap {

/// A strided window on numbers that something else owns. Copying a view copies the window; `assign` writes through it.
template <class T, Backend B = Cpu>
class View {
 public:
  using Scalar = std::remove_const_t<T>;
  using Device = B;

  View() : shape_{0} {}

  /// Contiguous, in row-major order.
  HEAP_SHARED View(T* data, const Shape& shape) : View(data, shape, contiguous_strides(shape)) {}

  HEAP_SHARED View(T* data, const Shape& shape, const detail::Coord& strides) : memory_{data, strides}, shape_(shape) {
    for (int slot = 0; slot < detail::max_rank; ++slot) {
      if (shape.extents()[slot] == 1) memory_.strides[slot] = 0;
    }
  }

  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  View(const View<U, B>& other)  // NOLINT(google-explicit-constructor): adds const
      : View(other.data(), other.shape(), other.memory().strides) {}

  T* data() const { return memory_.data; }
  const Shape& shape() const { return shape_; }
  Index size() const { return shape_.size(); }
  /// In elements; 0 along an axis of extent 1.
  Index stride(int axis) const { return memory_.strides[shape_.slot(axis)]; }
  const detail::Strided<T>& memory() const { return memory_; }
  detail::Leaf<Scalar> node() const { return {{memory_.data, memory_.strides}}; }

  HEAP_SHARED bool is_contiguous() const {
    const detail::Coord dense = View(data(), shape_).memory_.strides;
    return size() == 0 || std::equal(dense.at, dense.at + detail::max_rank, memory_.strides.at);
  }

  HEAP_SHARED View slice(int axis, Index first, Index count) const {
    detail::require(first >= 0 && count >= 0 && first + count <= shape_[axis], "slice: [", first, ", ", first + count,
                    ") is outside axis ", axis, " of the shape ", shape_);
    return {data() + first * stride(axis), shape_.with(axis, count), memory_.strides};
  }

  /// Fixes one axis at `index` and drops it.
  HEAP_SHARED View pick(int axis, Index index) const {
    const View one = slice(axis, index, 1);
    detail::Coord extents = shape_.extents();
    detail::Coord strides = memory_.strides;
    for (int slot = shape_.slot(axis); slot > 0; --slot) {
      extents[slot] = extents[slot - 1];
      strides[slot] = strides[slot - 1];
    }
    extents[0] = 1;
    return {one.data(), Shape(extents, shape_.rank() - 1), strides};
  }

  View operator[](Index index) const { return pick(0, index); }

  /// Splits one axis in two, of extents `outer` and `inner`.
  HEAP_SHARED View split(int axis, Index outer, Index inner) const {
    detail::require(shape_.rank() < detail::max_rank && outer >= 0 && inner >= 0 && outer * inner == shape_[axis],
                    "split: axis ", axis, " of the shape ", shape_, " does not split into ", outer, " by ", inner);
    detail::Coord extents = shape_.extents();
    detail::Coord strides = memory_.strides;
    const int last = shape_.slot(axis);
    for (int slot = 0; slot < last; ++slot) {
      extents[slot] = extents[slot + 1];
      strides[slot] = strides[slot + 1];
    }
    extents[last - 1] = outer;
    extents[last] = inner;
    strides[last - 1] *= inner;
    return {data(), Shape(extents, shape_.rank() + 1), strides};
  }

  /// Swaps two axes: by default the last two.
  HEAP_SHARED View transposed(int first = -2, int second = -1) const {
    detail::Coord strides = memory_.strides;
    std::swap(strides[shape_.slot(first)], strides[shape_.slot(second)]);
    return {data(), shape_.with(first, shape_[second]).with(second, shape_[first]), strides};
  }

  HEAP_SHARED View reshaped(const Shape& shape) const {
    detail::require(shape.size() == size(), "reshaped: the shape ", shape_, " cannot become ", shape);
    detail::require(is_contiguous(), "reshaped: the view is not contiguous; copy it to a tensor first");
    return {data(), shape};
  }

  /// The one element at these indices.
  template <std::integral... Indices>
  requires std::same_as<B, Cpu> T& operator()(Indices... indices) const {
    detail::require(sizeof...(indices) == shape_.rank(), sizeof...(indices), " indices for the shape ", shape_);
    int slot = detail::max_rank - shape_.rank();
    Index offset = 0;
    for (const Index index : std::initializer_list<Index>{static_cast<Index>(indices)...}) {
      detail::require(index >= 0 && index < shape_.extents()[slot], "index ", index, " is outside the shape ", shape_);
      offset += index * memory_.strides[slot++];
    }
    return data()[offset];
  }

  /// Evaluates `source` into the view in one pass. Only a source that overlaps it out of step goes through a copy.
  template <detail::OperandOf<Scalar, B> E>
  void assign(const E& source) const {
    static_assert(!std::is_const_v<T>, "cannot assign to a view of const");
    const auto root = detail::node_of<Scalar>(source);
    write(&root, root.clashes(footprint_for(detail::shape_of(source)), shape_),
          evaluate<decltype(detail::node_of<Scalar>(source))>);
  }

  template <detail::OperandOf<Scalar, B> E>
  void operator+=(const E& other) const {
    assign(*this + other);
  }
  template <detail::OperandOf<Scalar, B> E>
  void operator-=(const E& other) const {
    assign(*this - other);
  }
  template <detail::OperandOf<Scalar, B> E>
  void operator*=(const E& other) const {
    assign(*this * other);
  }

  /// Copies host values into a contiguous view.
  HEAP_SHARED void upload(std::span<const Scalar> values) const {
    detail::require(std::ssize(values) == size(), "upload: ", values.size(), " values for the shape ", shape_);
    detail::require(is_contiguous(), "upload: the view is not contiguous");
    if (size() > 0) B::upload(data(), values.data(), values.size_bytes());
  }

  /// The elements in row-major order, on the host.
  std::vector<Scalar> to_vector() const {
    if (!is_contiguous()) {
      const detail::Buffer<Scalar, B> storage(size());
      View<Scalar, B>(storage.data(), shape_).assign(*this);
      return storage.download();
    }
    std::vector<Scalar> values(size());
    if (size() > 0) B::download(values.data(), data(), values.size() * sizeof(Scalar));
    return values;
  }

  /// The only element, on the host.
  Scalar item() const {
    detail::require(size() == 1, "item: the shape ", shape_, " has more or less than one element");
    Scalar value{};
    B::download(&value, data(), sizeof(Scalar));
    return value;
  }

 private:
  static detail::Coord contiguous_strides(const Shape& shape) {
    const detail::Coord& n = shape.extents();
    return {{n[1] * n[2] * n[3], n[2] * n[3], n[3], 1}};
  }

  HEAP_SHARED detail::Footprint footprint_for(const Shape& source) const {
    detail::require(source.broadcasts_to(shape_), "assign: the shape ", source, " does not broadcast to ", shape_);
    return {memory_, shape_};
  }

  template <class Root>
  static void evaluate(const View& out, const void* root) {
    B::template for_each_element<Scalar>(
        out.shape_.extents(), detail::AssignKernel<Scalar, Root>{out.memory_, *static_cast<const Root*>(root)});
  }

  /// The part of `assign` that all expressions share.
  HEAP_SHARED void write(const void* root, bool through_copy, void (*evaluate_root)(const View&, const void*)) const {
    if (size() == 0) return;
    if (!through_copy) return evaluate_root(*this, root);
    const detail::Buffer<Scalar, B> storage(size());
    const View copy(storage.data(), shape_);
    evaluate_root(copy, root);
    const detail::Leaf<Scalar> copied = copy.node();
    evaluate<detail::Leaf<Scalar>>(*this, &copied);
  }

  detail::Strided<T> memory_{};
  Shape shape_;
};

/// A read-only view as a parameter: tensors and writable views convert to it, as it takes no part in deduction.
template <class T, class B = Cpu>
using ConstView = std::type_identity_t<View<const T, B>>;

}  // namespace heap
