// Prints the value of each formula on standard input at the point that the arguments give, or why it has none.
#include <fuzz/formula.hpp>

#include <cstdio>
#include <iostream>

int main(int argc, char** argv) {
  std::vector<double> x;
  for (int k = 1; k < argc; ++k) x.push_back(std::stod(argv[k]));
  for (std::string formula; std::getline(std::cin, formula);) {
    try {
      std::printf("%.17g\n", heap::test::formula_value(formula, x));
    } catch (const heap::InputError& error) {
      const std::string message = error.what();
      std::printf("%s\n", message.substr(0, message.find('\n')).c_str());
    }
  }
}
