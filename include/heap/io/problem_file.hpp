#pragma once

#include <heap/design/options.hpp>
#include <heap/io/file.hpp>
#include <heap/io/problem/reader.hpp>
#include <heap/learn/training/train_options.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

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

}  // namespace detail

/// A problem file, as described in docs/formats.md. The parts that only training needs are read on request, so they
/// cannot stand in the way of solving.
class ProblemFile {
 public:
  explicit ProblemFile(std::string_view text)
      : source_(text),
        json_(detail::parse_json(text)),
        description_(read_description(detail::JsonValue(json_))),
        problem_(description_.build()) {
    const detail::JsonValue file(json_);
    if (!file.has("solver")) return;
    SolveOptions& o = solver_;
    using std::pair;
    read_settings(file.at("solver"), pair{"accuracy", &o.accuracy}, pair{"tolerance", &o.tolerance},
                  pair{"seconds", &o.seconds}, pair{"use_formula", &o.ansatz.use_formula}, pair{"method", &o.method},
                  pair{"iterations", &o.iterations}, pair{"points", &o.points}, pair{"time_steps", &o.time_steps},
                  pair{"slack", &o.slack}, pair{"box", &o.box}, pair{"widths", &o.ansatz.widths},
                  pair{"use_symmetry", &o.ansatz.use_symmetry});
    validate(o);
  }

  Problem problem() const { return problem_; }
  const SolveOptions& solve_options() const { return solver_; }
  std::string text() const { return json_.dump(); }
  const std::string& source() const { return source_; }  // as it was written

  /// Each entry that states the problem, such as "option.payoff", with its value as text.
  std::vector<std::pair<std::string, std::string>> statement() const {
    std::vector<std::pair<std::string, std::string>> entries;
    const auto text_of = [](const detail::Json& value) {
      return value.is_string() ? value.get<std::string>() : value.dump();
    };
    for (const char* key : {"option", "market", "equation", "initial", "horizon", "region", "constraints", "events",
                            "define", "constants"}) {
      if (!json_.contains(key)) continue;
      const detail::Json& part = json_.at(key);
      if (!part.is_object()) entries.emplace_back(key, text_of(part));
      for (auto entry = part.begin(); part.is_object() && entry != part.end(); ++entry)
        entries.emplace_back(key + ('.' + entry.key()), text_of(entry.value()));
    }
    return entries;
  }

  /// The problems that the ranges under "family" span. Without any, its only member is `problem()`.
  Family family() const {
    const detail::JsonValue file(json_);
    std::vector<Range> ranges;
    if (file.has("family")) {
      std::vector<std::string> keys;
      detail::ProblemDescription(description_).for_each_variable([&](const std::string& key, auto) {
        keys.push_back(key);
      });
      file.at("family").allow_keys({keys.begin(), keys.end()});
      for (const std::string& key : file.at("family").keys()) {
        const Interval range = read_interval(file.at("family").at(key));
        ranges.push_back({key, range.lower, range.upper});
        for (const double end : {range.lower, range.upper}) {
          detail::naming("family." + key, [&] {
            const Problem member = description_.with(key, end).build();
            detail::require_positive(member.horizon(), "horizon");
            return member;
          });
        }
      }
    }
    return {ranges, [ranges, description = description_](Parameters values) {
              detail::ProblemDescription varied = description;
              for (std::size_t i = 0; i < ranges.size(); ++i) varied = varied.with(ranges[i].name, values[i]);
              return varied.build();
            }};
  }

  /// `options` with whatever "training" overrides.
  TrainOptions train_options(TrainOptions options = {}) const {
    const detail::JsonValue file(json_);
    if (!file.has("training")) return options;
    OperatorOptions& o = options.form;
    using std::pair;
    read_settings(file.at("training"), pair{"points", &o.points}, pair{"iterations", &o.iterations},
                  pair{"columns", &o.columns}, pair{"preconditioned", &o.preconditioned}, pair{"damping", &o.damping},
                  pair{"box", &o.box}, pair{"width", &o.width}, pair{"blocks", &o.blocks},
                  pair{"time_steps", &o.time_steps}, pair{"batch", &options.batch},
                  pair{"learning_rate", &options.learning_rate}, pair{"dropout", &options.dropout},
                  pair{"max_gradient_norm", &options.max_gradient_norm}, pair{"validations", &options.validations},
                  pair{"widths", &options.ansatz.widths}, pair{"use_symmetry", &options.ansatz.use_symmetry});
    validate(options);
    return options;
  }

 private:
  std::string source_;
  detail::Json json_;
  detail::ProblemDescription description_;
  Problem problem_;
  SolveOptions solver_;
};

inline ProblemFile read_problem(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] { return ProblemFile(detail::read_text(path, 4)); });
}

}  // namespace heap
