#pragma once

#include <heap/ansatz/form.hpp>

#include <vector>

/// The parts that feature maps share. A map takes the coordinates y, which are x or log x, to a network's inputs z.
namespace heap::detail {

/// z = matrix · inputs − centre
struct AffineMap {
  std::vector<double> matrix{};  // a row for each feature
  std::vector<double> centre{};

  int features() const { return static_cast<int>(centre.size()); }

  /// It has features exactly if it has inputs.
  void validate(Index inputs, int most_features) const {
    require(std::ssize(matrix) == std::ssize(centre) * inputs && centre.empty() == (inputs == 0),
            "the feature matrix has the wrong size");
    require_between(static_cast<double>(centre.size()), 0, most_features, "the number of features");
    require_finite_coefficients(matrix);
    require_finite_coefficients(centre);
  }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.mixing = {features(), tables.keep(matrix), tables.keep(centre)};
  }
};

/// z_i = scales_i y_i − centre_i for every coordinate, or no features at all.
struct DiagonalMap {
  std::vector<double> scales{};
  std::vector<double> centre{};

  int features() const { return static_cast<int>(centre.size()); }

  void validate(int dim) const {
    require(scales.size() == centre.size() && (scales.empty() || std::ssize(scales) == dim),
            "the ansatz's axis_scales must have an entry for each coordinate");
    require_finite_coefficients(scales);
    require_finite_coefficients(centre);
  }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.coordinates = {tables.keep(scales), tables.keep(centre)};
  }
};

inline void validate_origin(const std::vector<double>& origin, int dim) {
  require(std::ssize(origin) == dim, "the ansatz's origin must have an entry for each coordinate");
  require_finite_coefficients(origin);
}

}  // namespace heap::detail
