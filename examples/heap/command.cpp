#include "command.hpp"

#include <heap/io/file.hpp>
#include <heap/io/results.hpp>

#include <iostream>
#include <set>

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

void require_outputs(const Paths& outputs, const Paths& inputs) {
  std::set<std::filesystem::path> taken;
  for (const auto& output : outputs) {
    if (!output) continue;
    detail::require_writable(*output);
    for (const auto& input : inputs) {
      std::error_code absent;
      detail::require(!input || !std::filesystem::equivalent(*input, *output, absent), *output,
                      " is an input of this run; choose another name for the output");
    }
    detail::require(taken.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(*output))).second, *output,
                    " is named for two outputs");
  }
}

ExitStatus report_failure(bool json, ExitStatus status, const std::string& cause) {
  std::cerr << "heap: " << cause << '\n';
  if (json) std::cout << detail::failure_json(status == bad_input ? "bad_input" : "failed", cause) << '\n';
  return status;
}

}  // namespace heap::program
