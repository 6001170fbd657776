#pragma once

#include <heap/core/random.hpp>
#include <heap/qp/sparse_qp.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

/// Programs with a planted optimum, and the optimality conditions in plain loops that share nothing with the solver.
namespace heap::test {

using Numbers = std::vector<double>;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline Numbers times(const std::vector<Triplet>& matrix, const Numbers& x, std::size_t rows, bool transposed = false) {
  Numbers out(rows);
  for (const auto& [i, j, value] : matrix) out[transposed ? j : i] += value * x[transposed ? i : j];
  return out;
}

inline double dot_product(const Numbers& u, const Numbers& v) {
  return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
}

inline double objective(const SparseQp& qp, const Numbers& x) {
  return dot_product(x, times(qp.q, x, x.size())) / 2 + dot_product(qp.c, x) + qp.constant;
}

inline double violation(const SparseQp& qp, const Numbers& x) {
  const Numbers ax = times(qp.a, x, qp.b.size());
  double worst = 0;
  for (Index i = 0; i < std::ssize(ax); ++i) {
    worst = std::max(worst, i < qp.equalities ? std::abs(qp.b[i] - ax[i]) : qp.b[i] - ax[i]);
  }
  return worst;
}

/// How far a projected gradient step of length 1 moves (x, y): zero exactly at a KKT point.
inline double natural_residual(const SparseQp& qp, const Numbers& x, const Numbers& y) {
  const Numbers qx = times(qp.q, x, x.size());
  const Numbers aty = times(qp.a, y, x.size(), true);
  const Numbers ax = times(qp.a, x, y.size());
  double sum = 0;
  for (std::size_t j = 0; j < x.size(); ++j) {
    sum += std::abs(x[j] - std::clamp(x[j] - qx[j] - qp.c[j] + aty[j], qp.lower[j], qp.upper[j]));
  }
  for (Index i = 0; i < std::ssize(y); ++i) {
    sum += std::abs(i < qp.equalities ? ax[i] - qp.b[i] : std::min(y[i], ax[i] - qp.b[i]));
  }
  return sum;
}

struct PlantedQp {
  SparseQp qp;
  Numbers x;
  Numbers y;
};

/// Q has the given rank. About half the inequality rows and a third of the bounds are active at the optimum.
inline PlantedQp planted_qp(std::uint64_t seed, Index n, Index m, Index equalities, Index rank) {
  detail::Random random{seed};
  const auto normals = [&](Index count) {
    Numbers values(count);
    for (double& value : values) value = random.normal();
    return values;
  };
  PlantedQp planted{{.equalities = equalities}, normals(n), normals(m)};
  auto& [qp, x, y] = planted;
  std::vector<Numbers> factor(n);
  for (Numbers& row : factor) row = normals(rank);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n && rank > 0; ++i) qp.q.push_back({i, j, dot_product(factor[i], factor[j]) / n});
    for (Index i = 0; i < m; ++i) {
      if (random.uniform() < 0.6) qp.a.push_back({i, j, random.normal()});
    }
  }
  qp.b = times(qp.a, x, m);
  for (Index i = equalities; i < m; ++i) {
    qp.b[i] += std::min(y[i], 0.0);
    y[i] = std::max(y[i], 0.0);
  }
  qp.c = times(qp.a, y, n, true);
  const Numbers qx = times(qp.q, x, n);
  for (Index j = 0; j < n; ++j) {
    const Index kind = random.below(6);
    qp.lower.push_back(kind == 0 ? x[j] : kind < 4 ? x[j] - 1 : -infinity);
    qp.upper.push_back(kind == 1 ? x[j] : kind % 2 == 0 ? x[j] + 1 : infinity);
    qp.c[j] += (kind == 0 ? 1 : kind == 1 ? -1 : 0) * random.uniform(0.2, 1) - qx[j];
  }
  return planted;
}

}  // namespace heap::test
