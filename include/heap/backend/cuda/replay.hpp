#pragma once

#include <heap/backend/cuda/context.hpp>

#include <cstdint>
#include <exception>

namespace heap::detail {

/// Runs a step as one CUDA graph. The first call runs it launch by launch, so that the workspace reaches its size, and
/// the second captures it. When the workspace has moved since, the two stages start over. A step that calls cuSOLVER,
/// which does not promise to be capturable, always runs launch by launch. So does one whose capture fails, as it does
/// when any other thread waits for the whole device meanwhile, which `cublasDestroy` does.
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
      if (!graph_ && failed_captures_ < most_failed_captures) capture(context, step);
      if (!graph_) return step();
      HEAP_CUDA_CHECK(cudaGraphLaunch(graph_.get(), context.stream()));
    }
  }

 private:
  static constexpr int most_failed_captures = 3;

  template <class Step>
  void capture(CudaContext& context, const Step& step) {
    const Owned<cudaGraph_t, cudaGraphDestroy> recording = record(context, step);
    cudaGraphExec_t graph = nullptr;
    if (recording && cudaGraphInstantiateWithFlags(&graph, recording.get(), 0) == cudaSuccess) {
      graph_.reset(graph);
      failed_captures_ = 0;
    } else {
      forget_cuda_failure();
      ++failed_captures_;
    }
  }

  /// Null if the capture was spoilt. The step's launches then fail too, so only an intact capture passes a failure on.
  template <class Step>
  static Owned<cudaGraph_t, cudaGraphDestroy> record(CudaContext& context, const Step& step) {
    if (cudaStreamBeginCapture(context.stream(), cudaStreamCaptureModeThreadLocal) != cudaSuccess) return nullptr;
    context.set_capturing(true);
    std::exception_ptr failure;
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    context.set_capturing(false);
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(context.stream(), &graph) != cudaSuccess) return nullptr;
    Owned<cudaGraph_t, cudaGraphDestroy> recording(graph);
    if (failure) std::rethrow_exception(failure);
    return recording;
  }

  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
  std::uint64_t epoch_ = 0;  // of the last run launch by launch
  int failed_captures_ = 0;  // in a row
};

}  // namespace heap::detail
