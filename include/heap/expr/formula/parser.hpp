#pragma once

#include <heap/expr/formula/tokens.hpp>

#include <locale>
#include <sstream>
#include <string_view>
#include <vector>

namespace heap::detail {

/// A node of a formula's syntax tree.
struct Syntax {
  enum Kind {
    number,
    name,
    absent,       // a part that is left out
    prefix,       // sign a
    arithmetic,   // a sign b sign c …, from the left; a power has just two operands
    comparison,   // a sign b sign c …, which holds if each pair does
    logic,        // a and b and …, or the same with `or`
    conditional,  // a if b else c
    index,        // a[b]
    slice,        // a[b:c]
    applied,      // sign(a, b, …)
    list,         // [a, b, …]
    loop,         // a for sign in b if c; the last may be absent
    nested_loop,  // the same, where a is the loop of a further `for`
  };

  Kind kind;
  Stretch place;
  std::vector<Syntax> parts{};
  std::vector<Stretch> signs{};
  double value = 0;
};

/// Python's expressions, by recursive descent. A run of operators of one precedence is one node, so only what the user
/// has nested is deep.
class Parser {
 public:
  explicit Parser(const Source& source) : source_(source), tokens_(Lexer(source)()) {}

  Syntax operator()() && {
    Syntax formula = expression();
    if (next().kind == Token::end) return formula;
    source_.reject_at(next().place, is(")") || is("]") ? "this closes no bracket" : missing_operator());
  }

 private:
  using Signs = std::initializer_list<std::string_view>;

  const Token& next() const { return tokens_[at_]; }
  bool is(std::string_view sign) const { return next().kind == Token::sign && source_[next().place] == sign; }
  bool is_any(Signs signs) const {
    return std::any_of(signs.begin(), signs.end(), [&](std::string_view sign) { return is(sign); });
  }
  Stretch take() { return tokens_[at_++].place; }
  bool accept(std::string_view sign) { return is(sign) && ++at_ > 0; }

  const char* missing_operator() const {
    if (is("for")) return "`for` belongs in brackets, as in `sum(x[i] for i in range(d))`";
    return next().kind == Token::sign && !is("(") ? "expected an operator, or the end"
                                                  : "an operator is missing before this; a product needs `*`";
  }

  void expect(std::string_view sign, const char* form) {
    if (!accept(sign)) source_.reject_at(next().place, "expected `", sign, "`, as in `", form, "`");
  }

  void close(Stretch opening) {
    const char* closing = source_[opening] == "(" ? ")" : "]";
    if (accept(closing)) return;
    if (next().kind == Token::end) source_.reject_at(opening, "this bracket is never closed; add `", closing, "`");
    if (next().kind != Token::sign || is("for")) source_.reject_at(next().place, missing_operator());
    source_.reject_at(next().place, "expected an operator or `", closing, "`");
  }

  void deepen() {
    if (++depth_ <= max_formula_nesting) return;
    source_.reject_at(next().place, "the formula is nested more than ", max_formula_nesting, " deep");
  }

  /// A node whose text starts at `begin`, and has just been read.
  template <std::same_as<Syntax>... Parts>
  Syntax node(Syntax::Kind kind, int begin, std::vector<Stretch> signs, Parts... parts) const {
    Syntax made{kind, {begin, tokens_[at_ - 1].place.end}, {}, std::move(signs)};
    (made.parts.push_back(std::move(parts)), ...);
    return made;
  }

  Syntax nested(Syntax (Parser::*rule)()) {
    deepen();
    Syntax inner = (this->*rule)();
    --depth_;
    return inner;
  }

  Syntax run(Syntax::Kind kind, Signs signs, Syntax (Parser::*operand)()) {
    const int begin = next().place.begin;
    Syntax first = (this->*operand)();
    if (!is_any(signs)) return first;
    Syntax joined = node(kind, begin, {}, std::move(first));
    while (is_any(signs)) {
      joined.signs.push_back(take());
      joined.parts.push_back((this->*operand)());
    }
    joined.place.end = tokens_[at_ - 1].place.end;
    return joined;
  }

  Syntax prefixed(Syntax (Parser::*operand)()) {
    const Stretch sign = take();
    Syntax inner = nested(operand);
    return node(Syntax::prefix, sign.begin, {sign}, std::move(inner));
  }

  Syntax expression() { return nested(&Parser::conditional); }

  Syntax conditional() {
    const int begin = next().place.begin;
    Syntax chosen = disjunction();
    if (!accept("if")) return chosen;
    Syntax condition = disjunction();
    expect("else", "a if condition else b");
    Syntax other = expression();
    return node(Syntax::conditional, begin, {}, std::move(chosen), std::move(condition), std::move(other));
  }

  Syntax disjunction() { return run(Syntax::logic, {"or"}, &Parser::conjunction); }
  Syntax conjunction() { return run(Syntax::logic, {"and"}, &Parser::negation); }
  Syntax negation() { return is("not") ? prefixed(&Parser::negation) : comparison(); }
  Syntax comparison() { return run(Syntax::comparison, {"<", "<=", ">", ">=", "==", "!="}, &Parser::terms); }
  Syntax terms() { return run(Syntax::arithmetic, {"+", "-"}, &Parser::factors); }
  Syntax factors() { return run(Syntax::arithmetic, {"*", "/", "//", "%"}, &Parser::factor); }

  Syntax factor() {
    if (is("+") || is("-")) return prefixed(&Parser::factor);
    const int begin = next().place.begin;
    Syntax base = indexed();
    if (!is("**")) return base;
    const Stretch sign = take();
    Syntax exponent = nested(&Parser::factor);
    return node(Syntax::arithmetic, begin, {sign}, std::move(base), std::move(exponent));
  }

  Syntax indexed() {
    const int begin = next().place.begin;
    const int depth = depth_;
    Syntax whole = atom();
    while (is("[")) {
      deepen();
      const Stretch opening = take();
      const auto end_of_slice = [&] { return is(":") || is("]") ? Syntax{Syntax::absent, opening} : expression(); };
      Syntax first = is(":") ? end_of_slice() : expression();
      if (is(",")) source_.reject_at(next().place, "an entry of a matrix is written `A[i][j]`");
      const bool is_slice = accept(":");
      Syntax last = is_slice ? end_of_slice() : Syntax{Syntax::absent, opening};
      close(opening);
      whole = node(is_slice ? Syntax::slice : Syntax::index, begin, {}, std::move(whole), std::move(first),
                   std::move(last));
    }
    depth_ = depth;
    return whole;
  }

  Syntax atom() {
    const Token token = next();
    if (token.kind == Token::end || (token.kind == Token::sign && !is("(") && !is("["))) {
      source_.reject_at(token.place, "expected a number, a name or a bracket",
                        token.kind == Token::end ? ", but the formula ends" : "");
    }
    ++at_;
    if (token.kind == Token::number) return number(token.place);
    if (token.kind == Token::name) {
      return is("(") ? entries(Syntax::applied, token.place, take()) : Syntax{Syntax::name, token.place};
    }
    if (source_[token.place] == "[") {
      Syntax list = entries(Syntax::list, token.place, token.place);
      return list.parts.size() == 1 && list.signs.empty() ? std::move(list.parts[0]) : std::move(list);
    }
    Syntax inner = expression();
    if (is("for")) inner = loop(std::move(inner));
    close(token.place);
    return inner;
  }

  Syntax number(Stretch place) const {
    Syntax literal{Syntax::number, place};
    std::istringstream digits{std::string(source_[place])};
    digits.imbue(std::locale::classic());
    if (!(digits >> literal.value)) source_.reject_at(place, "this number is out of range");
    return literal;
  }

  /// What stands between brackets: expressions with commas, or one loop. A list that is a loop has no sign.
  Syntax entries(Syntax::Kind kind, Stretch head, Stretch opening) {
    Syntax all{kind, head, {}, {head}};
    while (!is(")") && !is("]") && next().kind != Token::end) {
      all.parts.push_back(expression());
      if (all.parts.size() == 1 && is("for")) {
        all.parts[0] = loop(std::move(all.parts[0]));
        if (kind == Syntax::list) all.signs.clear();
        break;
      }
      if (!accept(",")) break;
    }
    close(opening);
    all.place.end = tokens_[at_ - 1].place.end;
    return all;
  }

  Syntax loop(Syntax body) {
    constexpr const char* form = "x[i] for i in range(d)";
    deepen();
    const int begin = body.place.begin;
    expect("for", form);
    if (next().kind != Token::name) source_.reject_at(next().place, "expected a name, as in `", form, "`");
    const Stretch variable = take();
    expect("in", form);
    Syntax values = disjunction();
    Syntax filter = accept("if") ? disjunction() : Syntax{Syntax::absent, variable};
    const Syntax::Kind kind = is("for") ? Syntax::nested_loop : Syntax::loop;
    if (is("for")) body = loop(std::move(body));
    --depth_;
    return node(kind, begin, {variable}, std::move(body), std::move(values), std::move(filter));
  }

  const Source& source_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

/// A formula that is known to be well formed. What its names mean is found out when it is recorded.
struct ParsedFormula {
  Source source;
  Syntax tree;

  explicit ParsedFormula(Source given) : source(std::move(given)), tree(Parser(source)()) {}
};

}  // namespace heap::detail
