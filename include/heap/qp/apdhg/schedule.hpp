#pragma once

#include <heap/core/config.hpp>

#include <algorithm>
#include <cmath>

/// The scalar decisions of A-PDHG, after Lu and Yang's restarted accelerated primal-dual hybrid gradient method.
namespace heap::detail {

struct ApdhgStep {
  double tau;    // primal step
  double sigma;  // dual step
  double beta;   // weight of the new iterate in the average
  double gamma;  // extrapolation
};

/// The steps of one run between restarts. `q_norm` and `a_norm` must not both be 0.
struct ApdhgSchedule {
  double q_norm;
  double a_norm;
  double primal_weight;
  Index taken = 0;
  double eta = 0;

  ApdhgStep next() {
    const auto k = static_cast<double>(taken++);
    const double p = q_norm / primal_weight;
    const double stable = 0.99 * (k + 2) / (p + std::hypot(p, (k + 2) * a_norm));
    eta = k == 0 ? stable : std::min(stable, (1 + 1 / k) * eta);
    return {eta / primal_weight, eta * primal_weight, 2 / (k + 2), k / (k + 1)};
  }
};

/// Restarts once the KKT error has fallen enough, has fallen a little and turned, or has had its share of the steps.
struct RestartRule {
  double at_restart;
  double at_last_look = at_restart;

  bool due(double error, Index since_restart, Index total) {
    const bool restart = error < 0.2 * at_restart || (error < 0.8 * at_restart && error > at_last_look) ||
                         static_cast<double>(since_restart) > 0.36 * static_cast<double>(total);
    at_last_look = error;
    if (restart) at_restart = error;
    return restart;
  }
};

}  // namespace heap::detail
