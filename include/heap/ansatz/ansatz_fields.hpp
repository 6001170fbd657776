#pragma once

#include <heap/ansatz/ansatz.hpp>

namespace heap::detail {

/// The list of an ansatz's fields that files are written with. Models of format 1 have list 1.
inline constexpr int ansatz_fields_version = 2;

/// Calls visit(name, field) for every stored field of an ansatz, const or not. A field that an older list lacks keeps
/// its default, which must mean what the older files meant.
template <class AnyAnsatz, class Visitor>
void visit_ansatz_fields(AnyAnsatz& ansatz, Visitor&& visit, int version = ansatz_fields_version) {
#define HEAP_FIELD(name) visit("ansatz." #name, ansatz.name)
  HEAP_FIELD(kind), HEAP_FIELD(dim), HEAP_FIELD(logarithmic), HEAP_FIELD(widths), HEAP_FIELD(axes);
  HEAP_FIELD(matrix), HEAP_FIELD(centre), HEAP_FIELD(rates), HEAP_FIELD(frequency), HEAP_FIELD(rank);
  HEAP_FIELD(modes), HEAP_FIELD(offset), HEAP_FIELD(scale);
  if (version >= 2) HEAP_FIELD(origin), HEAP_FIELD(axis_scales), HEAP_FIELD(softening);
  if (version >= 2) HEAP_FIELD(program), HEAP_FIELD(parameter_count);
#undef HEAP_FIELD
}

}  // namespace heap::detail
