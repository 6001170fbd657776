#pragma once

#include <heap/design/probes.hpp>

#include <functional>
#include <numeric>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Measures the values of a program on the problem's sample, and how fast they diffuse.
class Survey {
 public:
  static constexpr Index count = 512;

  /// Functions of the program's values.
  using Probes = std::function<std::vector<Symbol>(const std::vector<Symbol>&)>;

  /// At each point, for one probe. Rates are over unit time.
  struct Measured {
    Vector values = Vector(count);
    Vector variances = Vector(count);
    Vector covariances = Vector(count);  // with the first probe
  };

  /// The program reads t and x, and then an entry for each of `stand_ins`.
  HEAP_DIRECTS Survey(const Setting& setting, Program program, std::vector<FunctionData> stand_ins)
      : setting_(setting),
        program_(std::move(program)),
        stand_ins_(std::move(stand_ins)),
        points_(sample(setting.sampler(0), 0xF0E1, count)),
        diffusivity_(mean_diffusivity()) {
    program_.outputs.resize(program_.size());
    std::iota(program_.outputs.begin(), program_.outputs.end(), 0);
    for (Vector& values : run(lower(program_), program_.size(), points_))
      moments_.push_back(moments(std::move(values)));
  }

  const Moments& operator[](int value) const { return moments_[value]; }

  double diffusivity() const { return diffusivity_; }

  /// Of those that are finite.
  static Moments moments(Vector values) {
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    return values.empty() ? Moments{0, 0} : moments_of(values);
  }

  /// By a short step along each column of σ, at the start of the run.
  HEAP_DIRECTS std::vector<Measured> measure(const Probes& probes) const {
    Recording recording(program_.inputs, any_operands);
    const Program program = recording.finish(probes(call(program_, recording.entries())));
    const Bytecode code = lower(program);
    const auto outputs = static_cast<int>(program.outputs.size());
    const std::vector<Vector> here = run(code, outputs, points_);
    std::vector<Measured> all(outputs);
    const double step = 1e-6 * std::sqrt(setting_.horizon);
    const Tensor<double> local = local_sigma();
    for (int k = 0; k < setting_.metric.column_count(setting_.dim); ++k) {
      const std::vector<Vector> there = run(code, outputs, moved(k, step, local));
      for (int j = 0; j < outputs; ++j) {
        for (Index p = 0; p < count; ++p) {
          const double slope = diffusivity_ * (there[j][p] - here[j][p]) / square(step);
          all[j].variances[p] += slope * (there[j][p] - here[j][p]);
          all[j].covariances[p] += slope * (there[0][p] - here[0][p]);
        }
      }
    }
    for (int j = 0; j < outputs; ++j) all[j].values = here[j];
    return all;
  }

 private:
  using V = Packet<double>;

  std::vector<Vector> run(const Bytecode& code, int outputs, const PointSet& points) const {
    std::vector<Vector> results(outputs, Vector(count));
    std::vector<Vector> others;
    for (const FunctionData& function : stand_ins_) others.push_back(function(points));
    const Interpreter<V> interpreter = host_interpreter<V>(code);
    for (Index first = 0; first < count; first += V::size) {
      interpreter.rows.set(0, 0);
      interpreter.set(1, setting_.dim, points.packet(first));
      for (Index k = 0; k < std::ssize(others); ++k)
        interpreter.rows.set(1 + setting_.dim + k, V::load(&others[k][first]));
      interpreter.run();
      for (int j = 0; j < outputs; ++j) interpreter.output(j).store(results[j].data() + first);
    }
    return results;
  }

  Tensor<double> local_sigma() const {
    Tensor<double> local(Shape{setting_.metric.local_rows(setting_.dim), count});
    for (Index first = 0; first < count && local.size() > 0; first += V::size)
      setting_.dynamics->local_sigma({setting_.dim, 0, points_.packet(first)}, {local.data() + first, count});
    return local;
  }

  PointSet moved(int column, double step, const Tensor<double>& local) const {
    PointSet points = points_;
    for (Index first = 0; first < count; first += V::size) {
      const Rows<V> x = points.packet(first);
      const ConstRows<V> factors{local.size() > 0 ? local.data() + first : nullptr, count};
      for (int i = 0; i < setting_.dim; ++i)
        x.add(i, setting_.metric.entry(i, column, setting_.dim, factors) * (setting_.logarithmic ? x[i] * step : step));
    }
    return points;
  }

  /// The factor that the equation puts on its second-order term.
  double mean_diffusivity() const {
    const Vector g = setting_.initial(points_);
    const Interpreter<V> rhs = host_interpreter<V>(setting_.rhs_code->linearised());
    const Vector zeros(V::size);
    Vector factors(count);
    for (Index first = 0; first < count; first += V::size) {
      run_rhs<V>(rhs, {setting_.dim, 0, V::load(g.data() + first), 0, points_.packet(first), {zeros.data(), 0}});
      rhs.output(rhs_by_diffusion).store(factors.data() + first);
    }
    return std::max(moments(factors).mean, 0.0);
  }

  const Setting& setting_;
  Program program_;  // with every value as an output
  std::vector<FunctionData> stand_ins_;
  PointSet points_;
  double diffusivity_;
  std::vector<Moments> moments_;
};

}  // namespace heap::HEAP_SIMD::detail
