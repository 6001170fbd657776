#pragma once

#include <heap/core/matrix.hpp>
#include <heap/expr/interpreter.hpp>
#include <heap/expr/recording.hpp>
#include <heap/pde/sampling/point_set.hpp>

#include <forward_list>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// The inputs of a function of the time and the point.
inline std::vector<Input> place_inputs(int dim) { return {{"t"}, {"x", dim}}; }

/// A function of x and t. It is either recorded, once for each dimension that it meets, or a user's callback, of which
/// nothing is known but its values.
class FunctionData {
 public:
  using Recorder = std::function<Symbol(const Symbols& x, const Symbol& t)>;

  std::function<double(Point)> of_x{};
  std::function<double(Point, double)> of_x_and_t{};

  static FunctionData recorded(Recorder recorder) {
    FunctionData function;
    function.records_ = std::make_shared<Records>();
    function.records_->recorder = std::move(recorder);
    return function;
  }

  /// From a program with `place_inputs`.
  static FunctionData replaying(Program program) {
    return recorded([program = std::move(program)](const Symbols& x, const Symbol& t) {
      require(x.size() + 1 == program.entries, "the function is for ", program.entries - 1, " dimensions, not ",
              x.size());
      std::vector<Symbol> entries{t};
      entries.insert(entries.end(), x.begin(), x.end());
      return call(program, entries)[0];
    });
  }

  explicit operator bool() const { return is_recorded() || of_x || of_x_and_t; }
  bool is_recorded() const { return records_ != nullptr; }

  /// Of a recorded function.
  const Program& program(int dim) const { return record_for(dim).program; }

  Symbol operator()(const Symbols& x, const Symbol& t) const {
    require(is_recorded(), "a function that is recorded cannot call one that takes a heap::Point");
    return records_->recorder(x, t);
  }

  /// f(x, start + rate · t). A callback of x alone is itself.
  FunctionData retimed(double start, double rate) const {
    if (!is_recorded()) return *this;
    return recorded([f = *this, start, rate](const Symbols& x, const Symbol& t) { return f(x, start + rate * t); });
  }

  /// Now rather than at the first call, which finds any mistake in it.
  void record(int dim) const {
    if (is_recorded()) record_for(dim);
  }

  /// Whether it depends on t.
  bool moves(int dim) const { return is_recorded() ? program(dim).reads(0, 1) : static_cast<bool>(of_x_and_t); }

  HEAP_SHARED double operator()(Point x, double t = 0) const {
    if (!is_recorded()) return of_x_and_t ? of_x_and_t(x, t) : of_x(x);
    using V = Lane<double>;
    const auto dim = static_cast<int>(x.size());
    return run(host_interpreter<V>(record_for(dim).code), dim, t, {x.data(), 1})[0];
  }

  /// At each point, and zero in the padding.
  HEAP_SHARED std::vector<double> operator()(const PointSet& points, double t = 0) const {
    if (!is_recorded()) return points.map([&](Point x) { return (*this)(x, t); });
    std::vector<double> values(points.pitch());
    interpret(points, t, values);
    return values;
  }

  /// The same for a recorded function, without allocating.
  HEAP_SHARED void interpret(const PointSet& points, double t, std::span<double> values) const {
    using V = Packet<double>;
    const auto dim = static_cast<int>(points.dim());
    const Interpreter<V> interpreter = host_interpreter<V>(record_for(dim).code);
    for (Index first = 0; first < points.count; first += V::size) {
      run(interpreter, dim, t, points.packet(first)).store(values.data() + first);
    }
    std::fill(values.begin() + points.count, values.end(), 0.0);
  }

 private:
  struct Record {
    Program program;
    Bytecode code;
  };

  struct Records {
    Recorder recorder;
    std::mutex mutex;
    std::forward_list<Record> list;
  };

  template <LaneType V>
  static V run(const Interpreter<V>& interpreter, int dim, double t, ConstRows<V> x) {
    interpreter.rows.set(0, t);
    interpreter.set(1, dim, x);
    interpreter.run();
    return interpreter.output(0);
  }

  HEAP_SHARED const Record& record_for(int dim) const {
    const std::lock_guard lock(records_->mutex);
    for (const Record& known : records_->list) {
      if (known.program.entries == dim + 1) return known;
    }
    require(dim > 0, "a point needs at least one coordinate");
    Recording recording(place_inputs(dim));
    Program program = recording.finish({records_->recorder(recording.input(1), recording.input(0)[0])});
    Bytecode code = lower(program);
    return records_->list.emplace_front(Record{std::move(program), std::move(code)});
  }

  std::shared_ptr<Records> records_;
};

/// `g` at the points; a value that is not finite is an error.
inline std::vector<double> initial_values(const PointValues& g, const PointSet& points) {
  std::vector<double> values = g(points);
  for (Index p = 0; p < points.count; ++p) {
    require(std::isfinite(values[p]), "the initial condition is not finite: it gives ", values[p],
            " at a point with x[0] = ", points.row(0)[p]);
  }
  return values;
}

}  // namespace heap::HEAP_SIMD::detail
