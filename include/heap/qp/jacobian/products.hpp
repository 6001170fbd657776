#pragma once

#include <heap/qp/jacobian/factored.hpp>
#include <heap/qp/jacobian/products_cpu.hpp>

/// J X and Jᵀ R from the factors. Each takes a `finish` kernel that runs in the same launch, on values still in cache:
/// that is how the element-wise steps of an algorithm fuse with its products. A backend supplies `launch_image` and
/// `launch_transposed`.
namespace heap::detail {

struct NoFinish {
  template <LaneType V>
  HEAP_INLINE void operator()(Index /*member*/, Index /*point*/, Rows<V> /*scratch*/) const {}
};

template <Real T>
struct StoreFinish {
  Columns<T> out;

  HEAP_INLINE void operator()(Index member, Index column, Index parameter, T value) const {
    out(member, column)[parameter] = value;
  }
};

template <Real T, Backend B>
void require_columns(const Factored<T, B>& jacobian, const Shape& shape, Index columns, Index length,
                     const char* name) {
  require(shape == Shape{jacobian.batch(), columns, length}, name, " has the shape ", shape, ", expected ",
          Shape{jacobian.batch(), columns, length});
}

/// image [batch, columns, points] = J x [batch, columns, parameters].
///
/// The points form `slabs` equal runs. finish(member, point, scratch) is called for each point of the first run, as by
/// `for_each_point`, once every column of the image is stored at that place in every run.
template <Real T, Backend B, class Finish = NoFinish>
void multiply(const Factored<T, B>& jacobian, ConstView<T, B> x, const View<T, B>& image, Index slabs = 1,
              Index scratch_rows = 0, const Finish& finish = {}) {
  const Index columns = x.shape()[1];
  require_columns(jacobian, x.shape(), columns, jacobian.parameters(), "multiply: x");
  require_columns(jacobian, image.shape(), columns, jacobian.points(), "multiply: image");
  launch_image(jacobian, columns_of(x), columns, columns_of(image), slabs, scratch_rows, finish);
}

/// Calls finish(member, column, parameter, value) once for each entry of Jᵀ r, with r [batch, columns, points].
template <Real T, Backend B, class Finish>
void multiply_transposed_then(const Factored<T, B>& jacobian, ConstView<T, B> r, const Finish& finish) {
  require_columns(jacobian, r.shape(), r.shape()[1], jacobian.points(), "multiply_transposed: r");
  launch_transposed(jacobian, columns_of(r), r.shape()[1], finish);
}

/// out [batch, columns, parameters] = Jᵀ r.
template <Real T, Backend B>
void multiply_transposed(const Factored<T, B>& jacobian, ConstView<T, B> r, const View<T, B>& out) {
  require_columns(jacobian, out.shape(), r.shape()[1], jacobian.parameters(), "multiply_transposed: out");
  multiply_transposed_then(jacobian, r, StoreFinish<T>{columns_of(out)});
}

}  // namespace heap::detail
