// KERNEL and CALLEE are each HEAP_HD or nothing.
#include <heap/backend/cuda/cuda.hpp>

using heap::Index;
using heap::detail::Coord;

CALLEE inline float callee(Index i) { return static_cast<float>(i); }

struct Each {
  float* out;
  KERNEL void operator()(Index i) const { out[i] = callee(i); }
};

struct Element {
  float* out;
  template <class V>
  KERNEL void at(const Coord& position) const {
    out[position[3]] = callee(position[3]);
  }
};

struct Point {
  float* out;
  template <class Scratch>
  KERNEL void operator()(Index /*member*/, Index point, Scratch /*scratch*/) const {
    out[point] = callee(point);
  }
};

struct Source {
  template <class V>
  KERNEL V load(const Coord& position) const {
    return callee(position[3]);
  }
};

struct Sink {
  float* out;
  template <class V>
  HEAP_HD void put(const Coord& /*position*/, const V& value) const {
    value.store(out);
  }
};

void launch_all(float* out) {
  const Coord extents{{1, 1, 1, 32}};
  heap::Cuda::for_each(32, Each{out});
  heap::Cuda::for_each_element<float>(extents, Element{out});
  heap::Cuda::for_each_point<float>(1, 32, 0, Point{out});
  heap::Cuda::reduce<float>({{1, 1, 1, 1}}, extents, Source{}, heap::detail::SumFold{}, Sink{out});
}
