#pragma once

#include <heap/backend/cpu/control.hpp>
#include <heap/learn/operator/model.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

/// The compiled part of the Python package. heap/_core.pyi lists what it gives; the package's own modules check the
/// arguments' types and shapes.
namespace heap::python {

namespace nb = nanobind;

/// What a call shares with the Python thread that watches it.
struct Job {
  int threads;
  std::atomic<bool> stop = false;
  std::atomic<bool> wind_up = false;  // asks a training for a checkpoint
  std::atomic<double> share = 0;
  std::atomic<int> step = 0;  // the pass of a solve
  std::atomic<double> loss = std::numeric_limits<double>::quiet_NaN();
  std::optional<Model> checkpoint{};  // the last one, to be read once the call has ended

  explicit Job(int count) : threads(count) {}

  /// `work` must touch no Python object.
  template <class Work>
  auto run(const Work& work) {
    const nb::gil_scoped_release released;
    const StopWhen stopping(&stop);
    const ThreadLimit limit(threads);
    return work();
  }

  /// Work on a card has no loop on the host that would notice the flag.
  void reach(double done) {
    share = done;
    any_width::throw_if_stopped();
  }

  /// The `progress` of a solve.
  std::function<void(double)> through_passes() {
    step = 1;
    return [this](double done) {
      if (done < share) ++step;
      reach(done);
    };
  }
};

using InArray = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
using OutArray = nb::ndarray<double, nb::c_contig, nb::device::cpu>;

inline std::span<const double> span_of(const InArray& array) { return {array.data(), array.size()}; }

/// A flat NumPy array that takes over the vector's memory.
inline nb::object to_array(std::vector<double> numbers) {
  auto* kept = new std::vector<double>(std::move(numbers));
  const nb::capsule owner(kept, [](void* erased) noexcept { delete static_cast<std::vector<double>*>(erased); });
  return nb::ndarray<nb::numpy, double>(kept->data(), {kept->size()}, owner).cast();
}

inline nb::bytes to_python(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }
inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

inline void bind_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def(nb::init<int>())
      .def("stop", [](Job& job) { job.stop = true; })
      .def("wind_up", [](Job& job) { job.wind_up = true; })
      .def_prop_ro("share", [](const Job& job) { return job.share.load(); })
      .def_prop_ro("step", [](const Job& job) { return job.step.load(); })
      .def_prop_ro("loss", [](const Job& job) { return job.loss.load(); })
      .def_prop_ro("checkpoint", [](const Job& job) { return job.checkpoint; });
}

}  // namespace heap::python
