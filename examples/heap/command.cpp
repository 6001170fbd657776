#include "command.hpp"

#include <heap/io/results.hpp>

#include <iostream>

#include "engine.hpp"

namespace heap::program {

Engine choose_engine(const std::string& device) {
#if defined(HEAP_PROGRAM_CUDA)
  try {
    if (device != "cpu") return cuda_engine();
  } catch (const RunError&) {
    if (device == "cuda") throw;
  }
#else
  detail::require(device != "cuda", "--device cuda: this program was built without CUDA");
#endif
  return cpu_engine();
}

ExitStatus report_failure(bool json, ExitStatus status, const std::string& cause) {
  std::cerr << "heap: " << cause << '\n';
  if (json) std::cout << detail::failure_json(status == bad_input ? "bad_input" : "failed", cause) << '\n';
  return status;
}

}  // namespace heap::program
