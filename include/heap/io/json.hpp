#pragma once

#include <heap/core/config.hpp>
#include <heap/core/error.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Strict reading of JSON: every error names the key, and nothing that the file says is passed over in silence.
namespace heap::detail {

using Json = nlohmann::json;

inline Json parse_json(std::string_view text) {
  constexpr int deepest = 16;
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    require(depth <= deepest, "the JSON is nested more than ", deepest, " deep");
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key) {
      require(open_objects.back().insert(parsed.get<std::string>()).second, "the key ", parsed, " appears twice");
    }
    return true;
  };
  try {
    return Json::parse(text, watch);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    reject("not valid UTF-8 JSON: ", message.substr(message.find("] ") + 2, 300));
  }
}

template <class Words>
std::string listed(const Words& words) {
  std::string text;
  for (const auto& word : words) text.append(text.empty() ? "" : ", ").append(word);
  return text;
}

/// A value and the path that leads to it, such as `constraints[0].limit`.
class JsonValue {
 public:
  explicit JsonValue(const Json& json, std::string path = "") : json_(&json), path_(std::move(path)) {}

  const Json& json() const { return *json_; }
  const std::string& path() const { return path_; }

  template <class... Parts>
  void expect(bool holds, const Parts&... what) const {
    if (holds) return;
    const std::string text = json_->dump(-1, ' ', true);
    reject(path_.empty() ? "the top level" : path_, " must be ", what..., ", got ", text.substr(0, 60),
           text.size() > 60 ? "..." : "");
  }

  double number() const {
    expect(json_->is_number(), "a number");
    return json_->get<double>();
  }

  /// 3.0 counts as whole, since many programs write it so.
  Index integer(Index lowest, Index highest) const {
    const double value = json_->is_number() ? json_->get<double>() : std::nan("");
    expect(value == std::floor(value) && value >= static_cast<double>(lowest) && value <= static_cast<double>(highest),
           "a whole number from ", lowest, " to ", highest);
    return static_cast<Index>(value);
  }

  bool boolean() const {
    expect(json_->is_boolean(), "true or false");
    return json_->get<bool>();
  }

  std::string text() const {
    expect(json_->is_string(), "a string");
    return json_->get<std::string>();
  }

  /// The position of this string among `choices`.
  Index choice(const std::vector<std::string_view>& choices) const {
    const auto found = json_->is_string() ? std::find(choices.begin(), choices.end(), text()) : choices.end();
    expect(found != choices.end(), "one of ", listed(choices));
    return found - choices.begin();
  }

  Index size() const {
    expect(json_->is_array(), "an array");
    return std::ssize(*json_);
  }

  JsonValue operator[](Index index) const {
    return JsonValue(json_->at(index), path_ + '[' + std::to_string(index) + ']');
  }

  /// read(element) for each element of an array.
  template <class Read>
  auto map(const Read& read) const {
    std::vector<decltype(read(*this))> values;
    values.reserve(size());
    for (Index i = 0; i < size(); ++i) values.push_back(read((*this)[i]));
    return values;
  }

  /// Refuses anything but an object with keys among `valid`.
  void allow_keys(const std::vector<std::string_view>& valid) const {
    expect(json_->is_object(), "an object");
    for (const auto& item : json_->items()) {
      require(std::find(valid.begin(), valid.end(), item.key()) != valid.end(), "unknown key ", Json(item.key()),
              path_.empty() ? "" : " in ", path_, "; the valid keys are ", listed(valid));
    }
  }

  bool has(const std::string& key) const {
    expect(json_->is_object(), "an object");
    return json_->contains(key);
  }

  JsonValue at(const std::string& key) const {
    const std::string path = path_.empty() ? key : path_ + '.' + key;
    require(has(key), "the key ", path, " is missing");
    return JsonValue(json_->at(key), path);
  }

  double number_or(const std::string& key, double fallback) const { return has(key) ? at(key).number() : fallback; }

 private:
  const Json* json_;
  std::string path_;
};

}  // namespace heap::detail
