#pragma once

#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// The times within the horizon at which a problem's coefficients do something sudden.
class TimeMarks {
 public:
  std::vector<double> jumps;  // where a condition on t alone changes; in order, like the next
  std::vector<double> zeros;  // where any part of a formula in t alone changes sign, as at the middle of a narrow bump
  std::vector<double> events;

  HEAP_DIRECTS explicit TimeMarks(const Setting& setting) : horizon_(setting.horizon) {
    for (const Instant& instant : setting.timetable.instants()) events.push_back(instant.t);
    const EquationData& equation = *Access::data(setting.equation);
    for (const Program* program : {&equation.rhs, &equation.local_sigma, &equation.local_drift}) scan(*program);
    for (const ConstraintData& constraint : setting.constraints) {
      if (constraint.field_moves && constraint.field.is_recorded()) scan(constraint.field.program(setting.dim));
    }
    for (std::vector<double>* list : {&jumps, &zeros}) {
      std::erase_if(*list, [&](double t) { return t < 4 * margin() || t > horizon_ - 4 * margin(); });
      std::sort(list->begin(), list->end());
      const auto are_close = [&](double a, double b) { return b - a < 4 * margin(); };
      list->erase(std::unique(list->begin(), list->end(), are_close), list->end());
    }
  }

  /// Times just before and just after each jump, so that a step between two of them reads one side only.
  std::vector<double> stops() const {
    std::vector<double> all;
    for (const double jump : jumps) all.insert(all.end(), {jump - margin(), jump + margin()});
    return all;
  }

  double margin() const { return 1e-9 * horizon_; }

 private:
  static constexpr int first_probes = 2048;
  static constexpr std::size_t most_marks = 800;

  /// A window between two probes is still found, as the sign change at its middle becomes a probe for the next round.
  void scan(Program program) {
    if (program.outputs.empty() || !program.reads(0, 1)) return;
    const std::vector<char> reads_time = program.dependents(0, 1);
    const std::vector<char> reads_more = program.dependents(1, program.entries);
    program.outputs.clear();
    for (int value = program.entries; value < program.size(); ++value) {
      if (reads_time[value] != 0 && reads_more[value] == 0) program.outputs.push_back(value);
    }
    program = Simplifier(program, program.outputs)();
    const Bytecode code = lower(program);
    std::vector<double> probes;
    for (int k = 0; k <= first_probes; ++k) probes.push_back(horizon_ * k / first_probes);
    for (int round = 0; round < 3; ++round) {
      const std::size_t known = probes.size();
      std::vector<char> before = signs(code, program, 0);
      for (std::size_t k = 1; k < known && zeros.size() < most_marks; ++k) {
        const std::vector<char> after = signs(code, program, probes[k]);
        if (after != before && probes[k] - probes[k - 1] > margin()) locate(code, program, k, probes);
        before = after;
      }
      std::sort(probes.begin(), probes.end());
    }
  }

  /// Halves the stretch before probe `k` down to its first change of sign.
  void locate(const Bytecode& code, const Program& program, std::size_t k, std::vector<double>& probes) {
    double early = probes[k - 1];
    double late = probes[k];
    const std::vector<char> before = signs(code, program, early);
    for (int halving = 0; halving < 44; ++halving) {
      const double middle = (early + late) / 2;
      (signs(code, program, middle) == before ? early : late) = middle;
    }
    const std::vector<char> after = signs(code, program, late + margin() / 2);
    for (std::size_t j = 0; j < after.size(); ++j) {
      const Operation operation = program.node(program.outputs[j]).operation;
      const bool compares = operation == Operation::less || operation == Operation::less_or_equal;
      if (compares && after[j] != before[j]) jumps.push_back(late);
    }
    zeros.push_back(late);
    probes.insert(probes.end(), {early, late + margin() / 2});
  }

  static std::vector<char> signs(const Bytecode& code, const Program& program, double t) {
    const auto interpreter = host_interpreter<Lane<double>>(code);
    interpreter.rows.set(0, t);
    interpreter.run();
    std::vector<char> positive(program.outputs.size());
    for (int j = 0; j < std::ssize(positive); ++j) positive[j] = interpreter.output(j)[0] > 0 ? 1 : 0;
    return positive;
  }

  double horizon_;
};

}  // namespace heap::HEAP_SIMD::detail
