// An expression as it was written: SQL's, in DuckDB's spelling.
#pragma once
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/expr/program.hpp"

namespace twinfold::expr {

/// The argument of a flag, in which messages point at a place.
struct argument_text {
  std::string flag;
  std::string text;

  /// The text's line, and a line with a mark under that place, for the start of a remedy.
  std::string point_at(std::size_t place) const;
  /// Throws usage_error.
  [[noreturn]] void refuse(std::size_t place, const refusal& why) const;
};

struct syntax {
  enum class kind : std::uint8_t {
    name,
    column_number,
    number,
    text,
    bare_date,
    interval,  ///< Its text is the unit, and its argument the count.
    /// Of a function, an operator or a form like `case`. A cast's text is like "::date".
    call,
  };

  kind is = kind::call;
  /// A call's is in lower case.
  std::string text;
  std::vector<syntax> arguments = {};
  std::shared_ptr<const argument_text> source = {};
  std::size_t place = 0;
  std::size_t depth = 1;
  // For an aggregate.
  bool is_distinct = false;
  bool has_filter = false;  ///< It is the last argument.

  bool calls(std::string_view name) const { return is == kind::call && text == name; }
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const {
    source->refuse(place, {cause, remedy});
  }

  /// Equal for two that differ only in spaces, brackets and the case of their words.
  std::string canonical() const;
  /// Of all the columns that it names.
  std::vector<std::string> names() const;
  /// The operands of its outermost `and`s, or else itself.
  std::vector<const syntax*> conjuncts() const;
};

/// Throws usage_error.
syntax parse(const std::string& flag, std::string_view text);
std::optional<syntax> try_parse(const std::string& flag, std::string_view text);

/// `NAME = rest`, where NAME is one word or is in double quotes.
struct named_text {
  std::optional<std::string> name;
  std::string_view rest;
};
named_text split_name(std::string_view text);

/// The parts between those separators that are outside quotes and brackets.
std::vector<std::string_view> split_outside(std::string_view text, char separator);

/// In those quotes, with each of them inside it doubled.
std::string in_quotes(std::string_view text, char quote);

}  // namespace twinfold::expr
