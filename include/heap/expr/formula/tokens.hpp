#pragma once

#include <heap/expr/formula/source.hpp>

#include <array>
#include <string_view>
#include <vector>

namespace heap::detail {

struct Token {
  enum Kind { number, name, sign, end };  // Python's keywords are signs

  Kind kind;
  Stretch place;
};

inline bool is_keyword(std::string_view word) {
  constexpr std::array keywords{"and", "or", "not", "if", "else", "for", "in"};
  return std::find(keywords.begin(), keywords.end(), word) != keywords.end();
}

/// Splits a formula into Python's tokens. Names may also have Greek letters.
class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source), text_(source.text) {}

  std::vector<Token> operator()() && {
    require(text_.size() <= max_formula_length, source_.key, " has ", text_.size(), " bytes, and the limit is ",
            max_formula_length, "; give its numbers as constants");
    std::vector<Token> tokens;
    for (;;) {
      while (is_among(" \t\r\n")) ++at_;
      const int begin = at_;
      const Token::Kind kind = at_ == std::ssize(text_) ? Token::end : read();
      tokens.push_back({kind, {begin, at_}});
      if (kind == Token::end) return tokens;
    }
  }

 private:
  static constexpr std::string_view digits = "0123456789";

  bool is_among(std::string_view characters, int ahead = 0) const {
    return at_ + ahead < std::ssize(text_) && characters.find(text_[at_ + ahead]) != std::string_view::npos;
  }

  /// The bytes of the letter that is next, or 0.
  int letter() const {
    if (is_among("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_")) return 1;
    return is_among("\xCE\xCF") && at_ + 1 < std::ssize(text_) && continues_character(text_[at_ + 1]) ? 2 : 0;
  }

  void skip_digits() {
    while (is_among(digits)) ++at_;
  }

  Token::Kind read() {
    const int begin = at_;
    if (letter() > 0) {
      while (letter() > 0 || is_among(digits)) at_ += std::max(letter(), 1);
      return is_keyword(source_[{begin, at_}]) ? Token::sign : Token::name;
    }
    if (is_among(digits) || (is_among(".") && is_among(digits, 1))) {
      skip_digits();
      at_ += is_among(".") ? 1 : 0;
      skip_digits();
      const int mark = is_among("+-", 1) ? 2 : 1;
      if (is_among("eE") && is_among(digits, mark)) at_ += mark;
      skip_digits();
      return Token::number;
    }
    for (const std::string_view sign :
         {"**", "//", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%", "<", ">", "(", ")", "[", "]", ",", ":"}) {
      if (!text_.substr(at_).starts_with(sign)) continue;
      at_ += static_cast<int>(sign.size());
      return Token::sign;
    }
    source_.reject_at({at_, at_ + 1}, advice());
  }

  const char* advice() const {
    if (is_among("^")) return "`^` is not a power; write `**`";
    if (is_among("&|!~")) return "conditions are joined by `and`, `or` and `not`";
    if (is_among("=")) return "a formula is one expression; `==` compares, and `define` gives a formula a name";
    if (is_among("?")) return "a choice is written `a if condition else b`";
    if (is_among("@")) return "the product of two vectors is written `dot(a, b)`";
    if (is_among(".")) return "names have no prefix or member; write `exp(a)` or `sum(x)`";
    return "this character has no meaning here; the signs are + - * / ** // % < <= > >= == != ( ) [ ] , and :";
  }

  const Source& source_;
  std::string_view text_;
  int at_ = 0;
};

}  // namespace heap::detail
