#pragma once

#include <heap/backend/cpu/cpu.hpp>
#include <heap/tensor/tensor.hpp>

#include <concepts>
#include <functional>
#include <span>
#include <vector>

namespace heap {

/// The processes that share one training run; by default this one alone. `mpi_team` and `nccl_team` make others. Each
/// function replaces its numbers by their sum over the team, and all processes call it together.
struct Team {
  int rank = 0;
  int size = 1;
  std::function<void(std::span<float>)> sum_floats{};
  std::function<void(std::span<double>)> sum_doubles{};
  /// Optional: the same in a GPU's memory, queued on the calling thread's stream.
  std::function<void(float*, std::size_t)> sum_on_card{};
};

namespace detail {

inline void validate(const Team& team) {
  require(team.rank >= 0 && team.rank < team.size, "team.rank must be from 0 to below team.size, got ", team.rank,
          " of ", team.size);
  require(team.size == 1 || (team.sum_floats && team.sum_doubles), "team needs sum_floats and sum_doubles");
}

inline void sum_over(const Team& team, std::span<float> numbers) {
  if (team.size > 1) team.sum_floats(numbers);
}

inline void sum_over(const Team& team, std::span<double> numbers) {
  if (team.size > 1) team.sum_doubles(numbers);
}

template <Backend B>
void sum_over(const Team& team, const View<float, B>& numbers) {
  if (team.size == 1) return;
  if constexpr (std::same_as<B, Cpu>) {
    team.sum_floats({numbers.data(), static_cast<std::size_t>(numbers.size())});
  } else if (team.sum_on_card) {
    team.sum_on_card(numbers.data(), numbers.size());
  } else {
    std::vector<float> host = numbers.to_vector();
    team.sum_floats(host);
    numbers.upload(host);
  }
}

}  // namespace detail

/// The first process's numbers. Whatever a clock or rounding could make differ passes through here before it decides
/// anything.
inline std::vector<double> agreed(const Team& team, std::vector<double> numbers) {
  if (team.rank != 0) numbers.assign(numbers.size(), 0);
  detail::sum_over(team, std::span(numbers));
  return numbers;
}

}  // namespace heap
