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

#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/layout.hpp"
#include "formats/csv/text_state.hpp"

namespace twinfold::detail {

class range_survey {
 public:
  range_survey() = default;
  /// `range` is followed by `line_end_lookahead` bytes of the source.
  range_survey(std::string_view range, const record_layout& layout, const row_syntax& syntax,
               const text_counts& counts);

  /// Moves `state` from the range's start to its end. Returns the offset just after the last
  /// record that ends in the range, or 0 where none does. `before` is what the range's first record
  /// has had before it, or as much of that as a comment's prefix has.
  std::size_t cut(text_state& state, std::string_view before) const;

 private:
  struct outcome {
    bool ends_quoted = false;
    std::size_t cut = 0;
  };

  std::size_t after_last_line_end(std::size_t begin, std::size_t end) const;
  void trace_quotes();
  std::size_t cut_by_quotes(text_state& state) const;
  std::size_t cut_by_walking(text_state& state, std::string_view row_start) const;

  std::string_view range_;
  row_syntax syntax_ = {};
  dialect rules_;
  bool has_quotes_ = false;
  bool may_start_comment_ = false;
  bool has_odd_returns_ = false;
  bool has_escapes_ = false;
  // The range without the quotes and their padding at its ends, which may go on beyond them.
  std::size_t core_begin_ = 0;
  std::size_t core_end_ = 0;
  std::array<outcome, 2> if_core_starts_quoted_ = {outcome{false}, outcome{true}};
};

}  // namespace twinfold::detail
