#pragma once

#include <heap/qp/apdhg/apdhg.hpp>
#include <heap/qp/jacobian/products.hpp>
#include <heap/qp/jacobian/sampled_qp.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace heap::detail {

/// Q = J₀ᵀJ₀ / count and the stencil's rows of one `SampledQp`, as products with its factored Jacobian.
template <Real T, Backend B>
struct SampledOperator {
  static constexpr bool is_sampled = true;
  using In = View<const T, B>;
  using Out = View<T, B>;

  const SampledQp<T, B>& qp;
  Out image;  // [slabs, slab_size] of scratch

  void multiply_q(In x, Out out) const {
    weighted_residual_image(x);
    pull_back(out);
  }

  void multiply_a(In x, Out out) const {
    push_forward(x);
    out.assign(0);
    for_each_coefficient([&](Index row, Index slab, double weight) { rows_of(out, row) += weight * image[slab]; });
  }

  void multiply_a_transposed(In y, Out out) const {
    image.assign(0);
    spread(y, 1);
    pull_back(out);
  }

  /// One product with Jᵀ serves the objective and the rows.
  void gradient(In x, In y, Out out) const {
    weighted_residual_image(x);
    spread(y, -1);
    pull_back(out);
  }

  /// c = −J₀ᵀ target / count.
  void linear_term(Out out) const {
    image.assign(0);
    image[0].assign(qp.target[0][0] * (-1 / static_cast<double>(qp.count)));
    pull_back(out);
  }

 private:
  template <class V>
  static V as_column(const V& vector) {
    return vector.reshaped({1, 1, vector.size()});
  }
  template <class V>
  V rows_of(const V& vector, Index constraint) const {
    return vector.slice(0, constraint * qp.slab_size(), qp.slab_size());
  }

  void push_forward(In x) const { multiply(qp.jacobian, as_column(x), as_column(image), qp.slabs()); }
  void pull_back(Out out) const { multiply_transposed(qp.jacobian, as_column(image), as_column(out)); }

  void weighted_residual_image(In x) const {
    push_forward(x);
    image[0] *= 1 / static_cast<double>(qp.count);
    image.slice(0, 1, qp.slabs() - 1).assign(0);
  }

  void spread(In y, double sign) const {
    for_each_coefficient([&](Index row, Index slab, double weight) { image[slab] += sign * weight * rows_of(y, row); });
  }

  template <class Visit>
  void for_each_coefficient(const Visit& visit) const {
    for (Index at = 0; at < std::ssize(qp.host_stencil); ++at) {
      if (qp.host_stencil[at] != 0) visit(at / qp.slabs(), at % qp.slabs(), qp.host_stencil[at]);
    }
  }
};

/// A-PDHG as the velocity of a time step. Run to a tolerance it starts from its previous answer; with a fixed count it
/// starts from zero. It allocates only when the sizes change.
template <Real T, Backend B>
class SampledApdhg {
 public:
  /// JᵀJ has a dominant eigenvalue and is too ill-conditioned for a tight tolerance.
  static constexpr ApdhgOptions defaults{.tolerance = 1e-3,
                                         .max_iterations = 2000,
                                         .check_interval = 20,
                                         .power_iterations = 10,
                                         .verify_operator = false};

  /// `iterations` fixes the count; 0 runs to the tolerance.
  explicit SampledApdhg(Index iterations = 0, const ApdhgOptions& options = defaults) : options_(options) {
    require(iterations >= 0, "iterations must not be negative, got ", iterations);
    if (iterations > 0) options_.iterations = iterations;
  }

  /// `v` is contiguous, with one entry for each parameter. It becomes NaN when the status is `diverged`.
  HEAP_DIRECTS QpReport solve(const SampledQp<T, B>& qp, const View<T, B>& v) {
    require(qp.batch() == 1, "A-PDHG solves one program at a time, got a batch of ", qp.batch());
    const View<T, B> answer = v.reshaped({qp.parameters()});
    resize(qp);
    State& s = *state_;
    const SampledOperator<T, B> products{qp, s.image.view()};
    const View<const T, B> b = qp.bounds.view().reshaped({s.y.size()});
    products.linear_term(s.c.view());
    s.lower.view().assign(-qp.box);
    s.upper.view().assign(qp.box);
    if (options_.iterations) s.x.view().assign(0);
    s.y.view().assign(0);  // the rows belong to new points, so the old multipliers mean nothing

    maximum_into(s.sizes.view().slice(0, 0, 1), abs(qp.target[0][0]));
    maximum_into(s.sizes.view().slice(0, 1, 1), abs(s.c));
    maximum_into(s.sizes.view().slice(0, 2, 1), abs(b));
    T sizes[3];
    B::download(sizes, s.sizes.data(), sizeof(sizes));
    QpReport report{.status = QpStatus::diverged, .residuals = {.error = std::numeric_limits<double>::infinity()}};
    if (std::isfinite(sizes[0] + sizes[1] + heap::max(sizes[2], T{0}))) {
      // Units from the data make the tolerance mean the same at any scale of u.
      const double rate = sizes[0] > 0 ? sizes[0] : 1;
      const QpUnits units{.row = rate, .gradient = sizes[1] > 0 ? sizes[1] : 1.0, .objective = 0.1 * rate * rate};
      report = s.solver.solve(products, {.c = s.c, .b = b, .lower = s.lower, .upper = s.upper, .units = units},
                              s.x.view(), s.y.view(), options_);
    }
    report.status == QpStatus::diverged ? answer.assign(std::numeric_limits<T>::quiet_NaN()) : answer.assign(s.x);
    return report;
  }

 private:
  struct State {
    Index n;
    Index m;
    Tensor<T, B> image;
    Tensor<T, B> c{Shape{n}}, lower{Shape{n}}, upper{Shape{n}}, x{Shape{n}}, y{Shape{m}}, sizes{Shape{3}};
    Apdhg<T, B> solver{n, m};

    State(Index variables, Index rows, const Shape& slabs) : n(variables), m(rows), image(slabs) {}
  };

  void resize(const SampledQp<T, B>& qp) {
    const Shape slabs{qp.slabs(), qp.slab_size()};
    if (state_ && state_->n == qp.parameters() && state_->m == qp.bounds.size() && state_->image.shape() == slabs)
      return;
    state_.emplace(qp.parameters(), qp.bounds.size(), slabs);
  }

  ApdhgOptions options_;
  std::optional<State> state_;
};

}  // namespace heap::detail
