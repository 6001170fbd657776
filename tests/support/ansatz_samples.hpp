#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/tensor/random.hpp>

#include <numbers>
#include <vector>

namespace heap::test {

inline constexpr int sample_dim = 5;

/// One small ansatz of each kind in five dimensions, with widths that fill no register evenly.
inline std::vector<detail::Ansatz> sample_ansatze() {
  using enum detail::AnsatzKind;
  const auto of = [](detail::AnsatzKind kind, bool logarithmic) {
    return detail::Ansatz{.kind = kind,
                          .dim = sample_dim,
                          .logarithmic = logarithmic,
                          .widths = {13, 6},
                          .axes = {0, 2, 3},
                          .matrix = {0.8},
                          .centre = {0.3},
                          .frequency = std::numbers::pi,
                          .offset = 0.4,
                          .scale = 2.5};
  };
  std::vector<detail::Ansatz> all{of(scaled, false), of(scaled, true),  of(projected, true),  of(periodic, false),
                                  of(pooled, true),  of(pooled, false), of(separable, false), of(separable, false)};
  all[1].widths = {7, 9, 5};
  all[2].matrix = {1, 1, 1, 1, 1, 2, -1, -1, 0, 0};
  all[2].centre = {0.1, -0.2};
  all[4].rates = {-3, 0, 1};  // fewer features than coordinates
  all[4].matrix = {2, 0, 0, -1, 1, 0, 0.3, -2, 1.5};
  all[4].centre = {0.1, 0.2, -0.3};
  all[5].rates = {2, -1};  // as many
  all[5].matrix = {1, 0, 0, 1, 1, 1, 1, -1, 2, 1};
  all[5].centre = {1, 1, 2, 0, 3};
  all[6].modes = 2;
  all[7].rank = 3;
  return all;
}

/// Those, and one each of the kinds guided, radial and traced.
inline std::vector<detail::Ansatz> ansatze_of_every_kind() {
  std::vector<detail::Ansatz> all = sample_ansatze();
  detail::Ansatz guided = all[4];
  guided.kind = detail::AnsatzKind::guided;
  guided.origin = {0.3, 0, -0.1, 0.2, 0.4};
  guided.axis_scales = {2, 1, 0.5, 1, 0.8};
  guided.centre.resize(3 + sample_dim, 0.1);
  detail::Ansatz radial = all[0];
  radial.kind = detail::AnsatzKind::radial;
  radial.origin = guided.origin;
  radial.softening = 0.5;
  // θ1 sin(θ0 x0 + x1 x4) + 0.8; the nodes are θ0, θ1, x0 to x4, and then the instructions.
  const detail::Ansatz traced{.kind = detail::AnsatzKind::traced,
                              .dim = sample_dim,
                              .widths = {},
                              .matrix = {0.8},
                              .centre = {},
                              .program = {3, 0, 2, 3, 3, 6, 1, 7, 8, 12, 9, 9, 3, 1, 10, 0, 0, 0, 1, 11, 12},
                              .parameter_count = 2};
  all.insert(all.end(), {guided, radial, traced});
  return all;
}

/// In [0.5, 1.5], so that logarithms exist.
inline detail::PointSet sample_points(Index count, std::uint64_t seed) {
  detail::PointSet points(sample_dim, count);
  points.coordinates = random_uniform<double>(points.coordinates.shape(), seed);
  points.coordinates += 0.5;
  return points;
}

}  // namespace heap::test
