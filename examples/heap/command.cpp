#include "command.hpp"

#include <iostream>
#include <set>

#include "engine.hpp"
#include "results.hpp"

namespace heap::program {

Engine choose_engine(const std::string& device) {
#if defined(HEAP_PROGRAM_CUDA)
  try {
    if (device != "cpu") return cuda_engine();
  } catch (const RunError& error) {
    if (device == "cuda") throw;
    std::cerr << "heap: using the CPU: " << error.what() << '\n';
  }
#else
  insist(device != "cuda", "device cuda: this heap was built without CUDA");
#endif
  return engine_on<Cpu>();
}

void require_outputs(const std::vector<Output>& outputs, const Paths& inputs) {
  std::set<std::filesystem::path> taken;
  for (const auto& [output, kind] : outputs) {
    if (!output) continue;
    for (const auto& input : inputs) {
      std::error_code absent;
      insist(!input || !std::filesystem::equivalent(*input, *output, absent), *output,
             " is an input of this run; choose another name for the output");
    }
    const std::filesystem::path destination = require_writable(*output, kind);
    insist(taken.insert(destination).second, *output, " is named for two outputs");
  }
}

ExitStatus report_failure(bool json, ExitStatus status, const std::string& cause) {
  std::cerr << "heap: " << cause << '\n';
  if (json) std::cout << failure_json(status == bad_input ? "bad_input" : "failed", cause) << '\n';
  return status;
}

}  // namespace heap::program
