#pragma once

#include <heap/design/formula/blueprint.hpp>
#include <heap/design/probes.hpp>

#include <cmath>
#include <vector>

namespace heap::detail {

/// Builds Dirichlet conditions into an ansatz, for boundary values that jump. Beside a face, u goes over to the face's
/// value as an error function of the distance, which is how diffusion softens a jump there at first.
class DirichletLayers {
 public:
  HEAP_DIRECTS DirichletLayers(const Setting& setting, Blueprint& blueprint, double diffusivity) {
    std::vector<Symbol> x;
    for (int i = 0; i < setting.dim; ++i) x.push_back(setting.logarithmic ? exp(blueprint.y(i)) : blueprint.y(i));
    const auto warp = [&](double end) { return setting.logarithmic ? std::log(end) : end; };
    for (const ConstraintData& constraint : setting.constraints) {
      for (const Face& face : constraint.is_dirichlet() ? constraint.faces() : std::span<const Face>()) {
        const Interval walls = setting.walls[face.axis];
        const double rate = std::max(setting.scales[face.axis].together * std::sqrt(2 * diffusivity),
                                     1e-2 * length_in_y(setting, face.axis) / std::sqrt(setting.horizon));
        // A layer stops growing when it meets the one from across the box.
        const double room = is_bounded(walls) ? (warp(walls.upper) - warp(walls.lower)) / 3 : HUGE_VAL;
        const Symbol sharpness = exp(blueprint.parameter({Blueprint::faces, static_cast<int>(layers_.size()), 0})) *
                                 sqrt(1 + blueprint.time() * square(rate / room)) *
                                 (1 / (blueprint.root_of_time() * rate));
        std::vector<Symbol> on_face = x;
        on_face[face.axis] = face.end_of(walls);
        const Symbol level =
            constraint.level +
            (constraint.field ? constraint.field({on_face.data(), setting.dim, "x"}, blueprint.time()) : 0);
        const Symbol inside = erf((warp(face.end_of(walls)) - blueprint.y(face.axis)) * face.outward() * sharpness);
        layers_.push_back({inside, level});
        interior_ *= inside;
      }
    }
  }

  /// 1 far from all faces, and 0 on each.
  Symbol interior() const { return interior_; }

  HEAP_DIRECTS Symbol operator()(const Symbol& u) const {
    // Each face counts by its nearness, without limit on the face itself.
    Symbol levels = 0;
    Symbol weights = 0;
    bool are_alike = true;
    for (const Layer& layer : layers_) {
      const Symbol weight = (1 + 1e-9 - layer.inside) / (layer.inside + 1e-9);
      levels += weight * layer.level;
      weights += weight;
      are_alike = are_alike && layers_[0].level.is_constant() && is_exactly(layer.level, layers_[0].level.constant());
    }
    return interior_ * u + (1 - interior_) * (are_alike ? layers_[0].level : levels / weights);
  }

 private:
  struct Layer {
    Symbol inside;
    Symbol level;
  };

  std::vector<Layer> layers_;
  Symbol interior_ = 1;
};

}  // namespace heap::detail
