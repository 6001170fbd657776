#pragma once

#include <heap/io/file.hpp>
#include <heap/io/problem/settings.hpp>
#include <heap/io/problem/variables.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heap {

/// A problem file, as described in docs/formats.md. The parts that only training needs are read on request, so they
/// cannot stand in the way of solving.
class ProblemFile {
 public:
  static constexpr std::size_t limit_mib = 4;  // of one that is read from a disk

  explicit ProblemFile(std::string_view text)
      : source_(text),
        json_(detail::parse_json(text)),
        description_(read_description(detail::JsonValue(json_))),
        problem_(description_.build()) {
    const detail::JsonValue file(json_);
    if (file.has("solver")) read_solver(file.at("solver"), solver_);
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
    const detail::Json none = detail::Json::object();
    return read_family(file.has("family") ? file.at("family") : detail::JsonValue(none), description_);
  }

  /// `options` with whatever "training" overrides.
  TrainOptions train_options(TrainOptions options = {}) const {
    const detail::JsonValue file(json_);
    if (file.has("training")) read_training(file.at("training"), options);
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
  return detail::naming(path.string(), [&] { return ProblemFile(detail::read_text(path, ProblemFile::limit_mib)); });
}

}  // namespace heap
