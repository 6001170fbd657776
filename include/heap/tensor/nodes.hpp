#pragma once

#include <heap/tensor/shape.hpp>

#include <cstdint>
#include <type_traits>

/// The nodes of an element-wise expression. They hold pointers and strides by value, so a whole expression is a kernel
/// argument on any backend.
namespace heap::detail {

/// The memory that a view addresses. An axis of extent 1 has stride 0, which is all that broadcasting needs.
template <class T>
struct Strided {
  T* data;
  Coord strides;

  template <LaneType V>
  HEAP_INLINE V load(const Coord& at) const {
    const T* first = data + at.dot(strides);
    if (V::size == 1 || strides[3] == 1) return V::load(first);
    if (strides[3] == 0) return V(*first);
    return gather<V>(first, strides[3]);
  }

  template <LaneType V>
  HEAP_INLINE void put(const Coord& at, const V& value) const {
    T* first = data + at.dot(strides);
    if (V::size == 1 || strides[3] == 1) return value.store(first);
    scatter(first, strides[3], value);
  }

  template <LaneType V>
  [[gnu::noinline]] HEAP_HD static V gather(const T* first, Index stride) {
    return V::generate([&](int lane) { return first[lane * stride]; });
  }

  template <LaneType V>
  [[gnu::noinline]] HEAP_HD static void scatter(T* first, Index stride, V value) {
    for (int lane = 0; lane < V::size; ++lane) first[lane * stride] = value[lane];
  }
};

/// The addresses that a view spans, for deciding whether a write could change what is still to be read.
struct Footprint {
  std::uintptr_t begin;
  std::uintptr_t end;
  Coord strides;

  template <class T>
  HEAP_SHARED Footprint(const Strided<T>& memory, const Shape& shape)
      : begin(reinterpret_cast<std::uintptr_t>(memory.data)), end(begin), strides(memory.strides) {
    if (shape.size() > 0) end += ((shape.extents() + Coord{{-1, -1, -1, -1}}).dot(strides) + 1) * sizeof(T);
  }

  bool overlaps(const Footprint& other) const { return begin < other.end && other.begin < end; }

  /// Reading and writing the same element in one step is safe; any other overlap is not.
  bool clashes(const Footprint& other) const {
    return overlaps(other) &&
           !(begin == other.begin && std::equal(strides.at, strides.at + max_rank, other.strides.at));
  }
};

template <Real T>
struct Constant {
  T value;

  template <LaneType V>
  HEAP_INLINE V load(const Coord& /*at*/) const {
    return V(value);
  }
  bool clashes(const Footprint& /*target*/, const Shape& /*shape*/) const { return false; }
};

template <Real T>
struct Leaf : Strided<const T> {
  HEAP_SHARED bool clashes(const Footprint& target, const Shape& shape) const {
    return Footprint(*this, shape).clashes(target);
  }
};

template <class Function, class... Operands>
struct Node;

template <class Function, class A>
struct Node<Function, A> {
  A a;

  template <LaneType V>
  HEAP_INLINE V load(const Coord& at) const {
    return Function{}(a.template load<V>(at));
  }
  bool clashes(const Footprint& target, const Shape& shape) const { return a.clashes(target, shape); }
};

template <class Function, class A, class B>
struct Node<Function, A, B> {
  A a;
  B b;

  template <LaneType V>
  HEAP_INLINE V load(const Coord& at) const {
    return Function{}(a.template load<V>(at), b.template load<V>(at));
  }
  bool clashes(const Footprint& target, const Shape& shape) const {
    return a.clashes(target, shape) || b.clashes(target, shape);
  }
};

template <class Function, class A, class B, class C>
struct Node<Function, A, B, C> {
  A a;
  B b;
  C c;

  template <LaneType V>
  HEAP_INLINE V load(const Coord& at) const {
    return Function{}(a.template load<V>(at), b.template load<V>(at), c.template load<V>(at));
  }
  bool clashes(const Footprint& target, const Shape& shape) const {
    return a.clashes(target, shape) || b.clashes(target, shape) || c.clashes(target, shape);
  }
};

template <Real T, class Source>
struct AssignKernel {
  Strided<T> target;
  Source source;

  template <LaneType V>
  HEAP_INLINE void at(const Coord& position) const {
    target.put(position, source.template load<V>(position));
  }
};

}  // namespace heap::detail
