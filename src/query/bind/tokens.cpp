#include "query/bind/tokens.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "query/bind/quoted_text.hpp"

namespace twinfold::expr {
namespace {

// Each comes before any that it starts with.
constexpr std::string_view signs[] = {"<=", ">=", "!=", "<>", "==", "||", "//", "**",
                                      "::", "=",  "<",  ">",  "+",  "-",  "*",  "/",
                                      "%",  "^",  "(",  ")",  ",",  ".",  "#"};

bool is_in_word(char byte) {
  return is_digit(byte) || byte == '_' || (byte & 0x80) != 0 ||
         ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

class token_reader {
 public:
  explicit token_reader(const argument_text& argument)
      : argument_(argument), text_(argument.text) {}

  token next() {
    skip(is_white_space);
    const std::size_t start = at_;
    const auto taken = [&](token::kind is) {
      return token{is, std::string(text_.substr(start, at_ - start)), start};
    };
    if (at_ == text_.size()) return taken(token::kind::end);
    const char first = text_[at_];
    if (first == '"' || first == '\'')
      return {first == '"' ? token::kind::quoted_name : token::kind::text, take_quoted(), start};
    if (take_date()) return taken(token::kind::date);
    if (is_digit(first) || (first == '.' && has_shape(".0"))) {
      skip_number();
      return taken(token::kind::number);
    }
    skip(is_in_word);
    if (at_ != start) return taken(token::kind::word);
    if (has_shape("--"))
      argument_.refuse(at_, {"in SQL, -- starts a comment", "To subtract a negative, write - -1."});
    if (std::ranges::any_of(signs, [&](std::string_view sign) { return take(sign); }))
      return taken(token::kind::sign);
    argument_.refuse(at_, {quote_for_message(text_.substr(at_, 1)) + " means nothing here",
                           "Put a column's name in double quotes, and text in single quotes."});
  }

 private:
  void skip(bool (*belongs)(char)) {
    while (at_ < text_.size() && belongs(text_[at_])) ++at_;
  }
  /// A 0 in it stands for any digit.
  bool has_shape(std::string_view shape) const {
    return std::ranges::equal(text_.substr(at_, shape.size()), shape, [](char byte, char wanted) {
      return wanted == '0' ? is_digit(byte) : byte == wanted;
    });
  }
  bool take(std::string_view shape) {
    const bool is_there = has_shape(shape);
    at_ += is_there ? shape.size() : 0;
    return is_there;
  }

  std::string take_quoted() {
    std::string_view rest = text_.substr(at_);
    std::optional<std::string> inside = take_quoted_text(rest);
    if (!inside)
      argument_.refuse(at_,
                       {"this quote is never closed", "Close it. Write a quote inside it twice."});
    at_ = text_.size() - rest.size();
    return std::move(*inside);
  }

  void refuse_month() const {
    if (!has_shape("0000-00") || has_shape("0000-000") || has_shape("0000-00.")) return;
    const std::string_view year = text_.substr(at_, 4), month = text_.substr(at_ + 5, 2);
    if (year >= "1900" && year < "2200" && month >= "01" && month <= "12")
      argument_.refuse(at_, {"this could be a month or a difference",
                             "Give a whole date, or for a :month key put it in single quotes. To "
                             "subtract, put spaces around the sign."});
  }

  bool take_date() {
    const std::size_t start = at_;
    if (!take("0000-00-00")) {
      refuse_month();
      return false;
    }
    if (take("T00:00") || take(" 00:00") || take("T00")) {
      if (take(":00") && take(".0")) skip(is_digit);
      if (!take("Z") && !take("+00:00")) take("-00:00");
    }
    if (date_time date; !read_date(text_.substr(start, at_ - start), {}, date))
      argument_.refuse(start,
                       {"there is no such date", "To subtract, put spaces around the signs."});
    return true;
  }

  void skip_number() {
    const std::size_t start = at_;
    skip(is_digit);
    if (take(".")) skip(is_digit);
    for (const std::string_view exponent : {"e0", "e+0", "e-0", "E0", "E+0", "E-0"})
      if (take(exponent)) skip(is_digit);
    if (at_ < text_.size() && (is_in_word(text_[at_]) || text_[at_] == '.'))
      argument_.refuse(start, {"this is neither a number nor a name",
                               "Write a number like 1234.5, a name that starts with a digit in "
                               "double quotes, and text in single quotes."});
  }

  const argument_text& argument_;
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<token> read_tokens(const argument_text& argument) {
  constexpr std::size_t longest = 1 << 16;
  if (argument.text.size() > longest)
    argument.refuse(longest,
                    {"the expression has over 65,536 bytes", "Cut it into --let columns."});
  token_reader reader(argument);
  std::vector<token> tokens{reader.next()};
  while (tokens.back().is != token::kind::end) tokens.push_back(reader.next());
  return tokens;
}

}  // namespace twinfold::expr
