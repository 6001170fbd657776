#pragma once

#include <heap/design/landscape.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// How to sample one integral E h(centre + Σ z_k root_k), where h is the terrain's function f, or exp(λ f).
///
/// Plain samples miss an h whose mass is far out, as for an option far from the money or a long-dated call, or narrow,
/// as for a hot spot. So normals about those modes join the standard one. And the axes of z are turned so that h varies
/// most along the first, which Sobol points cover best.
class Proposal {
 public:
  struct Component {
    Vector mean;
    Vector deviations;
  };

  NoiseRoot root;
  std::vector<Component> components;  // beside the standard normal
  double baseline = 0;                // a typical h
  double span = 0;                    // of h, over a first sample
  double offset = 0;                  // of λ f, which keeps its exponential in range

  HEAP_DIRECTS Proposal(const Terrain& terrain, const Vector& centre, NoiseRoot first_root, double lambda,
                        std::uint64_t key)
      : root(std::move(first_root)), landscape_(terrain, centre, root), noises_(landscape_.noises()), lambda_(lambda) {
    const PointSet pilot = normals(key, pilot_size, false);
    Landscape::Relief relief = landscape_.at(pilot);
    Vector sorted = relief.levels;
    std::erase_if(sorted, [](double level) { return !std::isfinite(level); });
    std::sort(sorted.begin(), sorted.end());
    typical_ = sorted.empty() ? 0 : sorted[sorted.size() / 2];
    for (const double level : sorted) seen_ = std::max(seen_, merit(level).first);
    double squares = 0;
    for (const double level : sorted) squares += std::exp(2 * (merit(level).first - seen_)) / pilot_size;
    if (seen_ > -HUGE_VAL) seen_ += std::log(squares) / 2;

    const PointSet sites = landscape_.sites(1);
    find_modes(sites, split_key(key, 1));
    offset = std::max(lambda * typical_, modes_.empty() ? -HUGE_VAL : modes_[0].height);
    baseline = lambda != 0 ? std::exp(lambda * typical_ - offset) : typical_;
    const auto h = [&](double level) { return lambda != 0 ? std::exp(std::min(lambda * level - offset, 0.0)) : level; };
    if (!sorted.empty()) span = std::abs(h(sorted.back()) - h(sorted.front()));
    turn(telling_directions(terrain, relief.slopes, sites));
    add_components();
  }

 private:
  static constexpr Index pilot_size = 256;
  static constexpr std::size_t most_modes = 8;
  static constexpr int most_turns = 8;
  static constexpr double rarity = 1.4;  // in log |h − typical|, above the pilot's root mean square

  struct Mode {
    Vector z;
    double height;  // log of |h − typical| times the density
  };

  /// log |h − typical|, or log h with a λ, and its derivative by f.
  std::pair<double, double> merit(double level) const {
    if (lambda_ != 0) return {lambda_ * level, lambda_};
    return {std::log(std::abs(level - typical_)), 1 / (level - typical_)};
  }

  Landscape::Merit merits() const {
    return [this](Index /*lane*/, double level) { return merit(level); };
  }

  PointSet normals(std::uint64_t key, Index count, bool widened) const {
    using V = Packet<double>;
    PointSet z = PointSet::unset(noises_, count);
    for (Index first = 0; first < count; first += V::size) {
      const double width = widened ? 1 << (4 * first / count) : 1;
      for (Index k = 0; k < noises_; ++k) z.packet(first).set(k, width * draw<V>(key, first, k).normal);
    }
    return z;
  }

  /// Climbs from the sites and from the best of a wide sample, and keeps the summits that the pilot has no feel for.
  void find_modes(const PointSet& sites, std::uint64_t key) {
    const PointSet wide = normals(key, pilot_size, true);
    const Vector ones(pilot_size, 1);
    const Vector tried = landscape_.heights(wide, {}, ones, merits()).levels;
    PointSet z(noises_, 2 * sites.count);
    Vector x(noises_);
    for (Index lane = 0; lane < sites.count; ++lane) {
      const auto group = std::span(tried).subspan(lane * pilot_size / sites.count, pilot_size / sites.count);
      wide.get(&*std::ranges::max_element(group) - tried.data(), x);
      z.set(sites.count + lane, x);
      sites.get(lane, x);
      z.set(lane, x);
    }
    const Vector heights = landscape_.climb(z, {}, ones, merits());
    std::vector<Index> order(z.count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](Index lane) { return heights[lane]; });
    for (const Index lane : order) {
      z.get(lane, x);
      const bool matters = heights[lane] > std::max(heights[order[0]], seen_) - 14;
      const bool is_rare = heights[lane] + inner(x, x) / 2 > seen_ + rarity;
      const auto is_near = [&](const Mode& known) {
        const Vector apart = difference(known.z, x);
        return inner(apart, apart) < 0.25;
      };
      if (matters && is_rare && modes_.size() < most_modes && std::ranges::none_of(modes_, is_near))
        modes_.push_back({x, heights[lane]});
    }
  }

  /// Vectors whose second moments rank the directions: gradients of f, the way to the modes, and normals of edges.
  std::vector<Vector> telling_directions(const Terrain& terrain, const PointSet& slopes, const PointSet& sites) const {
    std::vector<Vector> all;
    const auto add = [&](const PointSet& vectors, double weight, bool alike) {
      const std::size_t first = all.size();
      double squares = 0;
      for (Index p = 0; p < vectors.count; ++p) {
        Vector own(noises_);
        vectors.get(p, own);
        const double size = inner(own, own);
        if (!std::isnormal(size)) continue;
        for (double& entry : own) entry /= alike ? std::sqrt(size) : 1;
        squares += alike ? 1 : size;
        all.push_back(std::move(own));
      }
      for (Vector& own : std::span(all).subspan(first)) {
        for (double& entry : own) entry *= std::sqrt(weight / squares);
      }
    };
    add(slopes, 1, false);
    PointSet ways(noises_, std::min<Index>(std::ssize(modes_), 1));
    if (!modes_.empty()) ways.set(0, modes_[0].z);
    add(ways, 0.3, true);
    if (terrain.is_continuous) return all;
    Vector numbers;
    for (Index lane = 0; lane < sites.count; ++lane)
      numbers.push_back(static_cast<double>(lane / 2 % std::ssize(terrain.is_peak)));
    add(landscape_.at(normals(0x7E11, sites.count, false), numbers).slopes, 1, true);
    return all;
  }

  /// Reflects z so that its first axes are the leading eigenvectors of those moments, each found by the power method.
  void turn(std::vector<Vector> directions) {
    const Index dim = root.ref().dim;
    for (Index axis = 0; axis < std::min<Index>(noises_ - 1, most_turns) && !directions.empty(); ++axis) {
      Vector normal = leading_direction(directions, axis);
      if (normal.empty()) return;
      normal[axis] += normal[axis] < 0 ? -1 : 1;
      const double factor = -2 / inner(normal, normal);
      const auto reflect = [&](Vector& v) { add_scaled(v.data(), factor * inner(normal, v), normal.data(), noises_); };
      for (Vector& direction : directions) reflect(direction);
      for (Mode& mode : modes_) reflect(mode.z);
      Vector along(dim);
      for (Index k = 0; k < noises_; ++k) add_scaled(along.data(), normal[k], &root.rows()[k * dim], dim);
      for (double& entry : along) entry *= factor;
      root.add_outer_product(normal, along);
    }
  }

  /// Of length 1 and without the axes before `axis`; empty if nothing varies along the others.
  Vector leading_direction(const std::vector<Vector>& directions, Index axis) const {
    Vector leading(noises_);
    for (Index k = axis; k < noises_; ++k) leading[k] = 1 + std::sin(static_cast<double>(k * k));
    for (int iteration = 0; iteration < 8; ++iteration) {
      Vector next(noises_);
      for (const Vector& own : directions) add_scaled(&next[axis], inner(own, leading), &own[axis], noises_ - axis);
      const double length = std::sqrt(inner(next, next));
      if (!(length > 1e-20)) return {};
      for (Index k = 0; k < noises_; ++k) leading[k] = next[k] / length;
    }
    return leading;
  }

  /// Along each axis, the deviation of the normal that falls as the gentler side of the mode does; at most 1.
  Vector widths_of(const Mode& mode) const {
    Vector widths(noises_, 1);
    PointSet z(noises_, 2 * noises_);
    for (int round = 0; round < 6; ++round) {
      for (Index p = 0; p < z.count; ++p) {
        z.set(p, mode.z);
        z.row(p / 2)[p] += (p % 2 == 0 ? 2 : -2) * widths[p / 2];
      }
      const Vector heights = landscape_.heights(z, {}, Vector(z.count, 1), merits()).levels;
      for (Index k = 0; k < noises_; ++k) {
        const double fall = std::max(mode.height - std::max(heights[2 * k], heights[2 * k + 1]), 0.125);
        widths[k] = std::min(widths[k] * std::max(std::sqrt(2 / fall), 0.05), 1.0);
      }
    }
    return widths;
  }

  /// A narrow mode also gets a wider normal, as its tails may be heavier than a normal's.
  void add_components() {
    for (const Mode& mode : modes_) {
      Vector widths = widths_of(mode);
      double log_volume = 0;
      for (const double width : widths) log_volume += std::log(width);
      if (log_volume > -2 || inner(mode.z, mode.z) > 2) components.push_back({mode.z, Vector(noises_, 1)});
      if (log_volume > -2) continue;
      components.push_back({mode.z, widths});
      for (double& width : widths) width = std::min(width * (1 + 2 / std::sqrt(noises_)), 1.0);
      components.push_back({mode.z, widths});
    }
  }

  Landscape landscape_;
  Index noises_;
  double lambda_;
  double typical_ = 0;       // the pilot's median f
  double seen_ = -HUGE_VAL;  // log of the pilot's root mean square, as in `merit`
  std::vector<Mode> modes_;  // the highest first
};

}  // namespace heap::HEAP_SIMD::detail
