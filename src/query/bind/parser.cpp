// Recursive descent, with a function for each of SQL's levels of precedence.
#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "query/bind/tokens.hpp"

namespace twinfold::expr {
namespace {

constexpr std::size_t deepest_syntax = 100;
constexpr std::string_view reserved_words[] = {"and",  "or",   "not",  "is",   "in", "between",
                                               "like", "when", "then", "else", "as", "case"};

class expression_parser {
 public:
  explicit expression_parser(argument_text argument)
      : source_(std::make_shared<const argument_text>(std::move(argument))),
        tokens_(read_tokens(*source_)) {}

  syntax whole() {
    syntax found = expression();
    if (peek().is != token::kind::end)
      refuse("an operator is missing here",
             "Put a name with spaces in double quotes, and text in single quotes.");
    return found;
  }

 private:
  using step = syntax (expression_parser::*)();

  const token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  /// A sign, or a word in any letter case.
  bool sees(std::string_view wanted, std::size_t ahead = 0) const {
    const token& next = peek(ahead);
    return (next.is == token::kind::word || next.is == token::kind::sign) &&
           equal_but_for_case(next.text, wanted);
  }
  bool take(std::string_view wanted) {
    const bool is_there = sees(wanted);
    next_ += is_there ? 1 : 0;
    return is_there;
  }
  void expect(std::string_view wanted) {
    if (!take(wanted))
      refuse(fmt::format("\"{}\" is missing here", wanted),
             "Add it. A name with spaces needs double quotes, and text single quotes.");
  }
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const {
    source_->refuse(peek().place, {cause, remedy});
  }
  [[noreturn]] void refuse_depth() const {
    refuse(fmt::format("the expression is nested over {} deep", deepest_syntax),
           "Cut it into --let columns.");
  }

  syntax leaf(syntax::kind is, std::string text, std::size_t place) const {
    return {is, std::move(text), {}, source_, place};
  }
  void add_argument(syntax& to, syntax argument) const {
    to.depth = std::max(to.depth, argument.depth + 1);
    if (to.depth > deepest_syntax) refuse_depth();
    to.arguments.push_back(std::move(argument));
  }
  syntax call(std::string_view name, std::size_t place, auto... arguments) const {
    syntax made = leaf(syntax::kind::call, fold_case(name), place);
    (add_argument(made, std::move(arguments)), ...);
    return made;
  }

  syntax nested(step inner) {
    if (++nesting_ > deepest_syntax) refuse_depth();
    syntax found = (this->*inner)();
    --nesting_;
    return found;
  }

  /// A run of one operator is one call with many arguments, so that it is not deep.
  syntax chain(std::initializer_list<std::string_view> operators, step operand) {
    syntax left = (this->*operand)();
    for (bool is_own = false;; is_own = true) {
      const auto* found = std::ranges::find_if(operators, [&](auto each) { return sees(each); });
      if (found == operators.end()) return left;
      if (!is_own || left.text != *found) left = call(*found, peek().place, std::move(left));
      ++next_;
      add_argument(left, (this->*operand)());
    }
  }

  syntax expression() { return nested(&expression_parser::disjunction); }
  syntax disjunction() { return chain({"or"}, &expression_parser::conjunction); }
  syntax conjunction() { return chain({"and"}, &expression_parser::negation); }
  syntax negation() {
    const std::size_t place = peek().place;
    return take("not") ? call("not", place, nested(&expression_parser::negation)) : test_of_value();
  }

  syntax test_of_value() {
    syntax tested = comparison();
    for (std::size_t place = peek().place; take("is"); place = peek().place) {
      const bool is_negated = take("not");
      if (take("true"))
        tested = call("coalesce", place, std::move(tested), call("false", place));
      else if (take("false"))
        tested =
            call("not", place, call("coalesce", place, std::move(tested), call("true", place)));
      else if (take("null") || take("missing"))
        tested = call("is null", place, std::move(tested));
      else
        expect("null");
      if (is_negated) tested = call("not", place, std::move(tested));
    }
    return tested;
  }

  syntax comparison() {
    syntax left = membership();
    const std::size_t place = peek().place;
    for (const std::string_view sign : {"=", "==", "!=", "<>", "<", "<=", ">", ">="}) {
      if (!take(sign)) continue;
      left = call(sign == "=="   ? "="
                  : sign == "<>" ? "!="
                                 : sign,
                  place, std::move(left), membership());
      if (peek().is == token::kind::sign && holds("=<>!", peek().text[0]))
        refuse("comparisons cannot follow one another", "Join them with `and`, or use `between`.");
      break;
    }
    return left;
  }

  syntax membership() {
    syntax left = concatenation();
    const std::size_t place = peek().place;
    const bool is_negated = take("not");
    if (take("between")) {
      left = call("between", place, std::move(left), concatenation());
      expect("and");
      add_argument(left, concatenation());
    } else if (take("in")) {
      left = call("in", place, std::move(left));
      expect("(");
      do add_argument(left, expression());
      while (take(","));
      expect(")");
    } else if (const std::string name = peek().text;
               take("like") || take("ilike") || take("contains")) {
      left = call(name, place, std::move(left), concatenation());
    } else if (is_negated) {
      expect("in");
    }
    return is_negated ? call("not", place, std::move(left)) : left;
  }

  syntax concatenation() { return chain({"||"}, &expression_parser::sum); }
  syntax sum() { return chain({"+", "-"}, &expression_parser::product); }
  syntax product() { return chain({"*", "/", "//", "%"}, &expression_parser::power); }
  syntax power() { return chain({"^", "**"}, &expression_parser::signed_value); }

  syntax signed_value() {
    const std::size_t place = peek().place;
    if (take("-")) return call("unary minus", place, nested(&expression_parser::signed_value));
    if (take("+")) return call("::number", place, nested(&expression_parser::signed_value));
    syntax found = primary();
    while (take("::")) found = cast_of(std::move(found));
    return found;
  }

  /// The next tokens are the type. Its digits, as in decimal(9, 2), change nothing.
  syntax cast_of(syntax operand) {
    if (peek().is != token::kind::word)
      refuse("a type is missing here", "Give one like number, text or date.");
    syntax cast = call("::" + peek().text, peek().place, std::move(operand));
    ++next_;
    take("precision");
    if (!take("(")) return cast;
    while (peek().is == token::kind::number || sees(",")) ++next_;
    expect(")");
    return cast;
  }

  syntax primary() {
    const token first = peek();
    if (take("(")) {
      syntax inner = expression();
      expect(")");
      return inner;
    }
    if (sees("#") && peek(1).is == token::kind::number)
      return leaf(syntax::kind::column_number, tokens_[(next_ += 2) - 1].text, first.place);
    if (take("case")) return choice(first.place);
    if (first.is == token::kind::end || first.is == token::kind::sign ||
        std::ranges::any_of(reserved_words, [&](std::string_view each) { return sees(each); }))
      refuse("a value is missing here",
             "Give a column, a number, or text in single quotes. A name that is also a word of SQL "
             "needs double quotes.");
    if (first.is == token::kind::word)
      if (std::optional<syntax> found = word_form()) return std::move(*found);
    ++next_;
    if (first.is == token::kind::number) return leaf(syntax::kind::number, first.text, first.place);
    if (first.is == token::kind::text) return leaf(syntax::kind::text, first.text, first.place);
    if (first.is == token::kind::date)
      return leaf(syntax::kind::bare_date, first.text, first.place);
    syntax name = leaf(syntax::kind::name, first.text, first.place);
    for (; sees(".") && (peek(1).is == token::kind::word || peek(1).is == token::kind::quoted_name);
         next_ += 2)
      name.text += '.' + peek(1).text;
    return name;
  }

  /// Nothing where the next word is a column's name.
  std::optional<syntax> word_form() {
    const token first = peek();
    const token second = peek(1);
    if (take("true") || take("false") || take("null")) return call(first.text, first.place);
    if (sees("interval") &&
        (second.is == token::kind::text || second.is == token::kind::number || sees("(", 1)))
      return interval();
    if (second.is == token::kind::text && (sees("date") || sees("timestamp") || sees("time"))) {
      next_ += 2;
      return call("::" + first.text, first.place,
                  leaf(syntax::kind::text, second.text, second.place));
    }
    if (!sees("(", 1)) return std::nullopt;
    next_ += 2;
    return function(call(first.text, first.place));
  }

  syntax interval() {
    syntax made = leaf(syntax::kind::interval, "", tokens_[next_++].place);
    syntax count = primary();
    if (count.is == syntax::kind::text) {
      const std::size_t space = std::min(count.text.find(' '), count.text.size());
      made.text = strip_spaces(std::string_view(count.text).substr(space));
      count.text.resize(space);
    }
    if (made.text.empty() && peek().is == token::kind::word) made.text = tokens_[next_++].text;
    add_argument(made, std::move(count));
    return made;
  }

  syntax choice(std::size_t place) {
    syntax made = call(sees("when") ? "case" : "case of", place);
    if (!sees("when")) add_argument(made, expression());
    do {
      expect("when");
      add_argument(made, expression());
      expect("then");
      add_argument(made, expression());
    } while (sees("when"));
    add_argument(made, take("else") ? expression() : call("null", place));
    expect("end");
    return made;
  }

  /// Its opening bracket has been taken.
  syntax function(syntax made) {
    if (made.text == "cast") {
      syntax operand = expression();
      expect("as");
      made = cast_of(std::move(operand));
    } else if (made.text == "extract" && sees("from", 1)) {
      add_argument(made, leaf(syntax::kind::text, peek().text, peek().place));
      next_ += 2;
      add_argument(made, expression());
    } else if (!sees(")") && !(made.text == "count" && take("*"))) {
      made.is_distinct = take("distinct");
      do add_argument(made, expression());
      while (take(","));
    }
    expect(")");
    if (!sees("filter") || !sees("(", 1)) return made;
    next_ += 2;
    take("where");
    add_argument(made, expression());
    made.has_filter = true;
    expect(")");
    return made;
  }

  std::shared_ptr<const argument_text> source_;
  std::vector<token> tokens_;
  std::size_t next_ = 0;
  std::size_t nesting_ = 0;
};

}  // namespace

syntax parse(const std::string& flag, std::string_view text) {
  return expression_parser({flag, std::string(text)}).whole();
}

}  // namespace twinfold::expr
