#pragma once

#include <heap/core/random.hpp>
#include <heap/tensor/tensor.hpp>

#include <map>
#include <string>
#include <vector>

/// A scenario is written once over the backend and notes what it computes. The CPU's notes are then compared with a
/// card's, or with the emulation's. So nvcc compiles neither Catch2 nor the CPU's side.
namespace heap::test {

/// Scenarios size themselves by these, to land on both sides of each choice that a launch makes.
struct Card {
  Index multiprocessors;
  Index shared_bytes;
  long (*waits)();  // how often the host has waited for the card, which only the emulation can count
};

struct Note {
  std::string label;
  std::vector<double> values;
  double tolerance;  // on the largest difference, over the largest value
};

template <Real T>
inline constexpr double agreement = std::same_as<T, float> ? 1e-4 : 1e-10;

struct Notebook {
  Card card;
  std::vector<Note> notes = {};
  detail::Random random = {};

  template <TensorLike E>
  void note(const std::string& label, const E& tensor, double tolerance = agreement<detail::ScalarOf<E>>) {
    notes.push_back({label, detail::to_doubles(tensor), tolerance});
  }

  void note(const std::string& label, std::vector<double> values, double tolerance) {
    notes.push_back({label, std::move(values), tolerance});
  }

  /// Drawn on the host, so that both backends start from the same bits.
  template <Real T, Backend B>
  Tensor<T, B> draw(const Shape& shape, double scale = 1) {
    std::vector<T> values(shape.size());
    for (T& value : values) value = static_cast<T>(random.uniform(-scale, scale));
    return {shape, values};
  }
};

using Scenarios = std::map<std::string, void (*)(Notebook&)>;

Scenarios cpu_scenarios();
Scenarios card_scenarios();
bool card_present();
Card card_facts();

}  // namespace heap::test
