#pragma once

#include <heap/tensor/view.hpp>

#include <span>
#include <utility>
#include <vector>

namespace heap {

/// A contiguous row-major array that owns its numbers. Copies are deep. `view()` gives slices and transposes.
template <Real T, Backend B = Cpu>
class Tensor {
 public:
  using Scalar = T;
  using Device = B;

  Tensor() = default;

  /// Zeros.
  HEAP_SHARED explicit Tensor(const Shape& shape) : Tensor(uninitialized(shape)) { view().assign(0); }

  Tensor(const Shape& shape, std::span<const T> values) : Tensor(uninitialized(shape)) { view().upload(values); }
  Tensor(const Shape& shape, std::initializer_list<T> values)
      : Tensor(shape, std::span<const T>(values.begin(), values.size())) {}

  template <TensorLike E>
  requires detail::OperandOf<E, T, B> Tensor(const E& source)  // NOLINT(google-explicit-constructor)
      : Tensor(uninitialized(source.shape())) {
    view().assign(source);
  }

  Tensor(const Tensor& other) : Tensor(other.view()) {}
  Tensor(Tensor&& other) noexcept { swap(other); }
  ~Tensor() = default;

  Tensor& operator=(const Tensor& other) {
    if (this != &other) *this = other.view();
    return *this;
  }

  Tensor& operator=(Tensor&& other) noexcept {
    swap(other);
    return *this;
  }

  /// Takes the source's shape. It allocates only when that differs from its own.
  template <TensorLike E>
  requires detail::OperandOf<E, T, B> Tensor& operator=(const E& source) {
    if (source.shape() == shape_) {
      view().assign(source);
    } else {
      *this = Tensor(source);
    }
    return *this;
  }

  HEAP_SHARED static Tensor uninitialized(const Shape& shape) {
    Tensor tensor;
    tensor.storage_ = detail::Buffer<T, B>(shape.size());
    tensor.shape_ = shape;
    return tensor;
  }

  T* data() { return storage_.data(); }
  const T* data() const { return storage_.data(); }
  const Shape& shape() const { return shape_; }
  Index size() const { return shape_.size(); }
  HEAP_SHARED detail::Leaf<T> node() const { return view().node(); }

  View<T, B> view() & { return {data(), shape_}; }
  View<const T, B> view() const& { return {data(), shape_}; }
  void view() && = delete;  // it would dangle
  // NOLINTBEGIN(google-explicit-constructor): a tensor goes wherever a view does
  operator View<T, B>() & { return view(); }
  operator View<const T, B>() const& { return view(); }
  operator View<const T, B>() && = delete;
  // NOLINTEND(google-explicit-constructor)

  auto operator[](Index index) & { return view()[index]; }
  auto operator[](Index index) const& { return view()[index]; }
  void operator[](Index index) && = delete;

  template <std::integral... Indices>
  T& operator()(Indices... indices) {
    return view()(indices...);
  }
  template <std::integral... Indices>
  const T& operator()(Indices... indices) const {
    return view()(indices...);
  }

  template <detail::OperandOf<T, B> E>
  void operator+=(const E& other) {
    view() += other;
  }
  template <detail::OperandOf<T, B> E>
  void operator-=(const E& other) {
    view() -= other;
  }
  template <detail::OperandOf<T, B> E>
  void operator*=(const E& other) {
    view() *= other;
  }

  std::vector<T> to_vector() const { return view().to_vector(); }
  T item() const { return view().item(); }

 private:
  HEAP_SHARED void swap(Tensor& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(shape_, other.shape_);
  }

  detail::Buffer<T, B> storage_;
  Shape shape_{0};
};

namespace detail {

template <class T, class B>
inline constexpr bool owns_memory<Tensor<T, B>> = true;

/// In runs of a fixed length, which the compiler turns into SIMD instructions.
template <Real To, Real From>
void convert(To* out, std::span<const From> values) {
  constexpr std::size_t run = 16;
  const std::size_t whole = values.size() / run * run;
  for (std::size_t i = 0; i < whole; i += run) {
    for (std::size_t k = 0; k < run; ++k) out[i + k] = static_cast<To>(values[i + k]);
  }
  for (std::size_t i = whole; i < values.size(); ++i) out[i] = static_cast<To>(values[i]);
}

/// A tensor of any precision and backend from host values.
template <Real T, Backend B, class Range>
Tensor<T, B> to_tensor(const Shape& shape, const Range& values) {
  const std::vector<T> converted(values.begin(), values.end());
  return {shape, converted};
}

/// Fills a contiguous view of either precision.
template <Real T, Backend B>
void upload_rounded(const View<T, B>& view, std::span<const double> values) {
  if constexpr (std::same_as<T, double>) {
    view.upload(values);
  } else {
    const Buffer<T, Cpu> rounded(std::ssize(values));
    convert(rounded.data(), values);
    view.upload({rounded.data(), values.size()});
  }
}

template <TensorLike E>
std::vector<double> to_doubles(const E& tensor) {
  if constexpr (std::same_as<ScalarOf<E>, double>) {
    return tensor.to_vector();
  } else {
    std::vector<double> values(tensor.shape().size());
    convert<double, float>(values.data(), tensor.to_vector());
    return values;
  }
}

}  // namespace detail
}  // namespace heap
