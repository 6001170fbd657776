#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/ansatz/own/triples.hpp>
#include <heap/expr/stored_program.hpp>

#include <variant>
#include <vector>

/// The file format of an ansatz, and the conversions to and from it.
namespace heap::detail {

/// The list of an ansatz's fields that files are written with. A model has the list of its format's number.
inline constexpr int ansatz_fields_version = 3;

/// Files store these numbers.
enum class StoredKind {
  scaled = 0,
  projected = 1,
  periodic = 2,
  pooled = 3,
  product = 4,
  own = 5,
  guided = 6,
  radial = 7,
  formula = 8,
};

/// Every kind has every entry, and leaves those that it does not use at their defaults.
struct StoredAnsatz {
  StoredKind kind = StoredKind::scaled;
  int dim = 1;
  bool logarithmic = false;
  std::vector<int> widths{};
  std::vector<int> axes{};
  std::vector<double>
      matrix{};  // a map's mixing matrix, or a scaled map's factor; in list 2 also an own ansatz's constants
  std::vector<double> centre{};  // of the mixed features, and then of the coordinates
  std::vector<double> rates{};
  double frequency = 0;
  int rank = 1;
  int modes = 1;
  double offset = 0;
  double scale = 1;
  std::vector<double> origin{};
  std::vector<double> axis_scales{};
  double softening = 0;
  std::vector<int> program{};        // of an own ansatz, in list 2
  std::vector<double> operations{};  // of an own or a formula ansatz, from list 3 on
  int parameter_count = 0;

  static StoredAnsatz of(const Ansatz& ansatz) {
    StoredAnsatz stored{
        .dim = ansatz.dim, .logarithmic = ansatz.logarithmic, .offset = ansatz.offset, .scale = ansatz.scale};
    visit_inline(ansatz.form, [&](const Form auto& form) { stored.put(form); });
    return stored;
  }

  /// Throws unless the entries describe a valid ansatz.
  Ansatz restored() const {
    Ansatz ansatz{.dim = dim, .logarithmic = logarithmic, .offset = offset, .scale = scale};
    if (kind == StoredKind::own) {
      require(widths.empty() && centre.empty() && rates.empty(), "an own ansatz has no widths, centre or rates");
      require_between(dim, 1, max_dimension, "dim");
      require_between(parameter_count, 1, max_own_parameters, "the number of an own ansatz's parameters");
      Program own = operations.empty() ? program_of_triples(program, matrix, parameter_count, dim)
                                       : unflattened(operations, own_inputs(parameter_count, dim), 1);
      require(std::ssize(own.terms) <= max_own_operands, "the own ansatz has too many operations");
      ansatz.form = OwnForm(std::move(own));
    } else if (kind == StoredKind::formula) {
      require_between(dim, 1, max_dimension, "dim");
      ansatz.form = FormulaForm(unflattened(operations, formula_inputs(dim), formula_outputs, Operation::unit));
    } else if (kind == StoredKind::product) {
      ansatz.form = ProductForm{{axes, frequency}, rank, modes};
    } else {
      ansatz.form = NetworkForm{widths, feature_map()};
    }
    ansatz.validate();
    return ansatz;
  }

  /// Calls visit(name, field) for every field of a list. A field that an older list lacks keeps its default, which must
  /// mean what the older files meant.
  template <class Visitor>
  void visit_fields(Visitor& visit, int version) {
#define HEAP_FIELD(name) visit("ansatz." #name, name)
    HEAP_FIELD(kind), HEAP_FIELD(dim), HEAP_FIELD(logarithmic), HEAP_FIELD(widths), HEAP_FIELD(axes);
    HEAP_FIELD(matrix), HEAP_FIELD(centre), HEAP_FIELD(rates), HEAP_FIELD(frequency), HEAP_FIELD(rank);
    HEAP_FIELD(modes), HEAP_FIELD(offset), HEAP_FIELD(scale);
    if (version >= 2) HEAP_FIELD(origin), HEAP_FIELD(axis_scales), HEAP_FIELD(softening);
    if (version >= 2) HEAP_FIELD(parameter_count);
    if (version == 2) HEAP_FIELD(program);
    if (version >= 3) HEAP_FIELD(operations);
#undef HEAP_FIELD
  }

 private:
  FeatureMap feature_map() const {
    if (kind == StoredKind::periodic) return PeriodicMap{axes, frequency};
    if (kind == StoredKind::guided || kind == StoredKind::radial) {
      validate_origin(origin, dim);
      require(centre.size() >= axis_scales.size(), "the feature matrix has the wrong size");
      const auto split = centre.end() - std::ssize(axis_scales);
      const AffineMap mixing{matrix, {centre.begin(), split}};
      const DiagonalMap coordinates{axis_scales, {split, centre.end()}};
      if (kind == StoredKind::radial) return RadialMap{softening, mixing, origin, coordinates};
      return PooledMap{rates, mixing, origin, coordinates};
    }
    require(kind == StoredKind::scaled || kind == StoredKind::projected || kind == StoredKind::pooled,
            "unknown ansatz kind ", static_cast<int>(kind));
    require(origin.empty() && axis_scales.empty(), "this kind of ansatz has no origin or axis_scales");
    if (kind == StoredKind::projected) return ProjectedMap{{matrix, centre}};
    if (kind == StoredKind::pooled) return PooledMap{rates, {matrix, centre}};
    require(matrix.size() == 1 && centre.size() == 1, "the feature matrix has the wrong size");
    return ScaledMap{matrix[0], centre[0]};
  }

  void put(const NetworkForm& network) {
    widths = network.widths;
    visit_inline(network.map, [this](const auto& map) { this->put(map); });
  }
  void put(const ProductForm& product) {
    put(product.fundamental);
    kind = StoredKind::product;
    rank = product.rank;
    modes = product.modes;
  }
  void put(const OwnForm& own) {
    kind = StoredKind::own;
    operations = flattened(own.code->program());
    parameter_count = own.code->parameters();
  }
  void put(const FormulaForm& formula) {
    kind = StoredKind::formula;
    operations = flattened(formula.sweeps->program);
  }
  void put(const ScaledMap& map) {
    kind = StoredKind::scaled;
    put({{map.factor}, {map.centre}}, {});
  }
  void put(const ProjectedMap& map) {
    kind = StoredKind::projected;
    put(map.mixing, {});
  }
  void put(const PeriodicMap& map) {
    kind = StoredKind::periodic;
    axes = map.axes;
    frequency = map.frequency;
  }
  void put(const PooledMap& map) {
    kind = map.is_guided() ? StoredKind::guided : StoredKind::pooled;
    rates = map.rates;
    origin = map.origin;
    put(map.mixing, map.coordinates);
  }
  void put(const RadialMap& map) {
    kind = StoredKind::radial;
    softening = map.softening;
    origin = map.origin;
    put(map.mixing, map.coordinates);
  }
  void put(const AffineMap& mixing, const DiagonalMap& coordinates) {
    matrix = mixing.matrix;
    axis_scales = coordinates.scales;
    centre = mixing.centre;
    centre.insert(centre.end(), coordinates.centre.begin(), coordinates.centre.end());
  }
};

}  // namespace heap::detail
