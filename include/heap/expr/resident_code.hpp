#pragma once

#include <heap/backend/buffer.hpp>
#include <heap/expr/interpreter.hpp>

#include <span>
#include <vector>

namespace heap::detail {

/// Keeps a list of bytecodes in a backend's memory. Replacing them by others that are no larger does not allocate.
template <Real T, Backend B>
class ResidentCode {
 public:
  /// An entry may be null.
  void assign(std::span<const Bytecode* const> list) {
    host_words_.clear();
    host_numbers_.clear();
    for (const Bytecode* code : list) {
      if (code == nullptr) continue;
      host_words_.insert(host_words_.end(), code->words.begin(), code->words.end());
      host_numbers_.insert(host_numbers_.end(), code->numbers.begin(), code->numbers.end());
      rows_ = std::max(rows_, code->rows);
    }
    if (words_.size() < std::ssize(host_words_)) words_ = Buffer<int, B>(std::ssize(host_words_));
    if (numbers_.size() < std::ssize(host_numbers_)) numbers_ = Buffer<T, B>(std::ssize(host_numbers_));
    words_.upload(host_words_);
    numbers_.upload(host_numbers_);

    refs_.clear();
    const int* words = words_.data();
    const T* numbers = numbers_.data();
    for (const Bytecode* code : list) {
      refs_.push_back(code != nullptr ? BytecodeRef<T>{words, numbers, code->first, code->repeat} : BytecodeRef<T>{});
      words += code != nullptr ? code->words.size() : 0;
      numbers += code != nullptr ? code->numbers.size() : 0;
    }
  }

  const BytecodeRef<T>& operator[](Index k) const { return refs_[k]; }

  /// The most that any has needed.
  int rows() const { return rows_; }

 private:
  std::vector<int> host_words_;
  std::vector<T> host_numbers_;
  Buffer<int, B> words_;
  Buffer<T, B> numbers_;
  std::vector<BytecodeRef<T>> refs_;
  int rows_ = 0;
};

}  // namespace heap::detail
