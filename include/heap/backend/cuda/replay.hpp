#pragma once

#include <heap/backend/cuda/context.hpp>

#include <cstdint>

namespace heap::detail {

/// Runs a step as one CUDA graph. The first call runs it launch by launch, so that the workspace reaches its size, and
/// the second captures it. When the workspace has moved since, the two stages start over. A step that calls cuSOLVER,
/// which does not promise to be capturable, always runs launch by launch.
class GraphReplay {
 public:
  GraphReplay() = default;
  GraphReplay(GraphReplay&&) noexcept = default;
  GraphReplay& operator=(GraphReplay&&) noexcept = default;
  ~GraphReplay() = default;

  /// A copy starts afresh: the graph holds the addresses of the original's owner.
  GraphReplay(const GraphReplay& /*other*/) {}
  GraphReplay& operator=(const GraphReplay& /*other*/) { return *this = GraphReplay(); }

  template <class Step>
  void operator()(const Step& step) {
    CudaContext& context = CudaContext::current();
    if (context.capturing()) {
      step();  // becomes part of the enclosing graph
    } else if (epoch_ != context.epoch()) {
      graph_.reset();
      const std::uint64_t before = context.uncapturable_calls();
      step();
      epoch_ = context.uncapturable_calls() == before ? context.epoch() : 0;
    } else {
      if (!graph_) capture(context, step);
      HEAP_CUDA_CHECK(cudaGraphLaunch(graph_.get(), cudaStreamPerThread));
    }
  }

 private:
  template <class Step>
  void capture(CudaContext& context, const Step& step) {
    HEAP_CUDA_CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
    context.set_capturing(true);
    cudaGraph_t recording = nullptr;
    try {
      step();
    } catch (...) {
      context.set_capturing(false);
      if (cudaStreamEndCapture(cudaStreamPerThread, &recording) != cudaSuccess) forget_cuda_failure();
      const Owned<cudaGraph_t, cudaGraphDestroy> abandoned(recording);
      throw;
    }
    context.set_capturing(false);
    HEAP_CUDA_CHECK(cudaStreamEndCapture(cudaStreamPerThread, &recording));
    const Owned<cudaGraph_t, cudaGraphDestroy> owned(recording);
    cudaGraphExec_t graph = nullptr;
    HEAP_CUDA_CHECK(cudaGraphInstantiateWithFlags(&graph, recording, 0));
    graph_.reset(graph);
  }

  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
  std::uint64_t epoch_ = 0;  // of the last run launch by launch
};

}  // namespace heap::detail
