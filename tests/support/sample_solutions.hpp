#pragma once

#include <heap/io/solution_file.hpp>

#include <support/ansatz_samples.hpp>

namespace heap::test {

/// Random parameters over two steps, on the region [0.5, 1.5]. It solves nothing, and costs nothing.
inline Solution random_solution(const detail::Ansatz& ansatz, const Report& report = {.ansatz = "random"}) {
  const auto random = [&](std::uint64_t seed) { return detail::random_parameters(ansatz, seed); };
  const auto all = [&](double value) { return std::vector<double>(ansatz.dim, value); };
  detail::Run run{nullptr, ansatz, {{0, 0.25, 1}, {random(1), random(2), random(3)}, {random(4), random(5)}}};
  const detail::Coverage coverage{all(0.5), all(1.5), all(0.3), all(0.2), all(0.1), ansatz.logarithmic};
  return detail::Access::make<Solution>(std::make_shared<const detail::SolvedRun>(coverage, report, std::move(run)));
}

}  // namespace heap::test
