#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/backend/cuda/launch.hpp>

#include <limits>

namespace heap::detail {

/// The tangents of a network's first layer along the columns of a constant σ, which are the same at every point. Where
/// there are many, the rows of the Cholesky factor of their Gram matrix stand in for them, as in `weight_roots_of`.
template <Real T>
struct Directions {
  static constexpr int width = 40;  // the most units of a hidden layer; narrower ones are filled with zeros

  T* data;

  HEAP_HD static constexpr int size(int dim) { return (width + 1) * width + dim; }
  HEAP_HD static bool are_triangular(int noises, int units) { return 3 * noises > 2 * units; }

  HEAP_HD T* row(int k) const { return data + k * width; }
  HEAP_HD T* squares() const { return row(width); }        // of each unit, summed over the directions
  HEAP_HD T* variances() const { return row(width + 1); }  // the diagonal of σσᵀ

  /// A whole block calls it, with `shared_bytes`. `weights` is [dim, units], and the features are `factor` times y.
  __device__ void find(const T* weights, int dim, int units, T factor, const Metric<T>& metric) const {
    const int noises = metric.column_count(dim);
    const auto sigma = [&](int i, int k) { return metric.template entry<Lane<T>>(i, k, dim, {})[0]; };
    T* tangents = shared_array<T>();
    T* gram = tangents + width * width;
    for (int i = thread_index(); i < dim; i += block_threads()) {
      T total = 0;
      for (int k = metric.is_diagonal() ? i : 0; k < (metric.is_diagonal() ? i + 1 : noises); ++k)
        total += square(sigma(i, k));
      variances()[i] = total;
    }
    for (int first = 0; first < noises; first += width) {
      for (int entry = thread_index(); entry < width * width; entry += block_threads()) {
        const int k = first + entry / width;
        const int end = k >= noises || entry % width >= units ? 0 : metric.is_diagonal() ? k + 1 : dim;
        T total = 0;
        for (int i = metric.is_diagonal() ? k : 0; i < end; ++i)
          total += sigma(i, k) * weights[i * units + entry % width];
        data[entry] = tangents[entry] = factor * total;
      }
      __syncthreads();  // the tangents are stored
      for (int entry = thread_index(); entry < width * width; entry += block_threads()) {
        T total = first > 0 ? gram[entry] : 0;
        for (int k = 0; k < width; ++k)
          total += tangents[k * width + entry / width] * tangents[k * width + entry % width];
        gram[entry] = total;
        if (entry % (width + 1) == 0) squares()[entry / width] = total;
      }
      __syncthreads();  // they have been read, and the matrix is stored
    }
    if (are_triangular(noises, units)) factorise(gram, units);
  }

  static constexpr Index shared_bytes = 2 * sizeof(T) * width * width;

 private:
  __device__ void factorise(T* gram, int units) const {
    for (int k = 0; k < units; ++k) {
      // The matrix may be singular. This shift is as small as the rounding that it guards against.
      const T pivot = gram[k * (width + 1)] + units * std::numeric_limits<T>::epsilon() * squares()[k];
      const T scale = pivot > 0 ? 1 / heap::sqrt(pivot) : 0;
      for (int entry = k * width + thread_index(); entry < units * width; entry += block_threads()) {
        const T across = gram[k * width + entry % width] * scale;
        if (entry / width == k) {
          data[entry] = entry % width < k ? 0 : entry % width == k ? pivot * scale : across;
        } else {
          gram[entry] -= gram[k * width + entry / width] * scale * across;
        }
      }
      __syncthreads();  // the next row is final
    }
  }
};

}  // namespace heap::detail
