#pragma once

#include <heap/io/model_file.hpp>
#include <heap/io/points_file.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/io/qp_file.hpp>
#include <heap/io/solution_file.hpp>

#include <cstring>
#include <string>
#include <string_view>

#include <support/scratch_folder.hpp>
#include "formula.hpp"
#include "resealed.hpp"

/// One entry to every reader, for the fuzzer and for the mutation test. A reader may answer or throw a `heap::Error`;
/// anything else is a defect.
namespace heap::test {

/// The first byte of an input, modulo their number. The last two get a header length that fits their header, which
/// ends at the first zero byte, and a checksum that fits; otherwise every change would be caught by the same checks.
enum Reader : char {
  points_reader,
  problem_reader,
  qp_reader,
  formula_reader,
  raw_reader,
  model_reader,
  solution_reader,
  reader_count
};

inline std::string with_header_length(std::string_view bytes) {
  const std::uint64_t length = std::min(bytes.find('\0'), bytes.size());
  std::string file(reinterpret_cast<const char*>(&length), sizeof(length));
  return file.append(bytes.substr(0, length)).append(bytes.substr(std::min<std::size_t>(length + 1, bytes.size())));
}

inline std::string without_header_length(const std::string& file) {
  std::uint64_t length = 0;
  std::memcpy(&length, file.data(), sizeof(length));
  return file.substr(sizeof(length)).insert(length, 1, '\0');
}

/// Whatever loads must also be safe to evaluate.
inline void use(const Solution& solution) {
  std::vector<double> x(solution.dim());
  for (int i = 0; i < solution.dim(); ++i) x[i] = solution.region(i).upper;
  solution.warning_at(x);
  solution.rate(x, solution.horizon() / 3);
  solution.hessian(x);
}

/// Whether the reader took the input.
inline bool read_any(std::string_view input) {
  static const ScratchFolder folder;
  if (input.empty()) return false;
  const int reader = static_cast<unsigned char>(input[0]) % reader_count;
  input.remove_prefix(1);
  try {
    if (reader == points_reader) parse_points(input, 2);
    if (reader == qp_reader) parse_qp(input);
    if (reader == formula_reader) formula_value(std::string(input));
    if (reader == problem_reader) {
      const ProblemFile file(input);
      file.family();
      file.train_options();
    }
    if (reader == raw_reader) load_solution(folder.write("input", std::string(input)));
    if (reader == model_reader) load_model(folder.write("input", resealed(with_header_length(input))));
    if (reader == solution_reader) use(load_solution(folder.write("input", resealed(with_header_length(input)))));
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace heap::test
