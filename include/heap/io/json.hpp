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

/// Reads through a text without storing it, so that a broken one is refused before it takes up memory.
class JsonScreen {
 public:
  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_integer(Json::number_integer_t /*value*/) { return true; }
  static bool number_unsigned(Json::number_unsigned_t /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
  static bool string(const std::string& /*value*/) { return true; }
  static bool binary(const Json::binary_t& /*value*/) { return true; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    if (!keys_.back().insert(name).second) reject("the key ", Json(name), " appears twice");
    return true;
  }

  static bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view message = error.what();
    reject("not valid UTF-8 JSON: ", message.substr(message.find("] ") + 2, 300));
  }

 private:
  static constexpr std::size_t deepest = 16;

  bool open() {
    keys_.emplace_back();
    require(keys_.size() <= deepest, "the JSON is nested more than ", deepest, " deep");
    return true;
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;  // of each open object or array
};

/// Comments are allowed, since people write these files by hand.
inline Json parse_json(std::string_view text) {
  JsonScreen screen;
  Json::sax_parse(text, &screen, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

/// File names in a message need not be UTF-8.
inline std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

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

  std::vector<std::string> keys() const {
    expect(json_->is_object(), "an object");
    std::vector<std::string> all;
    for (const auto& item : json_->items()) all.push_back(item.key());
    return all;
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
