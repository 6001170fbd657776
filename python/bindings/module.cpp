#include "../../examples/heap/command_line.hpp"
#include "model.hpp"
#include "qp.hpp"
#include "solution.hpp"

namespace heap::python {
namespace {

/// A file's name in a message need not be UTF-8.
void set_error(const char* type, const Error& error) {
  const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
  PyErr_SetObject(nb::module_::import_("heap.errors").attr(type).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_error("InputError", error);
  } catch (const Error& error) {
    set_error("RunError", error);
  }
}

int run_program(const std::vector<nb::bytes>& arguments) {
  std::vector<std::string> words;
  words.reserve(arguments.size());
  for (const nb::bytes& argument : arguments) words.emplace_back(view_of(argument));
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (std::string& word : words) pointers.push_back(word.data());
  return program::run_command_line(static_cast<int>(pointers.size()), pointers.data());
}

}  // namespace
}  // namespace heap::python

NB_MODULE(HEAP_MODULE, module) {
  using namespace heap::python;
  nb::set_leak_warnings(false);  // a notebook or a worker keeps its objects to the end
  nb::register_exception_translator(translate);
  module.attr("version") = std::string(heap::version);
  bind_job(module);
  bind_problem(module);
  bind_solution(module);
  bind_model(module);
  bind_qp(module);
  module.def("run_program", [](const std::vector<nb::bytes>& arguments, int threads) {
    const heap::ThreadLimit limit(threads);
    return run_program(arguments);
  });
}
