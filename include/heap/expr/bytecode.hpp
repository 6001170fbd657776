#pragma once

#include <heap/expr/program.hpp>

#include <algorithm>
#include <map>
#include <span>
#include <vector>

namespace heap::detail {

/// A place in bytecode.
struct CodePlace {
  int word = 0;
  int number = 0;
};

/// A program as the interpreter runs it, on rows of scratch. The entries of the inputs have the first rows, and any
/// other row is used again once its value has been read for the last time.
///
/// The words start with the row of each output. An instruction is then its operation, the numbers of its operands and
/// of its results, and the rows of both. A linear one has a result for each form over the same operands, so that a
/// dense matrix is one product; it takes the next numbers for its offsets, and then for its weights, operand by
/// operand.
struct Bytecode {
  static constexpr int stop = -1;

  std::vector<int> words{};
  std::vector<double> numbers{};
  int rows = 0;
  CodePlace first{};   // instruction
  CodePlace repeat{};  // the first of those that read a repeated input, which follow all others and a stop
};

/// Makes bytecode of a program.
class Lowering {
 public:
  /// The entries from `repeated` on may change between runs of the repeated part, whose results the other part keeps.
  Lowering(const Program& program, int repeated)
      : program_(program), is_repeated_(program.dependents(repeated, program.entries)), row_(program.size()) {}

  HEAP_SHARED Bytecode operator()() && {
    group();
    find_last_reads();
    code_.rows = program_.entries;
    for (int entry = 0; entry < program_.entries; ++entry) row_[entry] = entry;
    code_.words.resize(program_.outputs.size());
    for (const bool repeats : {false, true}) {
      (repeats ? code_.repeat : code_.first) = {static_cast<int>(code_.words.size()),
                                                static_cast<int>(code_.numbers.size())};
      for (int value = program_.entries; value < program_.size(); ++value) {
        if (leads_[value] != 0 && (is_repeated_[value] != 0) == repeats) emit(value);
      }
      code_.words.push_back(Bytecode::stop);
    }
    for (std::size_t k = 0; k < program_.outputs.size(); ++k) code_.words[k] = row_[program_.outputs[k]];
    return std::move(code_);
  }

 private:
  static constexpr int kept = -1;
  static constexpr int shortest_matrix_row = 4;

  std::span<const Term> terms_of(int value) const { return program_.terms_of(program_.node(value)); }

  /// Links each linear node to the next with the same operands. The first of them computes all.
  void group() {
    leads_.assign(program_.size(), 1);
    next_.assign(program_.size(), 0);
    std::map<std::vector<int>, int> latest;
    for (int value = program_.entries; value < program_.size(); ++value) {
      const ProgramNode& node = program_.node(value);
      if (node.operation != Operation::linear || node.count < shortest_matrix_row) continue;
      std::vector<int> operands;
      for (const Term& term : terms_of(value)) operands.push_back(term.node);
      int& earlier = latest[operands];
      if (earlier != 0) next_[earlier] = value;
      leads_[value] = earlier == 0 ? 1 : 0;
      earlier = value;
    }
  }

  void find_last_reads() {
    last_read_.assign(program_.size(), 0);
    for (int value = program_.entries; value < program_.size(); ++value) {
      if (leads_[value] == 0) continue;
      for (const Term& term : terms_of(value)) {
        const bool lasts = term.node < program_.entries || is_repeated_[term.node] != is_repeated_[value];
        last_read_[term.node] = lasts || last_read_[term.node] == kept ? kept : value;
      }
    }
    for (const int output : program_.outputs) last_read_[output] = kept;
  }

  void emit(int value) {
    const ProgramNode& node = program_.node(value);
    results_.clear();
    for (int result = value; results_.empty() || result != 0; result = next_[result]) results_.push_back(result);
    for (const int word : {static_cast<int>(node.operation), node.count, static_cast<int>(results_.size())}) {
      code_.words.push_back(word);
    }
    for (const Term& term : terms_of(value)) code_.words.push_back(row_[term.node]);
    for (const int result : results_) {
      if (free_rows_.empty()) free_rows_.push_back(code_.rows++);
      code_.words.push_back(row_[result] = free_rows_.back());
      free_rows_.pop_back();
      if (node.operation <= Operation::linear) code_.numbers.push_back(program_.node(result).number);
    }
    for (int k = 0; k < node.count && node.operation == Operation::linear; ++k) {
      for (const int result : results_) code_.numbers.push_back(terms_of(result)[k].weight);
    }
    for (const Term& term : terms_of(value)) {
      if (last_read_[term.node] != value) continue;
      last_read_[term.node] = kept;  // it may be an operand twice
      free_rows_.push_back(row_[term.node]);
    }
  }

  const Program& program_;
  std::vector<char> is_repeated_;
  std::vector<char> leads_;
  std::vector<int> next_;       // 0 for none
  std::vector<int> last_read_;  // the node after which a value's row is free
  std::vector<int> row_;
  std::vector<int> free_rows_;
  std::vector<int> results_;
  Bytecode code_;
};

inline Bytecode lower(const Program& program, int repeated) { return Lowering(program, repeated)(); }
inline Bytecode lower(const Program& program) { return lower(program, program.entries); }

}  // namespace heap::detail
