#pragma once

#include <heap/core/error.hpp>
#include <heap/core/random.hpp>
#include <heap/expr/program.hpp>
#include <heap/qp/jacobian/factored.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::detail {

inline constexpr int max_dimension = 4096;
inline constexpr int max_width = 1024;
inline constexpr int max_depth = 8;
inline constexpr int max_modes = 64;

/// Most put a feature map z(y) in front of a tanh network, y being x or log x. Models store these numbers.
enum class AnsatzKind {
  scaled = 0,     // z = matrix[0] y − centre[0], coordinate by coordinate
  projected = 1,  // z = matrix y − centre, the rows of the matrix being orthogonal
  periodic = 2,   // z = (sin, cos)(frequency y) on each of `axes`
  pooled = 3,     // z = matrix p − centre, with p_k = log(mean_i exp(rates_k y_i)) / rates_k
  separable = 4,  // no network: a sum of `rank` products over `axes` of Fourier series with `modes` harmonics
  traced = 5,     // no network: u is a user's `program` of `parameter_count` parameters, with its constants in `matrix`
  guided = 6,     // pools of y − origin as above, if any, and then axis_scales_i y_i − centre for each coordinate
  radial = 7,     // likewise, with log(softening + |y − origin|²) for the pools; the coordinates may be left out
};

/// The form of u_θ = offset + scale · f_θ(x), as plain data.
struct Ansatz {
  AnsatzKind kind = AnsatzKind::scaled;
  int dim = 1;
  bool logarithmic = false;
  std::vector<int> widths{40, 40};
  std::vector<int> axes{};
  std::vector<double> matrix{1};
  std::vector<double> centre{0};
  std::vector<double> rates{};
  double frequency = 0;
  int rank = 1;
  int modes = 1;
  double offset = 0;
  double scale = 1;
  std::vector<double> origin{};
  std::vector<double> axis_scales{};
  double softening = 0;
  std::vector<int> program{};
  int parameter_count = 0;

  /// Whether the features start with sums over the coordinates, and of how many such sums.
  bool is_summed() const {
    return kind == AnsatzKind::pooled || kind == AnsatzKind::guided || kind == AnsatzKind::radial;
  }
  int sums() const { return kind == AnsatzKind::radial ? 1 : is_summed() ? static_cast<int>(rates.size()) : 0; }

  bool is_network() const { return kind != AnsatzKind::separable && kind != AnsatzKind::traced; }

  /// The number of the network's inputs.
  int features() const {
    if (kind == AnsatzKind::scaled) return dim;
    return static_cast<int>(kind == AnsatzKind::periodic ? 2 * axes.size() : centre.size());
  }

  /// A layer's weights are [inputs + 1, outputs], the biases last; an axis's coefficients are [2 modes + 1, rank].
  std::vector<FactorBlock> blocks() const {
    if (kind == AnsatzKind::traced) return {{0, parameter_count, parameter_count, 1, 0}};
    std::vector<FactorBlock> list;
    int row = 0;
    int parameter = 0;
    const auto append = [&](int inputs, int deltas) {
      list.push_back({row, inputs, row + inputs, deltas, parameter});
      row += inputs + deltas;
      parameter += inputs * deltas;
    };
    if (kind == AnsatzKind::separable) {
      for (std::size_t i = 0; i < axes.size(); ++i) append(2 * modes + 1, rank);
      return list;
    }
    int inputs = features();
    for (const int width : widths) {
      append(inputs + 1, width);
      inputs = width;
    }
    append(inputs + 1, 1);
    return list;
  }

  Index parameters() const {
    const FactorBlock last = blocks().back();
    return last.offset + last.inputs * last.deltas;
  }

  /// Kernels trust these sizes, so a description from a file must pass here first.
  void validate() const {
    require(is_summed() || (kind >= AnsatzKind::scaled && kind <= AnsatzKind::traced), "unknown ansatz kind ",
            static_cast<int>(kind));
    require_between(dim, 1, max_dimension, "dim");
    require_finite(offset, "ansatz offset");
    require_positive(scale, "ansatz scale");
    for (const auto* numbers : {&matrix, &centre, &rates, &origin, &axis_scales}) {
      for (const double number : *numbers) require_finite(number, "a feature map's coefficient");
    }
    if (kind == AnsatzKind::traced) {
      require(widths.empty() && centre.empty() && rates.empty(), "an own ansatz has no widths, centre or rates");
      return validate_program(program, parameter_count, dim, std::ssize(matrix));
    }
    if (kind == AnsatzKind::periodic || kind == AnsatzKind::separable) {
      require_positive(frequency, "ansatz frequency");
      require_between(static_cast<double>(axes.size()), 1, dim, "the number of ansatz axes");
      for (const int axis : axes) require_between(axis, 0, dim - 1, "an ansatz axis");
      require(!logarithmic, "a periodic ansatz cannot take logarithmic coordinates");
    } else if (kind == AnsatzKind::guided || kind == AnsatzKind::radial) {
      const Index leading = std::ssize(centre) - std::ssize(axis_scales);
      require(std::ssize(origin) == dim && (axis_scales.empty() || std::ssize(axis_scales) == dim),
              "the ansatz's origin and axis_scales must have an entry for each coordinate");
      require(!centre.empty() && leading >= 0 && leading <= max_modes && rates.size() <= max_modes &&
                  std::ssize(matrix) == leading * sums() && (leading == 0) == (sums() == 0),
              "the feature matrix has the wrong size");
      if (kind == AnsatzKind::radial) require_positive(softening, "ansatz softening");
    } else {
      require(origin.empty() && axis_scales.empty(), "this kind of ansatz has no origin or axis_scales");
      const std::size_t columns = kind == AnsatzKind::scaled ? 1 : kind == AnsatzKind::pooled ? rates.size() : dim;
      require_between(static_cast<double>(centre.size()), 1, max_dimension, "the number of features");
      require(rates.size() <= max_modes && (rates.empty() || centre.size() <= max_modes), "too many pooled features");
      require(columns > 0 && matrix.size() == centre.size() * columns, "the feature matrix has the wrong size");
    }
    require_between(rank, 1, max_modes, "rank");
    require_between(modes, 1, max_modes, "modes");
    if (kind == AnsatzKind::separable) return;
    require_between(static_cast<double>(widths.size()), 1, max_depth, "the number of widths");
    for (const int width : widths) require_between(width, 1, max_width, "each of widths");
  }
};

/// Weights of variance 1/fan-in. The first layer's biases spread its units over features of unit spread.
inline std::vector<double> random_parameters(const Ansatz& ansatz, std::uint64_t seed) {
  using V = Packet<double>;
  Random random{seed};
  std::vector<double> theta(round_up(ansatz.parameters(), V::size));
  for (Index i = 0; i < std::ssize(theta); i += V::size) random.normals<V>().store(theta.data() + i);
  theta.resize(ansatz.parameters());
  const bool network = ansatz.is_network();
  for (const FactorBlock& block : ansatz.blocks()) {
    for (int i = 0; i < block.inputs; ++i) {
      const bool bias = network && i == block.inputs - 1;
      const double spread = bias ? (block.offset == 0 ? 1.0 : 0.2) : 1 / std::sqrt(block.inputs - (network ? 1 : 0));
      for (int j = 0; j < block.deltas; ++j) theta[block.offset + i * block.deltas + j] *= spread;
    }
  }
  return theta;
}

}  // namespace heap::detail
