#pragma once

#include <heap/core/config.hpp>

#include <utility>

namespace heap::detail {

/// Lets the library read what its public classes keep private.
struct Access {
  template <class Holder>
  static const auto& data(const Holder& holder) {
    return holder.data_;
  }
  template <class Holder, class... Arguments>
  static Holder make(Arguments&&... arguments) {
    return Holder(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace heap::detail
