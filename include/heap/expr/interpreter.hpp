#pragma once

#include <heap/core/rows.hpp>
#include <heap/expr/bytecode.hpp>

#include <memory>
#include <vector>

namespace heap::detail {

/// `Bytecode` as a kernel sees it.
template <Real T>
struct BytecodeRef {
  const int* words = nullptr;  // null for none
  const T* numbers = nullptr;
  CodePlace first{};
  CodePlace repeat{};
};

/// Runs bytecode at the points of `V`: on SIMD lanes, or in a GPU's thread. The caller sets the inputs' rows first.
template <LaneType V>
struct Interpreter {
  using T = typename V::Scalar;

  BytecodeRef<T> code;
  Rows<V> rows;

  HEAP_INLINE void set(int first, int count, ConstRows<V> entries) const {
    for (int k = 0; k < count; ++k) rows.set(first + k, entries[k]);
  }

  HEAP_INLINE void run() const { execute(code.words + code.first.word, code.numbers + code.first.number, rows); }

  /// The part that reads the repeated inputs, any number of times after `run`.
  HEAP_INLINE void repeat() const { execute(code.words + code.repeat.word, code.numbers + code.repeat.number, rows); }

  HEAP_INLINE V output(int k) const { return rows[code.words[k]]; }

 private:
  struct Operands {
    Rows<V> rows;
    const int* words;

    HEAP_INLINE V operator[](Index k) const { return rows[words[k]]; }
  };

  HEAP_OUTLINE static void multiply(Operands in, int count, int forms, const T* numbers) {
    const int* results = in.words + count;
    dense<V>({numbers + forms, forms, 1}, count, forms, in,
             [&](Index j, const V& sum) { in.rows.set(results[j], sum + numbers[j]); });
  }

  HEAP_OUTLINE static void execute(const int* word, const T* numbers, Rows<V> rows) {
    while (word[0] != Bytecode::stop) {
      const auto operation = static_cast<Operation>(word[0]);
      const int count = word[1];
      const int results = word[2];
      const Operands in{rows, word + 3};
      word += 3 + count + results;
      if (results > 1) {
        multiply(in, count, results, numbers);
        numbers += (count + 1) * results;
        continue;
      }
      V value;
      if (operation <= Operation::linear) {
        value = *numbers++;
        for (int k = 0; k < count; ++k) value += in[k] * *numbers++;
      } else if (operation == Operation::select) {
        value = select(in[0], in[1], in[2]);
      } else {
        value = in[0];
        for (int k = count > 1 ? 1 : 0; k < count; ++k) value = apply_operation(operation, value, in[k]);
      }
      rows.set(word[-1], value);
    }
  }
};

/// An interpreter on the calling thread's own rows, which are good until its next call for the same lanes.
template <LaneType V>
requires std::same_as<typename V::Scalar, double> Interpreter<V> host_interpreter(const Bytecode& code) {
  constexpr std::size_t line = 64;
  thread_local std::vector<double> memory;
  const std::size_t needed = std::size_t{V::size} * code.rows + line;
  if (memory.size() < needed) memory.resize(needed);
  void* first = memory.data();
  std::size_t room = needed;
  return {{code.words.data(), code.numbers.data(), code.first, code.repeat},
          {static_cast<double*>(std::align(line, 1, first, room)), V::size}};
}

}  // namespace heap::detail
