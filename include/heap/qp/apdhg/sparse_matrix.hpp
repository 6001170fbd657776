#pragma once

#include <heap/backend/cpu/threads.hpp>
#include <heap/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

namespace heap {

/// One entry of a sparse matrix, zero-based. Entries at the same place add up.
struct Triplet {
  Index row;
  Index column;
  double value;
};

namespace detail {

/// Compressed rows, with the columns of each row in order.
class SparseMatrix {
 public:
  SparseMatrix(Index rows, Index columns, std::vector<Triplet> entries, const char* name)
      : columns_(columns), starts_(rows + 1) {
    for (const Triplet& e : entries) {
      require(e.row >= 0 && e.row < rows && e.column >= 0 && e.column < columns, name, " is ", rows, " by ", columns,
              " with indices from 0, but has an entry at (", e.row, ", ", e.column, ")");
    }
    std::stable_sort(entries.begin(), entries.end(), [](const Triplet& a, const Triplet& b) {
      return std::tie(a.row, a.column) < std::tie(b.row, b.column);
    });
    for (const Triplet& e : entries) {
      if (starts_[e.row + 1] == 0 || entries_.back().column != e.column) {
        entries_.push_back({e.column, 0});
        ++starts_[e.row + 1];
      }
      entries_.back().value += e.value;
      require(std::isfinite(entries_.back().value), name, "(", e.row, ", ", e.column, ") must be finite, got ",
              entries_.back().value);
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  Index rows() const { return std::ssize(starts_) - 1; }
  Index columns() const { return columns_; }

  double operator()(Index i, Index j) const {
    const auto entries = row(i);
    const auto found =
        std::partition_point(entries.begin(), entries.end(), [&](const Entry& e) { return e.column < j; });
    return found != entries.end() && found->column == j ? found->value : 0;
  }

  /// Calls visit(row, column, value) for each stored entry.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index i = 0; i < rows(); ++i) {
      for (const Entry& e : row(i)) visit(i, e.column, e.value);
    }
  }

  SparseMatrix transposed() const {
    std::vector<Triplet> entries;
    entries.reserve(entries_.size());
    for_each([&](Index i, Index j, double value) { entries.push_back({j, i, value}); });
    return {columns_, rows(), std::move(entries), "the transpose"};
  }

  void multiply(const double* x, double* out) const {
    parallel_for(rows(), 2 * std::ssize(entries_), [&](Index i) {
      double sum = 0;
      for (const Entry& e : row(i)) sum += e.value * x[e.column];
      out[i] = sum;
    });
  }

 private:
  struct Entry {
    Index column;
    double value;
  };

  std::span<const Entry> row(Index i) const { return {entries_.data() + starts_[i], entries_.data() + starts_[i + 1]}; }

  Index columns_;
  std::vector<Index> starts_;
  std::vector<Entry> entries_;
};

struct Equilibration {
  std::vector<double> column_scale;
  std::vector<double> row_scale;
};

/// Scales the matrix [Q Aᵀ; A 0] symmetrically: ten rounds of Ruiz, which bring the largest entry of each row near 1,
/// then one of Pock and Chambolle, on the rows' sums, which brings the norm to at most 1.
inline Equilibration equilibrate(const SparseMatrix& q, const SparseMatrix& a) {
  constexpr int ruiz_rounds = 10;
  const Index n = q.rows();
  std::vector<double> scale(n + a.rows(), 1);
  std::vector<double> size(scale.size());
  for (int round = 0; round <= ruiz_rounds; ++round) {
    std::fill(size.begin(), size.end(), 0);
    const auto count = [&](Index i, Index j, double value) {
      const double entry = std::abs(scale[i] * value * scale[j]);
      size[i] = round < ruiz_rounds ? std::max(size[i], entry) : size[i] + entry;
    };
    q.for_each(count);
    a.for_each([&](Index i, Index j, double value) {
      count(n + i, j, value);
      count(j, n + i, value);
    });
    for (Index i = 0; i < std::ssize(scale); ++i) {
      if (size[i] > 0) scale[i] /= std::sqrt(size[i]);
    }
  }
  return {{scale.begin(), scale.begin() + n}, {scale.begin() + n, scale.end()}};
}

}  // namespace detail
}  // namespace heap
