#pragma once

#include <heap/ansatz/fit/fit.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace heap::detail {

/// The Fourier factors of a periodic function, supposing it is a constant plus a product over `axes`: each is read off
/// the line through one anchor point. Least squares could not find them, as a product of many factors is nearly zero
/// almost everywhere.
class ProductFit {
 public:
  ProductFit(const FunctionData& g, const PointSet& probes, std::vector<int> axes, double period)
      : dim_(static_cast<int>(probes.dim())), axes_(std::move(axes)), period_(period) {
    std::vector<double> values = initial_values(g, probes);
    values.resize(probes.count);
    std::vector<double> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    for (double& value : values) value -= sorted[sorted.size() / 2];
    const Index farthest = std::max_element(values.begin(), values.end(), smaller_in_size) - values.begin();
    std::vector<double> anchor(dim_);
    probes.get(farthest, anchor);
    offset_ = offset_near(g, anchor);
    PointSet on_line(dim_, grid);
    for (int k = 0; k < grid; ++k) on_line.set(k, anchor);
    // Climbing each line moves the anchor away from the factors' zeros.
    for (const int axis : axes_) {
      for (int k = 0; k < grid; ++k) on_line.row(axis)[k] = position(k);
      std::vector<double> line = g(on_line);
      for (double& value : line) value -= offset_;
      const auto peak = std::max_element(line.begin(), line.end(), smaller_in_size);
      std::fill_n(on_line.row(axis), grid, position(static_cast<int>(peak - line.begin())));
      amplitude_ = *peak;
      for (double& value : line) value = amplitude_ != 0 ? value / amplitude_ : 1;
      add_factor(line);
    }
  }

  /// The fewest harmonics that hold every factor.
  int modes() const { return modes_; }

  Ansatz ansatz(int rank, int modes) const {
    return {.dim = dim_,
            .form = ProductForm{{axes_, 2 * std::numbers::pi / period_}, rank, modes},
            .offset = offset_,
            .scale = (amplitude_ != 0 ? std::abs(amplitude_) : 1) * size_};
  }

  /// The product is the first term. Each further term starts with one factor at zero, so it adds nothing yet, and has
  /// the others near the first term's, since an unrelated product is orthogonal to all that the solution needs.
  std::vector<double> parameters(const Ansatz& ansatz) const {
    const auto& form = std::get<ProductForm>(ansatz.form);
    const int terms = 2 * form.modes + 1;
    const auto axes = static_cast<int>(axes_.size());
    std::vector<double> theta(ansatz.parameters());
    Random random{0x9120};
    for (int k = 0; k < axes; ++k) {
      const double amplitude = k == 0 ? amplitude_ * size_ / ansatz.scale : 1;
      for (int b = 0; b < terms; ++b) {
        const double coefficient = b < std::ssize(factors_[k]) ? factors_[k][b] : 0;
        double* row = theta.data() + Index{k * terms + b} * form.rank;
        row[0] = amplitude * coefficient;
        for (int r = 1; r < form.rank; ++r) {
          if ((r - 1) % axes != k) row[r] = coefficient + random.normal() / std::sqrt(axes * (1.0 + b));
        }
      }
    }
    return theta;
  }

 private:
  static constexpr int most_modes = 16;
  static constexpr int grid = 128;

  static bool smaller_in_size(double a, double b) { return std::abs(a) < std::abs(b); }
  double position(int k) const { return period_ * (static_cast<double>(k) / grid - 0.5); }

  /// The c for which g − c has equal products on the two diagonals of a rectangle, as a product has.
  double offset_near(const FunctionData& g, std::vector<double> x) const {
    if (axes_.size() < 2) return 0;
    const double step = 0.37 * period_;
    const double first = g(x);
    x[axes_[0]] += step;
    const double second = g(x);
    x[axes_[1]] += step;
    const double third = g(x);
    x[axes_[0]] -= step;
    const double fourth = g(x);
    const double twist = first + third - second - fourth;
    const double offset = first - (first - second) * ((first - fourth) / twist);
    return std::isfinite(offset) && std::abs(offset) > 1e-9 * std::abs(twist) &&
                   std::abs(twist) > 1e-12 * std::abs(offset)
               ? offset
               : 0;
  }

  void add_factor(const std::vector<double>& line) {
    std::vector<double> coefficients(2 * most_modes + 1);
    for (int k = 0; k < grid; ++k) {
      coefficients[0] += line[k] / grid;
      for (int b = 1; b < 2 * most_modes; b += 2) {
        const double angle = std::numbers::pi * (b + 1) * position(k) / period_;
        coefficients[b] += line[k] * std::numbers::sqrt2 * std::sin(angle) / grid;
        coefficients[b + 1] += line[k] * std::numbers::sqrt2 * std::cos(angle) / grid;
      }
    }
    const double length = std::sqrt(dot_product(coefficients.data(), coefficients.data(), std::ssize(coefficients)));
    for (int b = 0; b <= 2 * most_modes; ++b) {
      coefficients[b] /= length > 0 ? length : 1;
      if (std::abs(coefficients[b]) > 1e-7) modes_ = std::max(modes_, (b + 1) / 2);
    }
    size_ *= length > 0 ? length : 1;
    factors_.push_back(std::move(coefficients));
  }

  int dim_;
  std::vector<int> axes_;
  double period_;
  std::vector<std::vector<double>> factors_;  // each of unit length
  double offset_ = 0;
  double amplitude_ = 0;  // g at the anchor, less the offset
  double size_ = 1;       // the product of the lengths taken out of the factors
  int modes_ = 1;
};

}  // namespace heap::detail
