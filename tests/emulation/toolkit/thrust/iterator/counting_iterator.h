#pragma once

namespace thrust {

template <class Integer>
struct counting_iterator {
  explicit counting_iterator(Integer start) : first(start) {}
  Integer first;
};

}  // namespace thrust
