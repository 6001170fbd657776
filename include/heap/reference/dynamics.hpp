#pragma once

#include <heap/pde/problem.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace heap::detail {

/// On the rate:  sign ∂t u ≥ level + sign (growth u − curvature Δu).   On the state:  sign u ≥ level + field(x).
struct PointBound {
  bool on_rate;
  double sign;
  double level;
  double growth;
  double curvature;
  Function field;
};

/// u and its derivatives at some points. A row holds one quantity, and its length is a multiple of `point_group`.
struct LocalState {
  Tensor<double> x;  // [dim, points]
  Tensor<double> gradient{x.shape()};
  Tensor<double> u{Shape{x.shape()[1]}};
  Tensor<double> diffusion{u.shape()};

  Index points() const { return u.size(); }

  /// [dim, points], with every point at `place`.
  static Tensor<double> repeated(Point place, Index points) {
    Tensor<double> copies(Shape{std::ssize(place), points});
    copies.view().assign(View<const double>(place.data(), {std::ssize(place), 1}));
    return copies;
  }
};

/// All that the references read of a problem: its right-hand side, and the process dX = b dt + σ dW behind its
/// second-order term. In the *flat* coordinates, x or log x, that process is a Brownian motion with drift.
class Dynamics {
 public:
  explicit Dynamics(Setting setting) : setting_(std::move(setting)) {}
  template <Equation E>
  explicit Dynamics(const Problem<E>& problem) : Dynamics(Access::data(problem)) {}

  int dim() const { return setting_.dim; }
  double horizon() const { return setting_.horizon; }
  double period() const { return setting_.period; }
  Interval region(int /*axis*/) const { return setting_.region; }
  bool is_logarithmic() const { return setting_.logarithmic; }
  bool is_constrained() const { return !setting_.constraints.empty(); }

  double flat(double x) const { return is_logarithmic() ? std::log(x) : x; }
  double flat_drift(int /*axis*/) const { return setting_.drift; }
  double flat_covariance(int i, int j) const {
    const auto [own, common] = setting_.metric;
    return (i == j ? own * own : 0) + common * (2 * own + dim() * common);
  }

  void require_point(Point x) const {
    require(std::ssize(x) == dim(), "x has ", x.size(), " coordinates, but the problem has ", dim());
    for (const double coordinate : x) {
      require_finite(coordinate, "each coordinate of x");
      require(!is_logarithmic() || coordinate > 0, "each coordinate of x must be a positive price, got ", coordinate);
    }
  }

  /// `function` at each column of `x`.
  static Tensor<double> map(const Function& function, const Tensor<double>& x, const char* name) {
    const auto [dim, points] = std::pair{x.shape()[0], x.shape()[1]};
    Tensor<double> values(Shape{points});
    std::vector<double> point(dim);
    for (Index p = 0; p < points; ++p) {
      for (Index i = 0; i < dim; ++i) point[i] = x.data()[i * points + p];
      require_finite(values.data()[p] = function(point), name);
    }
    return values;
  }

  Tensor<double> initial(const Tensor<double>& x) const { return map(setting_.initial, x, "the initial condition"); }

  /// b(x)
  Tensor<double> drift(const Tensor<double>& x) const {
    if (is_logarithmic()) return x * (flat_drift(0) + flat_covariance(0, 0) / 2);
    Tensor<double> constant(x.shape());
    constant += flat_drift(0);
    return constant;
  }

  /// Moves `x` on by `time`, exactly, and returns σ(x) ΔW at the start of the move.
  Tensor<double> advance(Tensor<double>& x, double time, std::uint64_t key) const {
    const Tensor<double> normals = random_normal<double>(x.shape(), key);
    const Tensor<double> shared = sum(normals, 0);
    Tensor<double> shock = (normals * setting_.metric.own + shared * setting_.metric.common) * std::sqrt(time);
    if (!is_logarithmic()) {
      x += shock + flat_drift(0) * time;
      return shock;
    }
    Tensor<double> scaled = shock * x;
    x *= exp(shock + flat_drift(0) * time);
    return scaled;
  }

  /// F[u]
  Tensor<double> rhs(double t, const LocalState& state) const {
    using V = Packet<double>;
    const Index pitch = state.points();
    Tensor<double> rates(state.u.shape());
    for (Index p = 0; p < pitch; p += V::size) {
      const PointState<V> at{dim(),
                             t,
                             V::load(state.u.data() + p),
                             V::load(state.diffusion.data() + p),
                             {state.x.data() + p, pitch},
                             {state.gradient.data() + p, pitch}};
      setting_.rhs(at).store(rates.data() + p);
    }
    return rates;
  }

  /// Refuses a constraint that does not act on u or ∂t u itself, everywhere.
  std::vector<PointBound> bounds() const {
    std::vector<PointBound> all;
    for (const ConstraintData& c : setting_.constraints) {
      require(c.is_pointwise() && c.form[0].weight != 0, "a reference cannot impose the constraint ", c.signature());
      all.push_back({c.on_rate, c.form[0].weight, c.level, c.growth, c.curvature, c.field});
    }
    return all;
  }

 private:
  Setting setting_;
};

}  // namespace heap::detail
