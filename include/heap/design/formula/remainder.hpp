#pragma once

#include <heap/design/formula/frame.hpp>
#include <heap/design/tuning.hpp>

#include <algorithm>
#include <map>
#include <vector>

/// What an ansatz adds to the formula, for all that its own numbers cannot follow. Each part starts at zero, and is of
/// order 1 for parameters of order 1.
namespace heap::detail {

HEAP_DIRECTS inline Symbol free_quadratic(Blueprint& blueprint, const Frame& frame) {
  std::vector<Symbol> coordinates = frame.network_inputs();
  if (frame.is_tied()) {
    coordinates.push_back(square(coordinates[0]));
    return blueprint.unit(coordinates, {});
  }
  std::vector<Symbol> rows;
  rows.reserve(coordinates.size());
  for (int k = 0; k < frame.size(); ++k) rows.push_back(blueprint.unit(coordinates, {}));
  LinearSum total;
  for (int k = 0; k < frame.size(); ++k) total.add(1.0 / frame.size(), rows[k] * coordinates[k]);
  return std::move(total).total();
}

/// A function of one variable along each of some linear forms: a polynomial, and steps at evenly spaced knots.
class Expansions {
 public:
  explicit Expansions(int dim) : dim_(dim) {}

  /// `line` is the form at unit spread. Forms of one kind share their function, and one direction is taken once.
  HEAP_DIRECTS void add(const Combination& form, const Symbol& line, int kind) {
    Vector direction(dim_);
    for (const auto& [i, weight] : form.weights) direction[i] = weight;
    const auto is_parallel = [&](const Vector& known) {
      return square(inner(known, direction)) >= 0.999 * inner(known, known) * inner(direction, direction);
    };
    if (directions_.size() > tuning::most_knots || std::ranges::any_of(directions_, is_parallel)) return;
    directions_.push_back(std::move(direction));
    lines_[kind].push_back(line);
  }

  HEAP_DIRECTS Symbol record(Blueprint& blueprint, int most_knots, int degree) const {
    const auto count = static_cast<int>(std::max<std::size_t>(directions_.size(), 1));
    const int knots = std::min(count == 1 ? 2 * most_knots : most_knots, static_cast<int>(tuning::most_knots) / count);
    if (lines_.empty() || knots < tuning::least_knots) return 0;
    const double spacing = 2 * tuning::knot_reach / (knots - 1);
    std::vector<Symbol> basis;
    for (const auto& [kind, alike] : lines_) {
      for (int k = -degree; k < knots; ++k) {
        LinearSum total;
        for (const Symbol& z : alike) {
          const Symbol from_knot = (z + (tuning::knot_reach - k * spacing)) * (tuning::knot_sharpness / spacing);
          total.add(1 / std::sqrt(alike.size()), k < 0 ? pow(z, -k) * (1 / std::tgamma(1 - k)) : tanh(from_knot));
        }
        basis.push_back(std::move(total).total());
      }
    }
    return blueprint.unit(basis, {}) * (1 / std::sqrt(lines_.size()));
  }

 private:
  int dim_;
  std::vector<Vector> directions_;
  std::map<int, std::vector<Symbol>> lines_;  // by kind
};

/// A network on the features, which lead, and on the coordinates, which together count for less than those.
HEAP_DIRECTS inline std::vector<Symbol> network_on(Blueprint& blueprint, const Frame& frame,
                                                   const std::vector<Symbol>& features, const std::vector<int>& widths,
                                                   int outputs) {
  std::vector<Symbol> inputs = frame.network_inputs();
  const auto leading = static_cast<double>(features.size());
  const auto others = static_cast<double>(inputs.size());
  const double spread = leading > 0 ? std::min(1.0, tuning::coordinates_share * std::sqrt(leading / others)) : 1;
  for (Symbol& input : inputs) input *= spread;
  inputs.insert(inputs.end(), features.begin(), features.end());
  return blueprint.network(inputs, leading + square(spread) * others, widths, outputs);
}

/// A positive u counts less and less as it falls below the size that matters.
inline Symbol weight_at_depth(const Symbol& log_u, const Brief& brief) {
  return 1 / (1 + square(max(std::log(brief.typical) - log_u, 0) * (1 / tuning::full_weight_depth)));
}

/// The weight of a point's row of J. Far from its mean u counts by its relative error, or the tail of a call's payoff
/// would decide everything. A positive u always does.
HEAP_DIRECTS inline Symbol row_weight(const Symbol& u, const Brief& brief) {
  if (brief.typical == 0) return (1 / brief.scale) / sqrt(1 + square((u - brief.offset) * (0.5 / brief.scale)));
  const Symbol floored = u + tuning::least_positive;
  return weight_at_depth(log(floored), brief) / floored;
}

}  // namespace heap::detail
