#pragma once

#include <heap/io/file.hpp>
#include <heap/io/json.hpp>
#include <heap/qp/sparse_qp.hpp>

#include <filesystem>
#include <limits>
#include <string_view>
#include <vector>

namespace heap {
namespace detail {

inline std::vector<Triplet> read_triplets(const JsonValue& matrix, Index rows, Index columns) {
  matrix.allow_keys({"i", "j", "v"});
  const JsonValue i = matrix.at("i");
  const JsonValue j = matrix.at("j");
  const JsonValue v = matrix.at("v");
  require(i.size() == v.size() && j.size() == v.size(), matrix.path(), ": i, j and v must be equally long, but have ",
          i.size(), ", ", j.size(), " and ", v.size(), " entries");
  require(rows > 0 || v.size() == 0, matrix.path(), " has entries, but m is 0");
  std::vector<Triplet> entries;
  for (Index k = 0; k < v.size(); ++k) {
    entries.push_back({i[k].integer(0, rows - 1), j[k].integer(0, columns - 1), v[k].number()});
  }
  return entries;
}

/// `null` stands for `no_bound`, if there is one.
inline std::vector<double> read_vector(const JsonValue& array, Index size, const char* size_name,
                                       std::optional<double> no_bound = {}) {
  require(array.size() == size, array.path(), " has ", array.size(), " entries, but ", size_name, " is ", size);
  return array.map(
      [&](const JsonValue& entry) { return no_bound && entry.json().is_null() ? *no_bound : entry.number(); });
}

}  // namespace detail

/// The JSON form of a quadratic program, described in docs/formats.md.
inline SparseQp parse_qp(std::string_view text) {
  constexpr Index largest = 100'000'000;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const detail::Json json = detail::parse_json(text);
  const detail::JsonValue file(json);
  file.allow_keys({"n", "m", "Q", "c", "constant", "A", "b", "equalities", "lower", "upper", "name", "objective"});
  const Index n = file.at("n").integer(1, largest);
  const Index m = file.at("m").integer(0, largest);
  SparseQp qp{.c = read_vector(file.at("c"), n, "n"), .constant = file.number_or("constant", 0)};
  if (file.has("Q")) qp.q = read_triplets(file.at("Q"), n, n);
  if (m > 0 || file.has("A")) qp.a = read_triplets(file.at("A"), m, n);
  if (m > 0 || file.has("b")) qp.b = read_vector(file.at("b"), m, "m");
  if (file.has("equalities")) qp.equalities = file.at("equalities").integer(0, m);
  if (file.has("lower")) qp.lower = read_vector(file.at("lower"), n, "n", -infinity);
  if (file.has("upper")) qp.upper = read_vector(file.at("upper"), n, "n", infinity);
  return qp;
}

inline SparseQp read_qp(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] { return parse_qp(detail::read_text(path, 1024)); });
}

}  // namespace heap
