#pragma once

#include <heap/design/probes.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/tensor/matmul.hpp>

#include <array>
#include <span>
#include <vector>

/// A guide is a hypernetwork that emits a member's whole path of θ from the member's numbers alone:
///
///     θ(t) = θ(0) + Σ_j (t / horizon)^(j/2) W_j φ,
///
/// with j from 1, and φ some powers and products of the numbers. Its slope is the unroll's x⁰. Each period after an
/// event has matrices of its own, a time that starts with it, and a term for j = 0.
namespace heap::detail {

/// The solver's sample reaches further than paths do, to guard tails that a guide need not follow.
inline constexpr double guided_reach = 0.5;

/// Where a guide finds a member.
struct GuidedStart {
  Vector features{};  // φ
  Vector theta{};     // at time 0
  double error = 0;   // of its initial condition, relative
};

/// A time, by its period and the root of the share of that which is gone.
struct Moment {
  int period;
  double s;
};

using TimeBasis = std::array<double, Guide::degree + 1>;

/// The powers of s, with the zeroth last, or their derivatives by s.
inline TimeBasis time_basis(Moment moment, bool derivative = false) {
  TimeBasis basis{};
  double power = 1;
  for (int j = 0; j < Guide::degree; ++j, power *= moment.s) basis[j] = power * (derivative ? j + 1 : moment.s);
  basis.back() = moment.period > 0 && !derivative ? 1 : 0;
  return basis;
}

/// The stretches of time between a problem's events. It refers to the setting.
class Periods {
 public:
  explicit Periods(const Setting& setting) : setting_(setting), instants_(setting.timetable.instants()) {}

  int count() const { return static_cast<int>(instants_.size()) + 1; }
  double begin(int period) const { return period > 0 ? instants_[period - 1].t : 0; }
  double end(int period) const { return period + 1 < count() ? instants_[period].t : setting_.horizon; }
  double length(int period) const { return end(period) - begin(period); }
  double time(Moment moment) const { return std::lerp(begin(moment.period), end(moment.period), square(moment.s)); }

  /// The one that reaches the horizon. Only events at the horizon leave another after it.
  int last() const { return count() > 1 && length(count() - 1) == 0 ? count() - 2 : count() - 1; }

  /// Sets the clock and what the layers hold. As in `Restart`, a layer is on unless an event without one acts after it.
  void hold(const Guide& guide, Moment moment, Vector& theta) const {
    using Role = Guide::Held::Role;
    theta[0] = time(moment);
    if (moment.period == 0) return;
    const std::vector<Firing>& firings = instants_[moment.period - 1].firings;
    for (auto firing = firings.rbegin(); firing != firings.rend(); ++firing) {
      bool has_layer = false;
      for (const auto& [place, event, role] : guide.held) {
        if (role == Role::since) theta[place] = begin(moment.period);
        if (role == Role::since || event != setting_.timetable.number_of(*firing->event)) continue;
        theta[place] = role == Role::date ? firing->date : 1;
        has_layer = true;
      }
      if (!has_layer) return;
    }
  }

 private:
  const Setting& setting_;
  std::span<const Instant> instants_;
};

/// φ: 1, the numbers that the guide reads, their higher Legendre polynomials, and the products of its pairs.
inline Vector guide_features(const Guide& guide, std::span<const double> read) {
  const std::size_t count = read.size();
  Vector features{1};
  features.insert(features.end(), read.begin(), read.end());
  for (int n = 1; n < guide.powers; ++n) {
    for (const double x : read) {
      const double before = n > 1 ? features[features.size() - 2 * count] : 1;
      features.push_back(((2 * n + 1) * x * features[features.size() - count] - n * before) / (n + 1));
    }
  }
  for (std::size_t k = 0; k < guide.pairs.size(); k += 2)
    features.push_back(read[guide.pairs[k]] * read[guide.pairs[k + 1]]);
  return features;
}

inline Vector guide_features(const Model& model, const Setting& setting, const StatedNumbers& stated) {
  const Vector numbers = scaled_numbers(model, setting, stated);
  Vector read;
  for (const int place : model.learned.guide->reads) read.push_back(numbers[place]);
  return guide_features(*model.learned.guide, read);
}

/// Adds Σ_j basis_j W_j φ to θ, given those products as one row.
inline void add_emitted(Vector& theta, const View<const double>& row, const TimeBasis& basis, double factor = 1) {
  for (Index j = 0; j < row.size() / std::ssize(theta); ++j)
    add_scaled(theta.data(), factor * basis[j], row.data() + j * std::ssize(theta), std::ssize(theta));
}

/// A polynomial is weakest at the edges, so they get more than their share.
inline Problem member_to_learn(const Family& family, Random& random) {
  std::vector<double> shares(family.ranges().size());
  for (double& share : shares) share = std::clamp(random.uniform(-0.15, 1.15), 0.0, 1.0);
  return member_at(family, std::move(shares));
}

}  // namespace heap::detail
