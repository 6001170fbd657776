#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/learn/operator/hypernetwork.hpp>
#include <heap/learn/operator/training_record.hpp>
#include <heap/pde/problem.hpp>
#include <heap/qp/unroll/controls.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace heap {

/// The values that a named number takes in a family of problems.
struct Range {
  std::string name;
  double lower = 0;
  double upper = 0;
};

enum class OperatorKind {
  heap,  // the hypernetwork steers an unroll of A-PDHG
  cso,   // it emits dθ/dt itself: the baseline of Gaby and Ye (2024)
};

/// The form and size of a learned operator. CSO has no unroll, and only its loss knows of the box.
struct OperatorOptions {
  int points = 0;              // sampled in each time step; 0 lets training choose
  int iterations = 4;          // K, the unrolled steps
  int columns = 1;             // E
  bool preconditioned = true;  // false gives the paper's form
  double damping = 2;          // of the preconditioner
  double box = 0;              // a bound on each entry of dθ/dt; 0 for none
  int width = 64;              // of the hypernetwork
  int blocks = 2;              // its residual blocks
  int time_steps = 0;          // of RK4; 0 lets training choose
  OperatorKind kind = OperatorKind::heap;
};

namespace detail {

/// The values that a family's `StatedNumbers` take.
struct StatedRanges {
  std::uint64_t form = 0;  // 0 if it is not known, or not the same in all members
  std::vector<double> lower{};
  std::vector<double> upper{};
  std::vector<double> causes{};     // for each, the place of the one parameter that moves it, or else −1
  std::vector<Range> parameters{};  // of the family
};

/// The form of a hypernetwork that emits whole paths of θ; see learn/guide/guide.hpp.
struct Guide {
  static constexpr int degree = 4;  // of its polynomials in time
  static constexpr int most_periods = 64;
  static constexpr int last_views = 32;  // of a lesson, in the period that ends at the horizon
  static constexpr int other_views = 8;  // and in each of the others
  static constexpr int lesson_points = 64;

  /// A number of θ that an event's layer holds fixed through a period.
  struct Held {
    enum class Role { is_on, date, since };

    int place = 0;
    int event = 0;
    Role role = Role::since;
  };

  std::vector<int> reads{};  // places among the coefficients and then the stated numbers
  int powers = 2;            // the highest of each of them
  std::vector<int> pairs{};  // of places among the reads, whose products are features too
  std::vector<int> free{};   // the places in θ of the formula's numbers that the initial condition moves
  int periods = 1;           // between the events
  std::vector<Held> held{};
  double gain = 0.0625;   // of the unroll's corrections
  double damping = 1e-2;  // the unroll's, for blocks with one delta
  double error = 1;       // the largest among the members that were held out

  Index features() const { return 1 + std::ssize(reads) * powers + std::ssize(pairs) / 2; }
  int terms() const { return degree + (periods > 1 ? 1 : 0); }
  int lesson_views() const { return last_views + (periods - 1) * other_views; }
  Shape weight_shape(Index parameters) const { return {periods, features(), terms() * parameters}; }
};

/// What only the library reads of a model.
struct Learned {
  Ansatz ansatz;
  std::vector<double> base;   // θ fitted to the family's central member
  double fit_error = 0;       // its relative error
  double state_scale = 1;     // the hypernetwork reads (θ − base) / state_scale
  double velocity_scale = 1;  // and emits x⁰ in units of velocity_scale
  std::vector<float> weights;
  bool random_start = false;  // then `base` is one more random network
  std::optional<TrainingState> unfinished{};
  std::vector<std::string> family{};  // see `family_recipe`; none in a model of format 1 or 2
  StatedRanges stated{};
  std::optional<Guide> guide{};  // whose weights are then the model's
  std::vector<double>
      start_slopes{};  // of its free numbers, a row for each feature, or for each up to the first degree
};

}  // namespace detail

/// How far the run of a checkpoint had come. Its budget is one of the two, and the other is 0.
struct Checkpoint {
  int step;
  double seconds;
  std::uint64_t seed;
  int budget_steps;
  double budget_minutes;
};

/// A trained operator and the problems that it is for. It is plain host data, and serves every backend.
struct Model {
  std::string equation;
  int dim = 0;
  std::vector<std::string> constraints;  // their kinds
  std::vector<Range> coefficients;       // of the equation, the domain and the constraints, as trained
  OperatorOptions options;
  TrainingRecord training;
  detail::Learned learned;
  std::optional<Problem> problem{};  // the central member of its family; none in a model of format 1 or 2

  /// Whether it comes from an unfinished run, which `TrainOptions::resume` can continue exactly. It solves like any
  /// other model, with the best weights so far.
  bool is_checkpoint() const { return learned.unfinished.has_value(); }

  std::optional<Checkpoint> checkpoint() const {
    if (!is_checkpoint()) return std::nullopt;
    const detail::TrainingState& state = *learned.unfinished;
    return Checkpoint{state.step, state.seconds, state.seed, state.budget_steps, state.budget_minutes};
  }

  /// Leaves the model with the best weights so far, without what training would need to go on.
  void drop_checkpoint() { learned.unfinished.reset(); }
};

namespace detail {

inline UnrollSettings unroll_settings(const OperatorOptions& options) {
  return {options.iterations, options.columns, options.preconditioned, options.damping};
}

/// The hypernetwork reads θ, the time and the coefficients. Its last outputs are x⁰, which is all that CSO has.
inline HypernetworkSizes hypernetwork_sizes(const Model& model) {
  const Index parameters = model.learned.ansatz.parameters();
  const OperatorOptions& options = model.options;
  const Index steering =
      options.kind == OperatorKind::cso ? 0 : ControlLayout{options.iterations, options.columns}.start();
  return {parameters + 1 + std::ssize(model.coefficients), steering + parameters, options.width, options.blocks};
}

/// In units of the ansatz's scale: the rate that moves u by a thousandth of that over the longest horizon.
inline double negligible_rate(const Model& model) {
  for (const Range& range : model.coefficients) {
    if (range.name == "horizon") return 1e-3 / range.upper;
  }
  return 1e-3;
}

inline void validate(const Range& range) {
  require(std::isfinite(range.lower) && std::isfinite(range.upper) && range.lower <= range.upper, "the range of ",
          range.name, " must be finite and ordered, got [", range.lower, ", ", range.upper, "]");
}

inline void validate(const OperatorOptions& options) {
  require_between(options.points, 0, 1 << 20, "points");
  require_between(options.iterations, 1, 1000, "iterations");
  require_between(options.columns, 1, 256, "columns");
  require_positive(options.damping, "damping");
  require(std::isfinite(options.box) && options.box >= 0, "box must be positive, or 0 for none, got ", options.box);
  require_between(options.width, 1, 1e6, "width");
  require_between(options.blocks, 0, 1000, "blocks");
  require_between(options.time_steps, 0, 1e5, "time_steps");
  require_between(static_cast<int>(options.kind), 0, 1, "kind");
}

inline void validate(const Guide& guide, std::size_t numbers, Index parameters) {
  require(std::ssize(guide.free) <= std::min<Index>(parameters, 4096), "the model's guide frees ", guide.free.size(),
          " numbers");
  for (const int place : guide.free)
    require_between(place, 1, static_cast<double>(parameters) - 1, "a place that the model's guide frees");
  require(guide.reads.size() <= 4096, "the model's guide reads ", guide.reads.size(), " numbers");
  for (const int place : guide.reads)
    require_between(place, 0, static_cast<double>(numbers) - 1, "a place that the model's guide reads");
  require_between(guide.powers, 1, 16, "the powers of the model's guide");
  require(guide.pairs.size() % 2 == 0, "the model's guide has half a pair");
  for (const int place : guide.pairs)
    require_between(place, 0, static_cast<double>(guide.reads.size()) - 1, "a place in a pair of the model's guide");
  require_between(guide.periods, 1, Guide::most_periods, "the periods of the model's guide");
  for (const Guide::Held& held : guide.held)
    require_between(held.place, 1, static_cast<double>(parameters) - 1, "a place that the model's guide holds");
  require_between(guide.gain, 0, 1, "the model's gain");
  require_positive(guide.damping, "the damping of the model's guide");
}

/// Kernels trust these sizes, so a model from a file or a user's hands passes here first.
inline void validate(const Model& model) {
  const Learned& learned = model.learned;
  require(!learned.weights.empty(), "the model is empty: it comes from `train` or from a file");
  validate(model.options);
  require(model.options.points > 0 && model.options.time_steps > 0,
          "the model's points and time_steps must be positive");
  for (const Range& range : model.coefficients) validate(range);
  learned.ansatz.validate();
  require(learned.ansatz.traits().has_clock == learned.guide.has_value(),
          "a model has a formula ansatz if and only if it has a guide");
  require(learned.ansatz.dim == model.dim, "the model's dim is ", model.dim, ", its ansatz's ", learned.ansatz.dim);
  require_positive(learned.state_scale, "the model's state_scale");
  require_positive(learned.velocity_scale, "the model's velocity_scale");
  require_finite(learned.fit_error, "the model's fit_error");

  const auto require_array = [](const auto& array, Index size, const char* name) {
    require(std::ssize(array) == size, "the model's ", name, " has ", array.size(), " numbers, expected ", size);
    require(std::all_of(array.begin(), array.end(), [](double x) { return std::isfinite(x); }), "the model's ", name,
            " is not finite");
  };
  require_array(learned.base, learned.ansatz.parameters(), "base");
  const StatedRanges& stated = learned.stated;
  for (const auto* numbers : {&stated.lower, &stated.upper, &stated.causes})
    require_array(*numbers, std::ssize(stated.lower), "stated ranges");
  for (const double cause : stated.causes)
    require_between(cause, -1, static_cast<double>(stated.parameters.size()) - 1, "a cause of the model's");
  if (const std::optional<Guide>& guide = learned.guide) {
    validate(*guide, model.coefficients.size() + stated.lower.size(), learned.ansatz.parameters());
    const Index linear = (1 + std::ssize(guide->reads)) * std::ssize(guide->free);
    const Index whole = guide->features() * std::ssize(guide->free);
    require_array(learned.start_slopes, std::ssize(learned.start_slopes) > linear ? whole : linear, "start_slopes");
  }
  require_array(learned.weights,
                learned.guide ? learned.guide->weight_shape(learned.ansatz.parameters()).size()
                              : Hypernetwork<float>::weight_count(hypernetwork_sizes(model)),
                "weights");
  if (!learned.unfinished) return;
  validate(*learned.unfinished, std::ssize(learned.weights), std::ssize(learned.base),
           learned.guide ? learned.guide->lesson_views() * Guide::lesson_points : 0);
  require(learned.unfinished->step <= model.training.steps, "the checkpoint has more steps than its model");
}

}  // namespace detail
}  // namespace heap
