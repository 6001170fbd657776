#pragma once

#include <heap/design/noise_root.hpp>
#include <heap/expr/resident_code.hpp>
#include <heap/pde/sampling/sobol.hpp>
#include <heap/solution/finding.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heap::detail {

/// What is summed at each sample z, times its weight. With h the integrand, G its gradient by y, and s the score of y,
/// the rows of the sums are h − baseline, then G, and then as many of these as are asked for:
///
///     curvatures   G_i s_j in the first period
///     rate         G·(a linear map of z), likewise
///     vegas        G_i (another map of z)_i, over all periods
///     pairs        G_i s_j times a weight, likewise
///     timed        the integrand's last output
struct GaussianPlan {
  int dim = 0;  // of y, in all periods
  int noises = 0;
  int components = 1;
  double baseline = 0;
  double lambda = 0;  // unless 0, h is exp(λ g − offset)
  double offset = 0;
  int leading = 0;  // the coordinates of one period
  bool has_slopes = false;
  bool is_pathwise = true;  // or else G stands for (h − baseline) s, which a jump cannot spoil
  int curvatures = 0;       // as in `Wanted`
  bool has_rate = false;
  bool has_vegas = false;
  bool has_pairs = false;
  bool has_timed = false;
  NoiseRootRef root{};

  HEAP_INLINE bool has_scores() const { return curvatures > 0 || has_pairs || (has_slopes && !is_pathwise); }
  HEAP_INLINE int curvature_row() const { return 1 + dim; }
  HEAP_INLINE int rate_row() const { return curvature_row() + curvatures; }
  HEAP_INLINE int vega_row() const { return rate_row() + (has_rate ? 1 : 0); }
  HEAP_INLINE int pair_row() const { return vega_row() + (has_vegas ? leading : 0); }
  HEAP_INLINE int timed_row() const { return pair_row() + (has_pairs ? leading * leading : 0); }
  HEAP_INLINE int rows() const { return has_slopes ? timed_row() + (has_timed ? 1 : 0) : 1; }

  /// The outputs of the linear maps of z: the scores, the rate's and the vegas'.
  HEAP_INLINE int mapped() const { return (has_scores() ? dim : 0) + (has_rate ? leading : 0) + (has_vegas ? dim : 0); }
  /// Of a component: the logarithm of its share over its volume, its mean, and its deviation along each axis.
  HEAP_INLINE int component_size() const { return 1 + 2 * noises; }
};

/// Some points of one component's Sobol sequence, in every replicate.
struct SobolRange {
  int component;
  Index first;
  Index count;  // a power of two
};

/// An integral against the standard normal, sampled from a mixture of normals.
struct GaussianTask {
  GaussianPlan plan;
  const Bytecode* code;
  Vector table;  // the centre, the root, the mixture, any maps, with a row for each noise, and any weights
  std::vector<std::uint32_t> words;  // the directions, and then the seeds: [components, noises, replicates]
};

/// A lane is one replicate of one slice of a range.
struct GaussianKernel {
  GaussianPlan plan;
  BytecodeRef<double> code;
  const double* table;
  const std::uint32_t* words;
  SobolRange range;
  Index slices;
  double* sums;  // [rows, slices, replicates]

  template <LaneType V>
  HEAP_HD void operator()(Index /*member*/, Index point, Rows<V> scratch) const {
    const int dim = plan.dim;
    const Rows<V> z = scratch;
    const Rows<V> mapped = z.from(plan.noises);
    const Rows<V> own = mapped.from(plan.mapped());  // the sums, apart from those of other threads
    const Interpreter<V> integrand{code, own.from(plan.rows())};
    const Rows<V> y = integrand.rows.from(1);
    for (int row = 0; row < plan.rows(); ++row) own.set(row, 0);
    const Index count = range.count / slices;
    for (Index k = 0; k < count; ++k) {
      const V weight = draw(static_cast<std::uint32_t>(range.first + point / replicates * count + k), point, z);
      plan.root.apply<V>(table + dim, read_only(z), y);
      for (int i = 0; i < dim; ++i) y.add(i, table[i]);
      integrand.run();
      add(integrand, weight, read_only(z), mapped, own);
    }
    for (int row = 0; row < plan.rows(); ++row) own[row].store(sums + row * slices * replicates + point);
  }

 private:
  HEAP_INLINE const double* mixture() const { return table + plan.dim + plan.root.size(); }

  /// Returns the standard normal's density over the mixture's.
  template <LaneType V>
  HEAP_HD V draw(std::uint32_t index, Index point, Rows<V> z) const {
    const int noises = plan.noises;
    const double* mean = mixture() + range.component * plan.component_size() + 1;
    const std::uint32_t* seeds = words + noises * (sobol_bits + range.component * replicates) + point % replicates;
    for (int k = 0; k < noises; ++k) {
      const V share = sobol_uniform<V>(words + k * sobol_bits, index, seeds + k * replicates);
      z.set(k, mean[k] + mean[noises + k] * normal_from_uniform(share));
    }
    if (plan.components == 1) return 1;
    V density = 0;
    for (int c = 0; c < plan.components; ++c) {
      const double* component = mixture() + c * plan.component_size();
      V squares = 0;
      for (int k = 0; k < noises; ++k)
        squares += square(z[k]) - square((z[k] - component[1 + k]) * (1 / component[1 + noises + k]));
      density += exp(component[0] + squares * 0.5);
    }
    return 1 / density;
  }

  template <LaneType V>
  HEAP_HD void add(const Interpreter<V>& integrand, const V& weight, ConstRows<V> z, Rows<V> mapped,
                   Rows<V> own) const {
    const int dim = plan.dim;
    const int leading = plan.leading;
    const V h = plan.lambda != 0 ? exp(plan.lambda * integrand.output(0) - plan.offset) : integrand.output(0);
    const V excess = select(weight, weight * (h - plan.baseline), 0);
    own.add(0, excess);
    if (!plan.has_slopes) return;
    const V factor = plan.lambda != 0 ? weight * h * plan.lambda : weight;
    const double* matrix = mixture() + plan.components * plan.component_size();
    const auto map = [&](bool is_needed, int outputs) {
      const Rows<V> out = mapped;
      if (!is_needed) return out;
      dense_into<V>(out, {matrix, outputs, 1}, plan.noises, outputs, z);
      matrix += plan.noises * outputs;
      mapped = mapped.from(outputs);
      return out;
    };
    const Rows<V> scores = map(plan.has_scores(), dim);
    const Rows<V> for_rate = map(plan.has_rate, leading);
    const Rows<V> for_vegas = map(plan.has_vegas, dim);
    for (int k = 0; k < dim; ++k) {
      const int i = k % leading;
      const V slope = select(weight, plan.is_pathwise ? factor * integrand.output(1 + k) : excess * scores[k], 0);
      own.add(1 + k, slope);
      if (plan.has_vegas) own.add(plan.vega_row() + i, slope * for_vegas[k]);
      for (int j = 0; plan.has_pairs && j < leading; ++j)
        own.add(plan.pair_row() + i * leading + j, slope * scores[k - i + j] * matrix[k * leading + j]);
      if (k >= leading) continue;
      if (plan.has_rate) own.add(plan.rate_row(), slope * for_rate[i]);
      if (plan.curvatures == leading) own.add(plan.curvature_row() + i, slope * scores[i]);
      for (int j = 0; plan.curvatures > leading && j < leading; ++j)
        own.add(plan.curvature_row() + i * leading + j, slope * scores[j]);
    }
    if (plan.has_timed)
      own.add(plan.timed_row(), select(weight, weight * integrand.output(plan.is_pathwise ? 1 + dim : 1), 0));
  }
};

/// Adds the ranges to `sums`, [rows, replicates].
template <Backend B>
void add_gaussian_sums(const GaussianTask& task, std::span<const SobolRange> ranges, std::span<double> sums) {
  const GaussianPlan& plan = task.plan;
  const Index most_slices = std::clamp<Index>((1 << 17) / plan.rows(), 1, B::name == Cpu::name ? 4 : 1024);
  ResidentCode<double, B> code;
  code.assign(std::span(&task.code, 1));
  const Buffer<double, B> table{std::span(task.table)};
  const Buffer<std::uint32_t, B> words{std::span(task.words)};
  for (const SobolRange& range : ranges) {
    const Index slices = std::min<Index>(range.count, std::bit_floor<std::size_t>(most_slices));
    const Buffer<double, B> parts(plan.rows() * slices * replicates);
    // A lane's work is far more than its rows suggest to the CPU's test for sharing it, so it asks for some to spare.
    const Index rows =
        std::max<Index>(plan.noises + plan.mapped() + plan.rows() + code.rows(), B::name == Cpu::name ? 256 : 0);
    B::template for_each_point<double>(
        1, slices * replicates, rows,
        GaussianKernel{plan, code[0], table.data(), words.data(), range, slices, parts.data()});
    const Vector found = parts.download();
    for (Index k = 0; k < std::ssize(found); ++k)
      sums[k / (slices * replicates) * replicates + k % replicates] += found[k];
  }
}

}  // namespace heap::detail
