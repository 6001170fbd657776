#pragma once

#include <heap/design/probes.hpp>

#include <utility>

namespace heap::HEAP_SIMD::detail {

/// A `NoiseRoot` as a kernel sees it.
struct NoiseRootRef {
  static constexpr int dense = -1;

  int noises = 0;
  int dim = 0;
  int rank = dense;

  HEAP_INLINE int size() const { return rank == dense ? noises * dim : (1 + 2 * rank) * dim; }

  /// y = Σ z_k row_k, or if `transposed` the products of `in` with the rows.
  template <LaneType V>
  HEAP_HD void apply(const double* numbers, ConstRows<V> in, Rows<V> out, bool transposed = false) const {
    if (rank == dense) {
      return transposed ? dense_into<V>(out, {numbers, 1, dim}, dim, noises, in)
                        : dense_into<V>(out, {numbers, dim, 1}, noises, dim, in);
    }
    for (int i = 0; i < dim; ++i) out.set(i, in[i] * numbers[i]);
    for (int r = 0; r < rank; ++r) {
      const double* from = numbers + (1 + 2 * r + (transposed ? 1 : 0)) * dim;
      const double* to = numbers + (2 + 2 * r - (transposed ? 1 : 0)) * dim;
      V along = 0;
      for (int i = 0; i < dim; ++i) along += in[i] * from[i];
      for (int i = 0; i < dim; ++i) out.add(i, along * to[i]);
    }
  }
};

/// The matrix, with a row for each noise, that turns standard normals into a move. One that is a diagonal plus a few
/// outer products is applied as such, in a time that grows only as the dimension.
class NoiseRoot {
 public:
  NoiseRoot() = default;
  NoiseRoot(Vector rows, int dim) : ref_{static_cast<int>(rows.size()) / dim, dim}, rows_(std::move(rows)) {}

  static NoiseRoot diagonal(const Vector& entries) {
    const auto dim = static_cast<int>(entries.size());
    NoiseRoot root(Vector(entries.size() * entries.size()), dim);
    for (int i = 0; i < dim; ++i) root.rows_[Index{i} * (dim + 1)] = entries[i];
    root.ref_.rank = 0;
    root.parts_ = entries;
    return root;
  }

  const NoiseRootRef& ref() const { return ref_; }
  const Vector& rows() const { return rows_; }
  const Vector& numbers() const { return ref_.rank == NoiseRootRef::dense ? rows_ : parts_; }

  /// Adds by_noise[k] · move to row k.
  void add_outer_product(const Vector& by_noise, const Vector& move) {
    for (Index k = 0; k < ref_.noises; ++k) add_scaled(&rows_[k * ref_.dim], by_noise[k], move.data(), ref_.dim);
    if (ref_.rank == NoiseRootRef::dense) return;
    for (const Vector* part : {&by_noise, &move}) parts_.insert(parts_.end(), part->begin(), part->end());
    if (++ref_.rank * dense_speed > ref_.dim) ref_.rank = NoiseRootRef::dense;
  }

 private:
  static constexpr int dense_speed = 6;  // an outer product takes as long as this many dense rows

  NoiseRootRef ref_;
  Vector rows_;
  Vector parts_;  // the diagonal, and then the two vectors of each product
};

}  // namespace heap::HEAP_SIMD::detail
