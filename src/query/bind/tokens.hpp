#pragma once
#include "query/bind/syntax.hpp"

namespace twinfold::expr {

struct token {
  enum class kind : std::uint8_t { end, word, quoted_name, number, text, date, sign };

  kind is = kind::end;
  std::string text = {};  ///< Without its quotes.
  std::size_t place = 0;
};

/// The last is the end. Throws usage_error.
std::vector<token> read_tokens(const argument_text& argument);

}  // namespace twinfold::expr
