#pragma once

#include <heap/ansatz/formula/formula_form.hpp>
#include <heap/design/probes.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace heap::detail {

/// Records a formula ansatz, and the value that each of its parameters starts from.
class Blueprint {
 public:
  Blueprint(int dim, double horizon, std::uint64_t seed)
      : recording_(formula_inputs(dim), any_operands),
        // Just after the start, so that a width is never zero.
        root_of_time_(sqrt(time() + 1e-14 * horizon)),
        random_{seed} {}

  Symbol y(int axis) const { return recording_.input(0)[axis]; }
  Symbol time() const { return recording_.input(1)[0]; }
  const Symbol& root_of_time() const { return root_of_time_; }

  /// Σ θ_k inputs_k + θ_last. Units on the same inputs that are made one after another form a layer.
  HEAP_DIRECTS Symbol unit(std::span<const Symbol> inputs, Vector start) {
    start.resize(inputs.size() + 1);
    return add_unit(inputs, std::move(start), 1);
  }

  /// A parameter that the solver sets, and no velocity or fit moves.
  HEAP_DIRECTS Symbol held(double start = 0) { return add_unit({}, {start}, -1); }

  const std::vector<Symbol>& units() const { return units_; }

  /// Where θ has the parameters of some units, once the ansatz is finished.
  HEAP_DIRECTS std::vector<int> places_of(std::span<const Symbol> units) const {
    std::vector<int> all;
    for (const Symbol& own : units) {
      const std::vector<int>& places = places_[index_of(graph().program().node(own.value_in(graph())).number)];
      all.insert(all.end(), places.begin(), places.end());
    }
    return all;
  }

  /// What tells a parameter from the others: the kind of node that it belongs to, its role there, and an operand.
  using Key = std::tuple<int, int, int>;
  /// What stands for the kind where there is no node.
  enum Part : int { head = -1, frame = -2, faces = -3 };

  /// The same one for the same key, which is how nodes that a symmetry exchanges share theirs. Each formula of the
  /// ansatz has its own `scope`.
  HEAP_DIRECTS Symbol parameter(const Key& key, double start = 0, int scope = 0) {
    if (!parameters_.contains({scope, key})) parameters_[{scope, key}] = unit({}, {start});
    return parameters_[{scope, key}];
  }

  Symbol log_sum_exp(const std::vector<Symbol>& exponents) const {
    return {graph(), graph().add(Operation::log_sum_exp, terms_of(exponents))};
  }

  /// A tanh network whose outputs start at zero. Its inputs should be of unit spread.
  HEAP_DIRECTS std::vector<Symbol> network(std::vector<Symbol> inputs, double fan_in, const std::vector<int>& widths,
                                           int outputs) {
    double offset_spread = 1;
    for (const int width : widths) {
      std::vector<Symbol> layer;
      for (int j = 0; j < width; ++j) {
        Vector start;
        for (std::size_t k = 0; k < inputs.size(); ++k) start.push_back(random_.normal() / std::sqrt(fan_in));
        start.push_back(offset_spread * random_.normal());
        layer.push_back(unit(inputs, std::move(start)));
      }
      for (Symbol& activation : layer) activation = tanh(activation);
      inputs = std::move(layer);
      fan_in = width;
      offset_spread = 0.2;
    }
    std::vector<Symbol> results;
    results.reserve(outputs);
    for (int j = 0; j < outputs; ++j) results.push_back(unit(inputs, {}));
    return results;
  }

  HEAP_DIRECTS std::pair<FormulaForm, Vector> finish(const Symbol& u, const Symbol& row_weight) {
    FormulaForm form(recording_.finish({u, row_weight}));
    const FactorBlock last = form.sweeps->blocks.back();
    Vector theta(last.offset + last.inputs * last.deltas);
    places_.resize(starts_.size());
    form.sweeps->for_each_parameter([&](double id, int k, int place) {
      theta[place] = starts_[index_of(id)][k];
      places_[index_of(id)].push_back(place);
    });
    return {std::move(form), std::move(theta)};
  }

 private:
  Graph& graph() const { return *time().graph(); }

  static std::size_t index_of(double id) { return static_cast<std::size_t>(std::abs(id)) - 1; }

  /// Units are numbered from 1, and the number of one that is held is negated.
  Symbol add_unit(std::span<const Symbol> inputs, Vector start, double sign) {
    starts_.push_back(std::move(start));
    const double id = sign * static_cast<double>(starts_.size());
    return units_.emplace_back(graph(), graph().add(Operation::unit, terms_of(inputs), id));
  }

  std::vector<Term> terms_of(std::span<const Symbol> symbols) const {
    std::vector<Term> terms;
    for (const Symbol& symbol : symbols) terms.push_back({symbol.value_in(graph())});
    return terms;
  }

  Recording recording_;
  Symbol root_of_time_;
  Random random_;
  std::vector<Symbol> units_;
  std::vector<Vector> starts_;  // of each unit, like the next
  std::vector<std::vector<int>> places_;
  std::map<std::pair<int, Key>, Symbol> parameters_;
};

}  // namespace heap::detail
