#pragma once

#include <string>
#include <vector>

namespace heap {

namespace detail {

/// How each warning about the field's accuracy begins. Answers that paths have refined do not share that fault.
inline constexpr const char* field_warning = "the field's ";

}  // namespace detail

/// By how much a constraint fails on fresh points through the run, in the units of its own inequality.
struct Violation {
  std::string name;
  double rms = 0;
  double largest = 0;
};

/// How far to trust a solution. Everything is measured on points that the solver never saw.
struct Report {
  double error_estimate = 0;  // of the relative L2 error over the region at the horizon
  double fit_error = 0;       // the relative L2 error of the initial condition's fit
  double residual = 0;  // ‖∂t u − rate‖ / ‖rate‖ through the run, the rate being F[u] within the constraints
  std::vector<Violation> violations{};
  int steps = 0;
  int parameters = 0;
  std::string ansatz{};                 // in words
  std::vector<std::string> warnings{};  // reasons not to trust the answer
  std::vector<double> residual_times{};
  std::vector<double> residuals{};  // the residual at each of those times alone
  bool is_from_model = false;       // a trained operator gave it
};

}  // namespace heap
