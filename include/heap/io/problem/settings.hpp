#pragma once

#include <heap/design/options.hpp>
#include <heap/io/json.hpp>
#include <heap/learn/training/train_options.hpp>

#include <utility>
#include <vector>

/// The objects "solver" and "training" of a problem file.
namespace heap::detail {

inline Method method_named(const JsonValue& name) { return static_cast<Method>(name.choice({"gram", "apdhg"})); }
inline Accuracy accuracy_named(const JsonValue& name) {
  return static_cast<Accuracy>(name.choice({"draft", "standard", "high"}));
}

/// Reads the keys that are there into the fields that go with them, and refuses any other.
template <class... Fields>
void read_settings(const JsonValue& object, const std::pair<const char*, Fields*>&... settings) {
  object.allow_keys({settings.first...});
  const auto read = [&]<class Field>(const char* key, Field& field) {
    if (!object.has(key)) return;
    const JsonValue value = object.at(key);
    const auto count = [](const JsonValue& number) { return static_cast<int>(number.integer(0, 1'000'000'000)); };
    if constexpr (std::same_as<Field, bool>) {
      field = value.boolean();
    } else if constexpr (std::same_as<Field, double>) {
      field = value.number();
    } else if constexpr (std::same_as<Field, Method>) {
      field = method_named(value);
    } else if constexpr (std::same_as<Field, Accuracy>) {
      field = accuracy_named(value);
    } else if constexpr (std::same_as<Field, std::vector<int>>) {
      field = value.map(count);
    } else {
      field = count(value);
    }
  };
  (read(settings.first, *settings.second), ...);
}

inline void read_solver(const JsonValue& object, SolveOptions& o) {
  using std::pair;
  read_settings(object, pair{"accuracy", &o.accuracy}, pair{"tolerance", &o.tolerance}, pair{"seconds", &o.seconds},
                pair{"use_formula", &o.ansatz.use_formula}, pair{"method", &o.method},
                pair{"iterations", &o.iterations}, pair{"points", &o.points}, pair{"time_steps", &o.time_steps},
                pair{"slack", &o.slack}, pair{"box", &o.box}, pair{"widths", &o.ansatz.widths},
                pair{"use_symmetry", &o.ansatz.use_symmetry});
  heap::validate(o);
}

inline void read_training(const JsonValue& object, TrainOptions& options) {
  OperatorOptions& o = options.form;
  using std::pair;
  read_settings(object, pair{"points", &o.points}, pair{"iterations", &o.iterations}, pair{"columns", &o.columns},
                pair{"preconditioned", &o.preconditioned}, pair{"damping", &o.damping}, pair{"box", &o.box},
                pair{"width", &o.width}, pair{"blocks", &o.blocks}, pair{"time_steps", &o.time_steps},
                pair{"batch", &options.batch}, pair{"learning_rate", &options.learning_rate},
                pair{"dropout", &options.dropout}, pair{"max_gradient_norm", &options.max_gradient_norm},
                pair{"validations", &options.validations}, pair{"widths", &options.ansatz.widths},
                pair{"use_symmetry", &options.ansatz.use_symmetry});
  heap::validate(options);
}

}  // namespace heap::detail
