#pragma once

#include <heap/design/formula/soft_kinks.hpp>

#include <map>
#include <utility>
#include <vector>

namespace heap::detail {

/// A program of the place, recorded into an ansatz with its numbers free and its kinks soft. That is done in two
/// parts: first what a network may read, and then what the network modulates.
class SoftFormula {
 public:
  /// How it joins the ansatz.
  struct Setup {
    Symbol age;  // the time for which its kinks have diffused
    int scope = 0;
    bool stays_positive = false;
    bool has_network = false;
  };

  std::vector<Symbol> features;  // for the network, from the early part

  /// Any entries after the coordinates are u and then others, for which `stand_ins` give values to survey. It refers
  /// to the setting, the frame and the blueprint.
  HEAP_DIRECTS SoftFormula(Program program, const std::vector<FunctionData>& stand_ins, const Setting& setting,
                           const Frame& frame, Blueprint& blueprint, const Setup& setup)
      : dim_(setting.dim),
        program_(std::move(program)),
        survey_(setting, program_, stand_ins),
        g_(program_, 1, dim_, setting.logarithmic, frame.is_tied()),
        reads_u_(stand_ins.empty() ? std::vector<char>(program_.size()) : program_.dependents(dim_ + 1, dim_ + 2)),
        roles_(g_, setting.logarithmic, setup.stays_positive, setup.has_network),
        numbers_{g_, roles_, survey_, frame, blueprint, setting.horizon, setup.age, setup.scope},
        kinks_(numbers_, features) {}

  SoftFormula(const SoftFormula&) = delete;  // its parts refer to each other
  SoftFormula& operator=(const SoftFormula&) = delete;

  const FreeNumbers& numbers() const { return numbers_; }

  /// Two for each site.
  int modulations() const { return 2 * static_cast<int>(roles_.sites().size()); }

  /// For an entry after the coordinates. Only u may wait for the late part.
  void give(int entry, const Symbol& value) { numbers_.values[dim_ + 1 + entry] = value; }

  HEAP_DIRECTS void record_early(bool dense_forms) {
    numbers_.record_affine(dense_forms);
    record_values(false);
    for (const int site : roles_.sites()) {
      if (reads_u_[site] == 0) kinks_.prepare(site);
    }
  }

  /// Returns the formula's value. Without `outputs` of a network, nothing is modulated.
  HEAP_DIRECTS Symbol record_late(std::span<const Symbol> outputs) {
    for (std::size_t k = 0; k < outputs.size() / 2; ++k)
      modulations_[roles_.sites()[k]] = {tuning::modulation * outputs[2 * k], tuning::modulation * outputs[2 * k + 1]};
    record_values(true);
    return numbers_.values[program_.outputs[0]];
  }

 private:
  void record_values(bool late) {
    for (int v = 1; v < g_.size(); ++v) {
      const bool is_given = v > dim_ && v < program_.entries;
      if (g_[v].affine || is_given || (roles_.is_late(v) || reads_u_[v] != 0) != late) continue;
      numbers_.values[v] = value(v);
      if (g_.terms(v).size() == 1 && !roles_.is_kink(v)) kinks_.pass_rate(v);
    }
  }

  Symbol value(int v) {
    if (v <= dim_) return exp(numbers_.blueprint.y(v - 1));
    if (g_.operation(v) == Operation::linear) return numbers_.sum(v);
    if (g_.operation(v) == Operation::select && g_[g_.operand(v, 0)].is_indicator) return kinks_.blend(v);
    if (!roles_.is_kink(v)) return numbers_.as_written(v);
    if (!kinks_.is_prepared(v)) kinks_.prepare(v);
    return kinks_.value(v, modulations_[v]);
  }

  int dim_;
  Program program_;
  Survey survey_;
  Anatomy g_;
  std::vector<char> reads_u_;
  Roles roles_;
  FreeNumbers numbers_;
  SoftKinks kinks_;
  std::map<int, Modulation> modulations_;
};

}  // namespace heap::detail
