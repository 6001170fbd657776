#pragma once

#include <heap/design/formula/layer_formula.hpp>
#include <heap/design/formula/soft_formula.hpp>
#include <heap/design/layer_places.hpp>

#include <algorithm>
#include <deque>
#include <vector>

namespace heap::detail {

/// Builds the formulas of a problem's events into an ansatz, so that a period starts from their kinks and jumps
/// exactly.
///
/// The ansatz is then a smooth *core* under a *layer* for each event. A layer is the event's formula with the core for
/// u, and with kinks that soften as the time since the event grows. It is switched on only for a period that its event
/// begins. At the next event the core is fitted to all of u, so that it can take up what is left of a jump, it also has
/// an *echo*: the same formula at a fixed softness, in a share that it learns.
class EventLayers {
 public:
  HEAP_DIRECTS EventLayers(const Setting& setting, const Brief& brief, const Frame& frame, Blueprint& blueprint)
      : brief_(brief), blueprint_(blueprint) {
    if (setting.timetable.empty() || brief.capacity.widths.empty() || frame.is_periodic()) return;
    since_ = blueprint.held();
    const double period = setting.horizon / static_cast<double>(setting.timetable.instants().size() + 1);
    for (const EventData& event : setting.timetable.events()) {
      if (event.moves() || event.value.size() > tuning::most_formula_values) continue;
      const Program program = LayerFormula(event.value, brief.is_nonnegative)();
      const Anatomy anatomy(program, 1, setting.dim, setting.logarithmic, false);
      if (!Roles(anatomy, setting.logarithmic, false, true).is_smooth()) continue;
      const double date = event.dates[event.dates.size() / 2];
      const auto add = [&](std::deque<SoftFormula>& list, const Symbol& age) -> SoftFormula& {
        const int scope = static_cast<int>(layers_.size() + echoes_.size()) + 1;
        return list.emplace_back(program, stand_ins(setting, frame, date), setting, frame, blueprint,
                                 SoftFormula::Setup{age, scope, false, true});
      };
      if (has_jump(program) && echoes_.size() < tuning::most_echoes) {
        SoftFormula& echo = add(echoes_, period);
        echo.give(1, date + setting.horizon * blueprint.parameter({Blueprint::head, 2, 0}, 0, echo.numbers().scope));
      }
      if (!brief.has_layers || layers_.size() == tuning::most_layers) continue;
      const Switch& own = switches_.emplace_back(Switch{&event, blueprint.held(), blueprint.held(date)});
      add(layers_, abs(blueprint.time() - since_)).give(1, own.date);
    }
  }

  /// Of the network, for the layers.
  int outputs() const {
    int count = 0;
    for (const SoftFormula& layer : layers_) count += 1 + layer.modulations();
    return count;
  }

  HEAP_DIRECTS void add_features(std::vector<Symbol>& features) {
    for (SoftFormula& echo : echoes_) {
      echo.record_early(false);
      features.insert(features.end(), echo.features.begin(), echo.features.end());
    }
  }

  /// u from the rest of the core, and from the network's `outputs` for the layers.
  HEAP_DIRECTS Symbol operator()(Symbol u, std::span<const Symbol> outputs) {
    for (SoftFormula& echo : echoes_) {
      echo.give(0, u);
      u += blueprint_.parameter({Blueprint::head, 0, 0}, 0, echo.numbers().scope) * (echo.record_late({}) - u);
    }
    own_units_.assign(outputs.begin(), outputs.end());
    const std::size_t first_unit = blueprint_.units().size();
    for (std::size_t k = 0; k < layers_.size(); ++k) {
      SoftFormula& layer = layers_[k];
      layer.give(0, u);
      layer.record_early(false);
      const Symbol value = layer.record_late(outputs.subspan(1, layer.modulations()));
      const Symbol level = blueprint_.parameter({Blueprint::head, 0, 0}, 0, layer.numbers().scope);
      const Symbol gain = blueprint_.parameter({Blueprint::head, 1, 0}, 0, layer.numbers().scope);
      u = select(switches_[k].is_on,
                 value + gain * (value - brief_.offset) + brief_.scale * level + brief_.change * outputs[0], u);
      outputs = outputs.subspan(1 + layer.modulations());
    }
    own_units_.insert(own_units_.end(), blueprint_.units().begin() + static_cast<Index>(first_unit),
                      blueprint_.units().end());
    return u;
  }

  /// Once the blueprint is finished.
  HEAP_DIRECTS LayerPlaces places() const {
    LayerPlaces found;
    if (layers_.empty()) return found;
    found.since = blueprint_.places_of({&since_, 1});
    found.keep_negatives = brief_.is_nonnegative;
    found.own = blueprint_.places_of(own_units_);
    for (const Switch& own : switches_)
      found.layers.push_back({own.event, blueprint_.places_of({&own.is_on, 1}), blueprint_.places_of({&own.date, 1})});
    return found;
  }

 private:
  struct Switch {
    const EventData* event;
    Symbol is_on;
    Symbol date;
  };

  static bool has_jump(const Program& program) {
    const std::vector<char> reads_x = program.dependents(1, program.entries - 1);
    for (int v = program.entries; v < program.size(); ++v) {
      const Operation own = program.node(v).operation;
      if (reads_x[v] != 0 && (own == Operation::less || own == Operation::less_or_equal)) return true;
    }
    return false;
  }

  /// u is unknown as yet. Half of g's variation makes a kink between u and g diffuse about as it will, and a slope
  /// along the diagonal stands for what diffusion will bring to where g is flat.
  std::vector<FunctionData> stand_ins(const Setting& setting, const Frame& frame, double date) const {
    const double mean = average(setting.initial(sample(setting.sampler(0), 0xF0E6, 256)));
    Combination diagonal;
    for (int i = 0; i < setting.dim; ++i) diagonal.weights[i] = 1 / length_in_y(setting, i);
    const auto u = [g = setting.initial, logarithmic = setting.logarithmic, mean, diagonal,
                    along = frame.moments(diagonal),
                    slope = tuning::stand_in_slope * brief_.change](const Symbols& x, const Symbol& t) {
      LinearSum sum;
      for (const auto& [i, weight] : diagonal.weights) sum.add(weight, logarithmic ? log(x[i]) : x[i]);
      return (g(x, t) + mean) / 2 + slope * standardised(std::move(sum).total(), along);
    };
    return {FunctionData::recorded(u),
            FunctionData::recorded([date](const Symbols& /*x*/, const Symbol& /*t*/) { return date; })};
  }

  const Brief& brief_;
  Blueprint& blueprint_;
  Symbol since_;
  std::deque<SoftFormula> echoes_;
  std::deque<SoftFormula> layers_;
  std::vector<Switch> switches_;  // of each layer
  std::vector<Symbol> own_units_;
};

}  // namespace heap::detail
