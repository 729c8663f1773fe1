#include "formats/csv/range_survey.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "formats/csv/line_ends.hpp"
#include "formats/csv/quote_styles.hpp"

namespace twinfold::detail {
namespace {

/// The offset just after the last `byte` in text[begin, end), or 0 where there is none.
std::size_t after_last(std::string_view text, std::size_t begin, std::size_t end, char byte) {
  const void* found = memrchr(text.data() + begin, byte, end - begin);
  return found == nullptr
             ? 0
             : static_cast<std::size_t>(static_cast<const char*>(found) - text.data()) + 1;
}

}  // namespace

range_survey::range_survey(std::string_view range, const record_layout& layout,
                           const row_syntax& syntax, const text_counts& counts)
    : range_(range),
      syntax_(syntax),
      rules_{syntax.dialect.delimiter, syntax.quotes_may_span_lines()},
      has_quotes_(counts.has_quotes),
      may_start_comment_(!syntax.comment.empty() &&
                         find_any_case(range, syntax.comment) != std::string_view::npos),
      has_odd_returns_(counts.has_odd_returns),
      has_escapes_(syntax.quotes.has_backslashes && has_escapes(range, rules_.delimiter)) {
  const std::string_view loose = syntax.quotes.is_padded ? "\" " : "\"";
  core_begin_ = std::min(range.find_first_not_of(loose), range.size());
  core_end_ = std::max(core_begin_, range.find_last_not_of(loose) + 1);
  std::size_t& cut = if_core_starts_quoted_[0].cut;
  if (layout.kind == record_kind::items)
    cut = range.size() - range.size() % layout.item_size;
  else if (layout.kind == record_kind::words)
    cut = static_cast<std::size_t>(range.rend() -
                                   std::find_if(range.rbegin(), range.rend(), is_white_space));
  else if (rules_.quoting && counts.has_quotes)
    trace_quotes();
  else
    cut = after_last_line_end(0, range.size());
}

std::size_t range_survey::after_last_line_end(std::size_t begin, std::size_t end) const {
  if (!has_odd_returns_) return after_last(range_, begin, end, '\n');
  for (; end > begin; --end)
    if (range_[end - 1] == '\n' || is_bare_return(&range_[end - 1])) return end;
  return 0;
}

void range_survey::trace_quotes() {
  std::optional<bool> ends_quoted;
  std::size_t flips = 0;                  // Modulo 2, between `end` and where the walk began.
  std::array<std::size_t, 2> line_end{};  // The last one seen with each value of `flips`.
  for (std::size_t end = core_end_;;) {
    const std::size_t run_end = after_last(range_, core_begin_, end, '"');
    if (line_end[flips] == 0)
      line_end[flips] = after_last_line_end(std::max(run_end, core_begin_), end);
    if (run_end == 0) break;

    end = range_.find_last_not_of('"', run_end - 1) + 1;
    if ((run_end - end) % 2 == 0) continue;
    const std::size_t before =
        syntax_.quotes.is_padded ? range_.find_last_not_of(' ', end - 1) : end - 1;
    if (next_state(quote_state::in_text, range_[before], rules_.delimiter) ==
        quote_state::may_open) {
      flips ^= 1;
      continue;
    }
    if (!ends_quoted) ends_quoted = flips == 1;
    if (line_end[flips] != 0) {
      if_core_starts_quoted_.fill({*ends_quoted, line_end[flips]});
      return;
    }
    flips = 0;  // Every line end after this run is quoted, so begin again before it.
    line_end = {};
  }
  for (const std::size_t quoted : {0U, 1U})
    if_core_starts_quoted_[quoted] = {ends_quoted.value_or(quoted != flips),
                                      line_end[quoted ^ flips]};
}

// A quote means nothing in a comment or after a backslash, which a survey cannot know. Where they
// may meet, the range is walked a byte at a time.
std::size_t range_survey::cut(text_state& state, std::string_view before) const {
  const bool quotes_matter = rules_.quoting && (has_quotes_ || state.quotes == quote_state::quoted);
  const std::string_view row_start = before.substr(0, syntax_.comment.size());
  const bool may_be_in_comment = !row_start.empty() && syntax_.comment.starts_with(row_start);
  return has_escapes_ || state.follows_backslash ||
                 (quotes_matter && (may_be_in_comment || may_start_comment_))
             ? cut_by_walking(state, row_start)
             : cut_by_quotes(state);
}

std::size_t range_survey::cut_by_quotes(text_state& state) const {
  if (!rules_.quoting) return if_core_starts_quoted_[0].cut;
  for (const char byte : range_.substr(0, core_begin_)) state.advance(byte, rules_, syntax_.quotes);
  if (core_begin_ == core_end_) return 0;

  const outcome& found = if_core_starts_quoted_[state.quotes == quote_state::quoted ? 1 : 0];
  state = {found.ends_quoted ? quote_state::quoted : quote_state::in_text};
  for (const char byte : range_.substr(core_end_ - 1)) state.advance(byte, rules_, syntax_.quotes);
  return found.cut;
}

std::size_t range_survey::cut_by_walking(text_state& state, std::string_view row_start) const {
  bool is_comment =
      syntax_.is_comment(std::string(row_start).append(range_.substr(0, syntax_.comment.size())));
  text_state now = state;
  std::size_t cut = 0;
  for (std::size_t at = 0; at < range_.size(); ++at) {
    if (is_comment) now = {quote_state::in_text};
    at = now.next_to_matter(range_, at, rules_.delimiter);
    if (at == range_.size()) break;
    if (!is_comment) now.advance(range_[at], rules_, syntax_.quotes);
    if ((range_[at] != '\n' && !is_bare_return(&range_[at])) ||
        !(is_comment || now.is_between_cells()))
      continue;
    cut = at + 1;
    now = {};
    is_comment = syntax_.is_comment(range_.substr(cut));
  }
  state = now;
  return cut;
}

}  // namespace twinfold::detail
