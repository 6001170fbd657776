#pragma once

#include <heap/qp/jacobian/qp_gradient.hpp>
#include <heap/qp/unroll/norms.hpp>

namespace heap::detail {

/// The gradient with respect to the logarithm of each estimated norm. The norms scale τ and σ just as the exponentials
/// of their controls do, so it is a sum of those controls' gradients.
template <Real T>
struct NormSeedKernel {
  ControlLayout layout;
  const T* control_gradient;
  Index control_stride;
  bool one_slab;
  T* seeds;

  HEAP_INLINE void operator()(Index member) const {
    T primal = 0;
    T dual = 0;
    for (Index k = 0; k < layout.steps; ++k) {
      primal += control_gradient[member * control_stride + ControlLayout::tau(k)];
      dual += control_gradient[member * control_stride + layout.sigma(k)];
    }
    if (one_slab) {
      seeds[member] = -primal;
    } else {
      seeds[2 * member] = dual - primal;
      seeds[2 * member + 1] = -dual;
    }
  }
};

/// Differentiates the power iteration itself, not the norm that it approaches.
template <Real T, Backend B>
class NormAdjoint {
 public:
  explicit NormAdjoint(const NormEstimator<T, B>& forward)
      : image_(forward.image(0).shape()), vector_(forward.vector(0).shape()), seeds_(forward.squares(0).shape()) {}

  /// Adds to the gradients of J and of `pulling`, which may be one and the same.
  void run(const NormEstimator<T, B>& forward, const SampledQp<T, B>& qp, const Factored<T, B>& pulling,
           const ControlLayout& layout, ConstView<T, B> control_gradient, FactorGradient<T, B>& of_jacobian,
           FactorGradient<T, B>& of_pulling) {
    B::for_each(qp.batch(), NormSeedKernel<T>{layout, control_gradient.data(), control_gradient.stride(0),
                                              qp.slabs() == 1, seeds_.data()});
    // The estimate is the ratio of the lengths of the last two unnormalised images, so no earlier length matters.
    const auto add_length = [&](Index i, T sign) {
      image_ += forward.image(i) * (seeds_ * sign / (forward.squares(i) + 1e-30));
    };
    const Index last = forward.iterations();
    image_.view().assign(0);
    add_length(last, 1);
    for (Index i = last - 1; i >= 0; --i) {
      B::template for_each_point<T>(qp.batch(), qp.slab_size(), qp.constraints(),
                                    SelectRowsFinish<T>{rows_of(qp), columns_of(image_.view())});
      of_jacobian.add(qp.jacobian, image_, forward.vector(i));
      multiply_transposed_then(qp.jacobian, image_, forward.normaliser(i, qp.count, vector_.view()));
      of_pulling.add(pulling, forward.image(i), vector_);
      if (i == 0) break;
      multiply(pulling, vector_, image_.view());
      if (i == last - 1) add_length(i, -1);
    }
  }

 private:
  Tensor<T, B> image_;
  Tensor<T, B> vector_;
  Tensor<T, B> seeds_;
};

}  // namespace heap::detail
