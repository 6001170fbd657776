#pragma once

#include <heap/core/random.hpp>
#include <heap/pde/setting.hpp>

#include <cstdint>
#include <vector>

namespace heap::detail {

/// Every number in the initial condition, the constraints' levels and the events, and the period. The functions are
/// recorded as they are written, so two that differ only in their numbers have one form, even if one of those is 0
/// or 1.
struct StatedNumbers {
  std::uint64_t form = 0;  // 0 if there is a callback
  std::vector<double> values{};

  HEAP_DIRECTS static StatedNumbers of(const Setting& setting) {
    std::vector<const FunctionData*> functions{&setting.stated_initial};
    for (const ConstraintData& constraint : setting.constraints) {
      if (constraint.field && !constraint.follows_initial) functions.push_back(&constraint.field);
    }
    Graph graph(place_inputs(setting.dim), any_operands, Graph::as_written);
    std::vector<Symbol> x;
    for (int i = 1; i <= setting.dim; ++i) x.emplace_back(graph, i);
    for (const FunctionData* function : functions) {
      if (!function->is_recorded()) return {};
      (*function)({x.data(), setting.dim, "x"}, Symbol(graph, 0)).value_in(graph);
    }
    StatedNumbers stated{1, {setting.period}};
    stated.add(graph.program());
    stated.add(setting.timetable, setting.horizon);
    stated.form |= 1U;
    return stated;
  }

 private:
  void add(const Program& program) {
    for (const ProgramNode& node : program.nodes) {
      form = 31 * form + static_cast<std::uint64_t>(node.operation);
      if (node.operation <= Operation::linear) values.push_back(node.number);
      for (const Term& term : program.terms_of(node)) {
        form = split_key(form, term.node);
        if (node.operation == Operation::linear) values.push_back(term.weight);
      }
    }
    for (const int output : program.outputs) form = split_key(form, output);
  }

  /// The form tells which events fall together, and which at an end.
  void add(const Timetable& timetable, double horizon) {
    for (const EventData& event : timetable.events()) {
      add(event.value);
      add(event.move);
      form = split_key(form, event.times.size());
      if (event.reads_time()) values.insert(values.end(), event.dates.begin(), event.dates.end());
    }
    for (const Instant& instant : timetable.instants()) {
      form = split_key(form, instant.t < horizon ? 1 : 0);
      for (const Firing& firing : instant.firings) form = split_key(form, 2 + timetable.number_of(*firing.event));
    }
  }
};

}  // namespace heap::detail
