#pragma once

#include <heap/core/error.hpp>

#include <charconv>
#include <map>
#include <sstream>
#include <string>

namespace heap::bench {

/// One benchmark at one size, written as in `TrainingStep/20/batch:16/points:10000`. A size of 0 is the usual one.
struct Case {
  std::string family;
  int dim = 0;
  int batch = 0;
  int points = 0;
  int columns = 0;
  int steps = 0;     // of RK4
  int cso = 0;       // 1 for CSO in HEAP's place
  int tight = 0;     // 1 for a box that binds, which leaves the unroll no short cut
  int accuracy = 1;  // of a solve: draft, standard or high
  int symmetry = 1;  // 0 for the plain network
  int seed = 0;

  explicit Case(const std::string& name) {
    const std::map<std::string, int*> sizes{{"batch", &batch},       {"points", &points},     {"columns", &columns},
                                            {"steps", &steps},       {"cso", &cso},           {"tight", &tight},
                                            {"accuracy", &accuracy}, {"symmetry", &symmetry}, {"seed", &seed}};
    const auto number = [&](const std::string& text) {
      int value = -1;
      const char* end = text.data() + text.size();
      detail::require(std::from_chars(text.data(), end, value).ptr == end && value >= 0, name,
                      ": expected a whole number, got '", text, "'");
      return value;
    };
    std::istringstream parts(name);
    std::string part;
    std::getline(parts, family, '/');
    std::getline(parts, part, '/');
    dim = number(part);
    while (std::getline(parts, part, '/')) {
      const std::string key = part.substr(0, part.find(':'));
      detail::require(sizes.contains(key), name, ": there is no size called '", key, "'");
      *sizes.at(key) = number(part.substr(part.find(':') + 1));
    }
  }
};

inline int or_usual(int size, int usual) { return size > 0 ? size : usual; }

}  // namespace heap::bench
