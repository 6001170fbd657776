#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/core/error.hpp>
#include <heap/tensor/tensor.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <variant>
#include <vector>

/// What a kind of ansatz provides. A new kind needs such a form among `Ansatz::form`, a kernel in `evaluate_point`, an
/// adjoint in `PointAdjointKernel`, and a number in `StoredKind`.
namespace heap::detail {

/// What the rest of the library may ask of an ansatz. The defaults assume the least.
struct AnsatzTraits {
  int features = 0;      // the number of a network's inputs; 0 without a network
  double frequency = 0;  // of the period that is built in; 0 for none
  int fixed_blocks = 0;  // the leading blocks, whose inputs do not depend on θ
  /// Whether the parameters are of order 1, and u − offset is linear in the last block of them.
  bool standard_parameters = false;
  bool spurious_tails = false;  // far from the sample, u is a small error that never decays
  bool single_product = false;
  bool has_clock = false;  // the first parameter is the time: its column of J is zero, and its velocity 1
  bool adjoint_needs_diagonal_noise = false;
};

/// Owns the tables that an `AnsatzRef` points at. An empty table is null.
template <Real T, Backend B>
class Tables {
 public:
  const T* keep(const std::vector<double>& numbers) {
    const std::vector<T> rounded(numbers.begin(), numbers.end());
    return keep_bytes(std::span(rounded));
  }
  template <class Entry>
  requires std::is_trivially_copyable_v<Entry>
  const Entry* keep(const std::vector<Entry>& entries) { return keep_bytes(std::span(entries)); }

  BytecodeRef<T> keep(const Bytecode& code) { return {keep(code.words), keep(code.numbers), code.first, code.repeat}; }

 private:
  template <class Entry>
  const Entry* keep_bytes(std::span<const Entry> entries) {
    return reinterpret_cast<const Entry*>(buffers_.emplace_back(std::as_bytes(entries)).data());
  }

  std::vector<Buffer<std::byte, B>> buffers_;
};

/// The f_θ of an `Ansatz`, as plain data. `bind` finds the common fields of the `AnsatzRef` set, and sets the rest.
template <class F>
concept Form = requires(const F& form, int dim, AnsatzRef<float>& ref, Tables<float, Cpu>& tables) {
  form.validate(dim);
  { form.describe(dim) } -> std::same_as<std::string>;
  { form.traits(dim) } -> std::same_as<AnsatzTraits>;
  { form.blocks(dim) } -> std::same_as<std::vector<FactorBlock>>;
  form.bind(ref, tables);
};

/// `std::visit` for one variant, as a chain of tests, which is quicker to compile.
template <std::size_t index = 0, class... Alternatives, class Visitor>
auto visit_inline(const std::variant<Alternatives...>& variant, const Visitor& visitor) {
  if constexpr (index + 1 < sizeof...(Alternatives)) {
    if (variant.index() != index) return visit_inline<index + 1>(variant, visitor);
  }
  return visitor(std::get<index>(variant));
}

/// Adds a block whose factors and parameters follow those of the last.
inline void append_block(std::vector<FactorBlock>& blocks, int inputs, int deltas) {
  const FactorBlock last = blocks.empty() ? FactorBlock{} : blocks.back();
  const int row = last.delta_row + last.deltas;
  blocks.push_back({row, inputs, row + inputs, deltas, last.offset + last.inputs * last.deltas});
}

inline void require_finite_coefficients(const std::vector<double>& numbers) {
  for (const double number : numbers) require_finite(number, "an ansatz's coefficient");
}

}  // namespace heap::detail
