#pragma once

#include <heap/pde/problem.hpp>
#include <heap/pde/setting.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// On the rate:  sign ∂t u ≥ level + sign (growth u − curvature Δu).   On the state:  sign u ≥ level.
struct PointBound {
  bool on_rate;
  double sign;
  double growth;
  double curvature;
  bool moves;  // in time
  std::function<double(Point, double)> level;

  Function level_at(double t) const {
    return [this, t](Point x) { return level(x, t); };
  }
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

/// All that the references read of a problem: its right-hand side, and the process dX = b dt + σ dW that it names. The
/// *flat* coordinates are x, or log x under a lognormal diffusion. Times are the equation's, so a path runs from the
/// horizon down to 0.
class Process {
 public:
  explicit Process(Setting setting) : setting_(std::move(setting)) {
    require_positive(setting_.horizon, "horizon");
    setting_.require_no_events("a reference solver");
  }
  explicit Process(const Problem& problem) : Process(setting_of(problem)) {}

  int dim() const { return setting_.dim; }
  double horizon() const { return setting_.horizon; }
  double period() const { return setting_.period; }
  Interval region(int axis) const { return setting_.region[axis]; }
  bool is_logarithmic() const { return setting_.logarithmic; }
  bool is_constrained() const { return !setting_.constraints.empty(); }

  double flat(double x) const { return is_logarithmic() ? std::log(x) : x; }
  bool has_constant_sigma() const { return setting_.metric.varying == Varying::no; }

  /// For a constant σ: the covariance over unit time of the moves along two flat directions, and the variance on an
  /// axis.
  double covariance(Point a, Point b) const {
    double total = 0;
    for (int k = 0; k < setting_.metric.column_count(dim()); ++k) {
      double along_a = 0;
      double along_b = 0;
      for (int i = 0; i < dim(); ++i) {
        const double entry = setting_.metric.entry<Lane<double>>(i, k, dim(), {})[0];
        along_a += a[i] * entry;
        along_b += b[i] * entry;
      }
      total += along_a * along_b;
    }
    return total;
  }
  double variance(int axis) const { return setting_.dynamics->variance(axis); }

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

  Tensor<double> initial(const Tensor<double>& x) const {
    PointSet points(dim(), x.shape()[1]);
    points.coordinates.view().slice(1, 0, points.count).assign(x);
    return {Shape{points.count}, std::span<const double>(initial_values(setting_.initial, points)).first(points.count)};
  }

  /// b, in x.
  Tensor<double> drift(double t, const Tensor<double>& x) const {
    Tensor<double> drifts = stated_drift(t, x);
    if (is_logarithmic()) drifts *= x;
    return drifts;
  }

  /// An Euler-Maruyama step in the flat coordinates, which is exact for constant coefficients. It returns the part of
  /// the move that has mean zero.
  Tensor<double> advance(double t, Tensor<double>& x, double length, std::uint64_t key) const {
    const Index pitch = x.shape()[1];
    const Tensor<double> drifts = stated_drift(t, x);
    Tensor<double> shock(x.shape());
    Tensor<double> work(Shape{setting_.dynamics->work_rows(), V::size});
    for (Index p = 0; p < pitch; p += V::size) {
      setting_.dynamics->diffuse({dim(), t, {x.data() + p, pitch}}, length, key, p, {shock.data() + p, pitch},
                                 {work.data(), V::size});
    }
    if (is_logarithmic()) {
      shock = x * (exp(shock) - 1);
      x = (x + shock) * exp(drifts * length);
    } else {
      x += shock + drifts * length;
    }
    if (!all_finite(x)) throw RunError("a path of the equation's drift and diffusion is not finite");
    return shock;
  }

  /// F[u]
  Tensor<double> rhs(double t, const LocalState& state) const {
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

  /// Refuses a constraint that does not act on u or ∂t u at each point on its own. An equality is two bounds.
  std::vector<PointBound> bounds() const {
    std::vector<PointBound> all;
    for (const ConstraintData& c : setting_.constraints) {
      require(c.is_local() && c.factor() != 0, "a reference cannot impose the constraint ", c.signature());
      for (const double side : {1, -1}) {
        if (side < 0 && !c.is_equality) continue;
        const auto level = [c, side](Point x, double t) {
          return c.covers(x) ? side * c.sign * (c.level + (c.field ? c.field(x, t) : 0)) : -1e300;
        };
        all.push_back({c.on_rate(), side * c.factor(), c.growth(), c.curvature(), c.field_moves, level});
      }
    }
    return all;
  }

 private:
  using V = Packet<double>;

  /// Of x, or over x under a lognormal diffusion.
  Tensor<double> stated_drift(double t, const Tensor<double>& x) const {
    const Index pitch = x.shape()[1];
    Tensor<double> drifts(x.shape());
    for (Index p = 0; p < pitch; p += V::size) {
      setting_.dynamics->drift({dim(), t, {x.data() + p, pitch}}, {drifts.data() + p, pitch});
    }
    return drifts;
  }

  Setting setting_;
};

}  // namespace heap::HEAP_SIMD::detail
