#pragma once

#include <heap/expr/formula/definitions.hpp>
#include <heap/expr/formula/parser.hpp>

#include <cmath>
#include <map>
#include <set>
#include <string>

namespace heap::detail {

/// Calls visit(indices, number) for each number of a constant, with its indices as text, such as "[2][0]".
template <class Visit>
void for_each_number(const FormulaConstant& constant, const Visit& visit) {
  const auto visit_row = [&](const std::string& before, const std::vector<double>& row) {
    for (std::size_t j = 0; j < row.size(); ++j) visit(before + '[' + std::to_string(j) + ']', row[j]);
  };
  if (const auto* number = std::get_if<double>(&constant.value)) visit(std::string(), *number);
  if (const auto* vector = std::get_if<std::vector<double>>(&constant.value)) visit_row("", *vector);
  if (const auto* matrix = std::get_if<Matrix>(&constant.value)) {
    for (std::size_t i = 0; i < matrix->size(); ++i) visit_row('[' + std::to_string(i) + ']', (*matrix)[i]);
  }
}

/// `Definitions` that have been checked and parsed.
class Vocabulary {
 public:
  std::map<std::string, FormulaConstant, std::less<>> constants;
  std::map<std::string, ParsedFormula, std::less<>> formulas;

  explicit Vocabulary(const Definitions& definitions) {
    for (const auto& entry : definitions.constants) {
      const std::string key = checked_key("constants", entry.first);
      for_each_number(entry.second, [&](const std::string& indices, double number) {
        require(std::isfinite(number), key, indices, " must be finite, got ", number);
      });
      constants.insert(entry);
    }
    for (const auto& [name, text] : definitions.define) {
      require(!constants.contains(name), "define.", name, ": there is a constant of that name too");
      formulas.emplace(name, Source{checked_key("define", name), text});
    }
  }

  /// Adds the names that a formula mentions, itself or through others.
  void collect_names(const Source& source, std::set<std::string>& names) const {
    for (std::vector<const Source*> unread{&source}; !unread.empty();) {
      const Source& text = *unread.back();
      unread.pop_back();
      for (const Token& token : Lexer(text)()) {
        if (token.kind != Token::name || !names.emplace(text[token.place]).second) continue;
        if (const auto found = formulas.find(text[token.place]); found != formulas.end()) {
          unread.push_back(&found->second.source);
        }
      }
    }
  }

 private:
  static std::string checked_key(const char* list, const std::string& name) {
    const Source source{concat("a name in ", list), name};
    const std::vector<Token> tokens = Lexer(source)();
    require(tokens[0].kind == Token::name && source[tokens[0].place] == name, list, ": \"", name,
            "\" cannot be a name, which is a letter or _ and then letters, digits or _, and no keyword such as `in`");
    for (const char* taken : {"x", "t", "d", "pi", "u", "du", "diffusion", "drift", "i", "True", "False"}) {
      require(name != taken, list, '.', name, ": `", name,
              "` has a meaning of its own in formulas; choose another name");
    }
    return concat(list, '.', name);
  }
};

}  // namespace heap::detail
