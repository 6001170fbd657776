#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/learn/hypernetwork.hpp>
#include <heap/qp/unroll_controls.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace heap {

/// The values that a named number takes in a family of problems.
struct Range {
  std::string name;
  double lower = 0;
  double upper = 0;
};

/// The form and size of a learned operator.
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
};

namespace detail {

/// What only the library reads of a model.
struct Learned {
  Ansatz ansatz;
  std::vector<double> base;   // θ fitted to the family's central member
  double fit_error = 0;       // its relative error
  double state_scale = 1;     // the hypernetwork reads (θ − base) / state_scale
  double velocity_scale = 1;  // and emits x⁰ in units of velocity_scale
  std::vector<float> weights;
};

}  // namespace detail

/// What training did. The losses are those of fixed validation members along the operator's own solutions.
struct TrainingRecord {
  int steps = 0;
  double seconds = 0;
  double untrained_loss = 0;
  double loss = 0;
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
};

namespace detail {

/// Calls visit(name, field) for every field of a model, const or not. A field is a bool, int, double, string or
/// AnsatzKind, or a vector of int, float, double, string or Range.
template <class AnyModel, class Visitor>
void visit_fields(AnyModel& model, Visitor&& visit) {
#define HEAP_FIELD(path) visit(#path, model.path)
#define HEAP_LEARNED(path) visit(#path, model.learned.path)
  HEAP_FIELD(equation), HEAP_FIELD(dim), HEAP_FIELD(constraints), HEAP_FIELD(coefficients);
  HEAP_FIELD(options.points), HEAP_FIELD(options.iterations), HEAP_FIELD(options.columns);
  HEAP_FIELD(options.preconditioned), HEAP_FIELD(options.damping), HEAP_FIELD(options.box);
  HEAP_FIELD(options.width), HEAP_FIELD(options.blocks), HEAP_FIELD(options.time_steps);
  HEAP_FIELD(training.steps), HEAP_FIELD(training.seconds), HEAP_FIELD(training.untrained_loss);
  HEAP_FIELD(training.loss);
  HEAP_LEARNED(ansatz.kind), HEAP_LEARNED(ansatz.dim), HEAP_LEARNED(ansatz.logarithmic), HEAP_LEARNED(ansatz.widths);
  HEAP_LEARNED(ansatz.axes), HEAP_LEARNED(ansatz.matrix), HEAP_LEARNED(ansatz.centre), HEAP_LEARNED(ansatz.rates);
  HEAP_LEARNED(ansatz.frequency), HEAP_LEARNED(ansatz.rank), HEAP_LEARNED(ansatz.modes), HEAP_LEARNED(ansatz.offset);
  HEAP_LEARNED(ansatz.scale), HEAP_LEARNED(base), HEAP_LEARNED(fit_error), HEAP_LEARNED(state_scale);
  HEAP_LEARNED(velocity_scale), HEAP_LEARNED(weights);
#undef HEAP_FIELD
#undef HEAP_LEARNED
}

inline UnrollSettings unroll_settings(const OperatorOptions& options) {
  return {options.iterations, options.columns, options.preconditioned, options.damping};
}

/// The hypernetwork reads θ, the time and the coefficients, and emits the unroll's controls.
inline HypernetworkSizes hypernetwork_sizes(const Model& model) {
  const Index parameters = model.learned.ansatz.parameters();
  const OperatorOptions& options = model.options;
  return {parameters + 1 + std::ssize(model.coefficients),
          ControlLayout{options.iterations, options.columns}.start() + parameters, options.width, options.blocks};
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
  require_array(learned.weights, Hypernetwork<float>::weight_count(hypernetwork_sizes(model)), "weights");
}

}  // namespace detail
}  // namespace heap
