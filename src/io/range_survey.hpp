// Finds where the last record of a byte range ends, before the state at its start is known.
//
// Outside a run of quotes all that matters is "quoted or not", and a run does one of three things
// to that. An even run changes nothing. An odd run after a delimiter or line end flips it. Any
// other odd run ends outside whatever came before: it either closes a quote or is text. So reading
// backwards from the range's end settles most quoted text within a row, and the rest has just two
// outcomes. The cost is one vector pass, which also counts the lines.
#pragma once
#include <array>
#include <cstdint>
#include <string_view>

#include "io/cpu/marks.hpp"
#include "io/layout.hpp"
#include "io/quotes.hpp"

namespace twinfold::detail {

class range_survey {
 public:
  range_survey() = default;
  /// `range` is followed by `line_end_lookahead` bytes of the source.
  range_survey(std::string_view range, const record_layout& layout, const row_syntax& syntax,
               const text_counts& counts);

  /// Moves `state` from the range's start to its end. Returns the offset just after the last
  /// record that ends in the range, or 0 where none does.
  std::size_t cut(quote_state& state) const;

 private:
  struct outcome {
    bool ends_quoted = false;
    std::size_t cut = 0;
  };

  std::size_t after_last_line_end(std::size_t begin, std::size_t end) const;
  void trace_quotes();

  std::string_view range_;
  dialect rules_;
  bool has_odd_returns_ = false;
  // The range without the quotes at its ends, whose runs may go on in the ranges beside it.
  std::size_t core_begin_ = 0;
  std::size_t core_end_ = 0;
  std::array<outcome, 2> if_core_starts_quoted_ = {outcome{false}, outcome{true}};
};

/// As `range_survey::cut`, a byte at a time, and heeding comments. `row_start` is what the range's
/// first row has had before it, up to the size of the comment prefix.
std::size_t cut_among_comments(std::string_view row_start, std::string_view range,
                               const row_syntax& syntax, quote_state& state);

}  // namespace twinfold::detail
