// Runs one job of bench/paper/run.py: JSON on standard input, and its result as JSON on standard output.
#include "methods.hpp"
#include "truth.hpp"

#include <exception>
#include <iostream>
#include <string>

namespace {

heap::bench::Json run(const heap::bench::Json& job) try {
  using namespace heap::bench;
  const std::string method = job.at("method");
  if (method == "reference") return run_reference(job);
  if (method == "gram") return run_gram(job);
  if (method == "default") return run_default(job);
  if (method == "apdhg") return run_apdhg(job);
  heap::detail::require(method == "learned", "there is no method called ", method);
  return run_learned(job);
} catch (const heap::RunError& error) {
  return {{"failure", error.what()}};
}

}  // namespace

int main() try {
  heap::bench::Json result = run(heap::bench::Json::parse(std::cin));
  result["cpu_seconds"] = heap::bench::cpu_seconds();
  std::cout << result << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
