#pragma once

#include <heap/ansatz/ansatz.hpp>

#include <algorithm>
#include <vector>

namespace heap::detail {

/// Keeps an ansatz's tables in a backend's memory.
template <Real T, Backend B>
class ResidentAnsatz {
 public:
  explicit ResidentAnsatz(const Ansatz& ansatz) {
    ansatz.validate();
    const std::vector<FactorBlock> blocks = ansatz.blocks();
    ref_.logarithmic = ansatz.logarithmic;
    ref_.dim = ansatz.dim;
    ref_.offset = static_cast<T>(ansatz.offset);
    ref_.scale = static_cast<T>(ansatz.scale);
    ref_.blocks = tables_.keep(blocks);
    ref_.block_count = static_cast<int>(blocks.size());
    ref_.factor_rows = blocks.back().delta_row + blocks.back().deltas;
    for (const FactorBlock& block : blocks) ref_.widest = std::max(ref_.widest, block.deltas);
    visit_inline(ansatz.form, [&](const Form auto& form) { form.bind(ref_, tables_); });
  }

  const AnsatzRef<T>& ref() const { return ref_; }

 private:
  Tables<T, B> tables_;
  AnsatzRef<T> ref_{};
};

}  // namespace heap::detail
