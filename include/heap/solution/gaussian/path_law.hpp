#pragma once

#include <heap/solution/gaussian/law.hpp>

#include <deque>
#include <optional>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Where paths are at each event and at their end, if each period has a `GaussianLaw` and each event is linear in u.
/// Then u is the mean of one function of one normal vector: y at the first event that a path meets, and then its move
/// in each later period.
struct PathLaw {
  static constexpr Index most_coordinates = 1024;  // a sample's cost grows as their square

  std::vector<GaussianLaw> periods;  // in the order in which a path meets them
  Vector shift{};
  NoiseRoot root{};  // of the moves of all periods

  /// With events: that function, and the same with each payment times the time until it. Otherwise g is all.
  std::optional<Program> payments{};

  /// Of the equation and the events alone, whatever the constraints.
  HEAP_DIRECTS static std::optional<PathLaw> of(const Setting& setting, double t) {
    const std::span<const Instant> instants = setting.timetable.up_to(t);
    if ((1 + std::ssize(instants)) * setting.dim > most_coordinates) return std::nullopt;
    if (!setting.timetable.is_affine(t) || (!instants.empty() && setting.period > 0)) return std::nullopt;
    const LawFinder find(setting);
    PathLaw path;
    for (Index k = std::ssize(instants); k >= 0; --k) {
      std::optional<GaussianLaw> law =
          find({k > 0 ? instants[k - 1].t : 0, k < std::ssize(instants) ? instants[k].t : t});
      if (!law || (law->lambda != 0 && !instants.empty())) return std::nullopt;
      path.shift.insert(path.shift.end(), law->shift.begin(), law->shift.end());
      path.periods.push_back(*std::move(law));
    }
    path.root = instants.empty() ? path.periods[0].root
                                 : NoiseRoot(path.bridged_root(setting.dim), static_cast<int>(path.shift.size()));
    if (!instants.empty()) path.payments = path.record_payments(setting, instants);
    return path;
  }

  bool is_regular() const { return std::ranges::all_of(periods, &GaussianLaw::is_regular); }

 private:
  /// The orthogonal matrix of a Brownian bridge: its first row gives the whole move, and each other splits a stretch.
  Matrix bridge() const {
    const Index count = std::ssize(periods);
    Vector spreads;
    for (const GaussianLaw& law : periods) spreads.push_back(std::sqrt(law.length) + 1e-100);
    const auto along = [&](Index from, Index to, double sign, Vector& row) {
      const double squares = dot_product(&spreads[from], &spreads[from], to - from);
      for (Index k = from; k < to; ++k) row[k] = sign * spreads[k] / squares;
    };
    Matrix rows(1, Vector(count));
    along(0, count, 1, rows[0]);
    for (std::deque<std::pair<Index, Index>> open{{0, count}}; !open.empty(); open.pop_front()) {
      const auto [from, to] = open.front();
      if (to - from < 2) continue;
      const Index middle = (from + to) / 2;
      along(from, middle, 1, rows.emplace_back(count));
      along(middle, to, -1, rows.back());
      open.insert(open.end(), {{from, middle}, {middle, to}});
    }
    for (Vector& row : rows) {
      const double length = std::sqrt(inner(row, row));
      for (double& entry : row) entry /= length;
    }
    return rows;
  }

  /// Sobol points cover their first axes best, so those carry the longest stretches.
  Vector bridged_root(Index dim) const {
    Index columns = 0;
    for (const GaussianLaw& law : periods) columns = std::max(columns, Index{law.root.ref().noises});
    Vector whole;
    for (const Vector& row : bridge()) {
      for (Index k = 0; k < columns; ++k) {
        for (std::size_t b = 0; b < periods.size(); ++b) {
          const Vector& own = periods[b].root.rows();
          for (Index i = k * dim; i < (k + 1) * dim; ++i) whole.push_back(i < std::ssize(own) ? row[b] * own[i] : 0);
        }
      }
    }
    return whole;
  }

  HEAP_DIRECTS Program record_payments(const Setting& setting, std::span<const Instant> instants) const {
    const int dim = setting.dim;
    Recording recording(place_inputs(dim * static_cast<int>(periods.size())), any_operands);
    std::vector<Symbol> y(dim);
    std::vector<std::vector<Symbol>> places;
    const auto jump_after = [&](std::size_t b) -> const Jump& { return *instants[instants.size() - 1 - b].jump; };
    for (std::size_t b = 0; b < periods.size(); ++b) {
      for (int i = 0; i < dim; ++i) y[i] += recording.entries()[1 + b * dim + i];
      std::vector<Symbol>& x = places.emplace_back(y);
      for (int i = 0; i < dim && setting.logarithmic; ++i) x[i] = exp(y[i]);
      if (b == instants.size() || !jump_after(b).moves()) continue;
      y = jump_after(b).moved(x);
      for (int i = 0; i < dim && setting.logarithmic; ++i) y[i] = log(y[i]);
    }
    Symbol value = setting.initial({places.back().data(), dim, "x"}, 0);
    Symbol timed = 0;
    for (std::size_t b = periods.size(); b-- > 0;) {
      if (b < instants.size()) {
        value = jump_after(b).value(value, places[b]);
        timed = jump_after(b).value(timed, places[b]) - jump_after(b).value(0, places[b]);
      }
      value *= periods[b].growth;
      timed = periods[b].growth * timed + periods[b].length * value;
    }
    return recording.finish({value, timed});
  }
};

}  // namespace heap::HEAP_SIMD::detail
