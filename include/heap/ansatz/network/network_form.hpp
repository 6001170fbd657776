#pragma once

#include <heap/ansatz/features/periodic_map.hpp>
#include <heap/ansatz/features/pooled_map.hpp>
#include <heap/ansatz/features/projected_map.hpp>
#include <heap/ansatz/features/radial_map.hpp>
#include <heap/ansatz/features/scaled_map.hpp>

#include <string>
#include <variant>
#include <vector>

namespace heap::detail {

inline constexpr int max_width = 1024;
inline constexpr int max_depth = 8;

inline void validate_widths(const std::vector<int>& widths) {
  require_between(static_cast<double>(widths.size()), 1, max_depth, "the number of widths");
  for (const int width : widths) require_between(width, 1, max_width, "each of widths");
}

inline std::vector<int> usual_widths() { return {40, 40}; }

using FeatureMap = std::variant<ScaledMap, ProjectedMap, PeriodicMap, PooledMap, RadialMap>;

/// A tanh network behind a feature map.
struct NetworkForm {
  std::vector<int> widths = usual_widths();  // of the hidden layers
  FeatureMap map{};

  int features(int dim) const {
    return visit_inline(map, [&](const auto& chosen) { return chosen.features(dim); });
  }

  void validate(int dim) const {
    visit_inline(map, [&](const auto& chosen) { chosen.validate(dim); });
    require(features(dim) > 0, "the network has no features");
    validate_widths(widths);
  }

  std::string describe(int dim) const {
    const char* name = visit_inline(map, [](const auto& chosen) { return chosen.name(); });
    std::string text = concat("tanh network on ", name, " features, ", features(dim));
    for (const int width : widths) text += concat("-", width);
    return text + "-1";
  }

  AnsatzTraits traits(int dim) const {
    const auto* periodic = std::get_if<PeriodicMap>(&map);
    return {.features = features(dim),
            .frequency = periodic != nullptr ? periodic->frequency : 0,
            .fixed_blocks = 1,
            .standard_parameters = true,
            .spurious_tails = true};
  }

  /// A layer's weights are [inputs + 1, outputs], the biases last.
  std::vector<FactorBlock> blocks(int dim) const {
    std::vector<FactorBlock> layers;
    int inputs = features(dim);
    for (const int width : widths) {
      append_block(layers, inputs + 1, width);
      inputs = width;
    }
    append_block(layers, inputs + 1, 1);
    return layers;
  }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    constexpr int most_gram_features = 16;
    visit_inline(map, [&](const auto& chosen) { chosen.bind(ref, tables); });
    ref.features = features(ref.dim);
    ref.pool_rows = (3 + ref.dim) * ref.sums.count;
    ref.gram_rows = ref.features < ref.dim && ref.features <= most_gram_features ? ref.features * ref.features : 0;
    ref.work_rows =
        2 * ref.widest + 2 * ref.features + ref.pool_rows + ref.gram_rows + (ref.logarithmic ? 2 : 1) * ref.dim;
  }
};

}  // namespace heap::detail
