#pragma once

#include <heap/backend/backend.hpp>
#include <heap/core/error.hpp>

#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace heap::detail {

/// An uninitialised array in a backend's memory.
template <class T, Backend B>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "what goes to a device must be trivially copyable");

 public:
  Buffer() = default;
  explicit Buffer(Index size)
      : data_(size > 0 ? static_cast<T*>(B::allocate(size * sizeof(T))) : nullptr), size_(size) {}
  explicit Buffer(std::span<const T> values) : Buffer(std::ssize(values)) { upload(values); }

  T* data() const { return data_.get(); }
  Index size() const { return data_ ? size_ : 0; }

  void upload(std::span<const T> values) {
    require(std::ssize(values) <= size(), "upload: ", values.size(), " values do not fit a buffer of ", size());
    if (!values.empty()) B::upload(data(), values.data(), values.size_bytes());
  }

  std::vector<T> download() const {
    std::vector<T> values(size());
    if (!values.empty()) B::download(values.data(), data(), values.size() * sizeof(T));
    return values;
  }

 private:
  struct Release {
    void operator()(T* memory) const noexcept { B::release(memory); }
  };

  std::unique_ptr<T, Release> data_;
  Index size_ = 0;
};

}  // namespace heap::detail
