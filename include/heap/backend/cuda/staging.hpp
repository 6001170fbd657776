#pragma once

#include <heap/backend/cuda/status.hpp>
#include <heap/backend/cuda/stream.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <deque>
#include <utility>

namespace heap::any_width {

/// Copies to the card without waiting for it. A copy from ordinary memory may wait for the stream, so the bytes go
/// through pinned pages, and a page is written again only after the card has read it.
class Staging {
 public:
  static constexpr std::size_t page_bytes = std::size_t{1} << 20;

  void upload(std::byte* to, const std::byte* from, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
      if (used_ == page_bytes) turn_page();
      const std::size_t part = std::min(bytes - done, page_bytes - used_);
      std::byte* pinned = static_cast<std::byte*>(pages_.back().memory.get()) + used_;
      std::memcpy(pinned, from + done, part);
      HEAP_CUDA_CHECK(cudaMemcpyAsync(to + done, pinned, part, cudaMemcpyHostToDevice, ThreadStream::current()));
      used_ += part;
      done += part;
    }
  }

 private:
  struct Page {
    Owned<void*, cudaFreeHost> memory;
    Owned<cudaEvent_t, cudaEventDestroy> read;
  };

  static Page new_page() {
    Page page;
    void* memory = nullptr;
    HEAP_CUDA_CHECK(cudaMallocHost(&memory, page_bytes));
    page.memory.reset(memory);
    cudaEvent_t event = nullptr;
    HEAP_CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    page.read.reset(event);
    return page;
  }

  static bool was_read(const Page& page) {
    const cudaError_t query = cudaEventQuery(page.read.get());
    if (query == cudaErrorNotReady) {
      forget_cuda_failure();
      return false;
    }
    check_status(query, "cudaEventQuery", __FILE__, __LINE__);
    return true;
  }

  void turn_page() {
    if (!pages_.empty()) HEAP_CUDA_CHECK(cudaEventRecord(pages_.back().read.get(), ThreadStream::current()));
    if (!pages_.empty() && was_read(pages_.front())) {
      pages_.push_back(std::move(pages_.front()));
      pages_.pop_front();
    } else {
      pages_.push_back(new_page());
    }
    used_ = 0;
  }

  std::deque<Page> pages_;  // oldest first; the last is being filled
  std::size_t used_ = page_bytes;
};

}  // namespace heap::any_width
