#pragma once

#include <heap/expr/derivatives.hpp>
#include <heap/pde/events/event_data.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// One event at one of its times.
struct Firing {
  const EventData* event;
  double date;
};

/// All that happens at one time: u(x) becomes E(u(moved x), x).
///
/// E is run in two halves, its *terms* in x and then the rest, so that a path need keep only those few numbers to ask
/// for E at other values of u later on.
class Jump {
 public:
  /// E and ∂E/∂u at each point.
  struct Result {
    std::vector<double> values;
    std::vector<double> slopes;
  };

  /// The events act on u in their order, so the last moves the point first.
  HEAP_DIRECTS Jump(std::span<const Firing> firings, int dim) : dim_(dim) {
    Recording recording(event_inputs(dim), any_operands);
    const std::span<const Symbol> entries = recording.entries();
    std::vector<std::vector<Symbol>> places(firings.size());
    std::vector<Symbol> point(entries.begin() + 1, entries.end() - 1);
    for (std::size_t k = firings.size(); k-- > 0;) {
      places[k] = {firings[k].date};
      places[k].insert(places[k].end(), point.begin(), point.end());
      if (firings[k].event->moves()) point = call(firings[k].event->move, places[k]), moves_ = true;
    }
    Symbol u = entries.back();
    for (std::size_t k = 0; k < firings.size(); ++k) {
      places[k].push_back(u);
      u = call(firings[k].event->value, places[k])[0];
    }
    value_ = recording.finish({u});
    move_ = recording.finish(point);
    if (moves_) move_code_ = lower(move_);
    split();
  }

  bool moves() const { return moves_; }

  /// Whether E is a + b u, for an a and a b that depend on x alone.
  bool is_affine() const { return is_affine_; }

  /// Recorded anew, like the next.
  Symbol value(const Symbol& u, std::span<const Symbol> x) const { return call(value_, entries_of(x, u))[0]; }
  std::vector<Symbol> moved(std::span<const Symbol> x) const { return call(move_, entries_of(x, 0)); }

  PointSet moved(PointSet points) const {
    if (moves_) run_on(move_code_, points, points);
    return points;
  }

  PointSet terms(const PointSet& points) const {
    PointSet terms = PointSet::unset(terms_, points.count);
    run_on(terms_code_, points, terms);
    return terms;
  }

  /// `u` has the points' padding.
  HEAP_SHARED Result operator()(std::span<const double> u, const PointSet& terms) const {
    Result result{std::vector<double>(terms.pitch()), std::vector<double>(terms.pitch())};
    const Interpreter<V> rest = host_interpreter<V>(rest_code_);
    for (Index first = 0; first < terms.pitch(); first += V::size) {
      rest.rows.set(0, V::load(&u[first]));
      rest.set(1, terms_, terms.packet(first));
      rest.run();
      rest.output(0).store(&result.values[first]);
      rest.output(1).store(&result.slopes[first]);
    }
    return result;
  }

 private:
  using V = Packet<double>;

  static std::vector<Symbol> entries_of(std::span<const Symbol> x, const Symbol& u) {
    std::vector<Symbol> entries{0};
    entries.insert(entries.end(), x.begin(), x.end());
    entries.push_back(u);
    return entries;
  }

  /// `out` may be `points`.
  HEAP_SHARED void run_on(const Bytecode& code, const PointSet& points, PointSet& out) const {
    const Interpreter<V> interpreter = host_interpreter<V>(code);
    for (Index first = 0; first < points.pitch(); first += V::size) {
      interpreter.set(1, dim_, points.packet(first));
      interpreter.run();
      for (int k = 0; k < out.dim(); ++k) out.packet(first).set(k, interpreter.output(k));
    }
  }

  bool keeps_affine(const ProgramNode& node, const std::vector<char>& reads_u) const {
    const std::span<const Term> operands = value_.terms_of(node);
    const auto is_free = [&](std::size_t k) { return reads_u[operands[k].node] == 0; };
    switch (node.operation) {
      case Operation::linear:
        return true;
      case Operation::multiply:
        return is_free(0) || is_free(1);
      case Operation::divide:
        return is_free(1);
      default:
        return node.operation == Operation::select && is_free(0);
    }
  }

  HEAP_DIRECTS void split() {
    const std::vector<char> reads_u = value_.dependents(dim_ + 1, dim_ + 2);
    std::vector<int> read = value_.outputs;
    for (int v = value_.entries; v < value_.size(); ++v) {
      if (reads_u[v] == 0) continue;
      is_affine_ = is_affine_ && keeps_affine(value_.node(v), reads_u);
      for (const Term& term : value_.terms_of(value_.node(v))) read.push_back(term.node);
    }
    read.push_back(1);  // so that there is a term
    std::erase_if(read, [&](int v) { return reads_u[v] != 0; });
    std::sort(read.begin(), read.end());
    read.erase(std::unique(read.begin(), read.end()), read.end());
    terms_ = static_cast<int>(read.size());
    terms_code_ = lower(Simplifier(value_, read)());

    Recording rest({{"u"}, {"terms", terms_}}, any_operands);
    std::vector<Symbol> values(value_.size());
    values[dim_ + 1] = rest.entries()[0];
    for (int k = 0; k < terms_; ++k) values[read[k]] = rest.entries()[1 + k];
    for (int v = value_.entries; v < value_.size(); ++v) {
      const ProgramNode& node = value_.node(v);
      if (reads_u[v] != 0) values[v] = record_again(node.operation, value_.terms_of(node), node.number, values);
    }
    const Symbol result = values[value_.outputs[0]];
    rest_code_ = lower(rest.finish({result, gradient(result, rest.entries().first(1))[0]}));
  }

  int dim_;
  int terms_ = 0;
  bool moves_ = false;
  bool is_affine_ = true;
  Program value_;  // with `event_inputs`, like the next; neither reads t
  Program move_;
  Bytecode move_code_;
  Bytecode terms_code_;
  Bytecode rest_code_;
};

}  // namespace heap::HEAP_SIMD::detail
