#include "io/range_survey.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "io/line_ends.hpp"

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
      rules_{syntax.dialect.delimiter, syntax.quotes_may_span_lines()},
      has_odd_returns_(counts.has_odd_returns),
      core_end_(range.size()) {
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
  core_begin_ = std::min(range_.find_first_not_of('"'), range_.size());
  core_end_ = std::max(core_begin_, range_.find_last_not_of('"') + 1);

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
    if (next_state(quote_state::in_text, range_[end - 1], rules_.delimiter) ==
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

std::size_t range_survey::cut(quote_state& state) const {
  if (!rules_.quoting) return if_core_starts_quoted_[0].cut;
  for (const char quote : range_.substr(0, core_begin_))
    state = next_state(state, quote, rules_.delimiter);
  if (core_begin_ == core_end_) return 0;

  const outcome& found = if_core_starts_quoted_[state == quote_state::quoted ? 1 : 0];
  state = found.ends_quoted ? quote_state::quoted : quote_state::in_text;
  for (const char byte : range_.substr(core_end_ - 1))
    state = next_state(state, byte, rules_.delimiter);
  return found.cut;
}

std::size_t cut_among_comments(std::string_view row_start, std::string_view range,
                               const row_syntax& syntax, quote_state& state) {
  bool is_comment =
      syntax.is_comment(std::string(row_start).append(range.substr(0, syntax.comment.size())));
  std::size_t cut = 0;
  for (std::size_t at = 0; at < range.size(); ++at) {
    state =
        is_comment ? quote_state::in_text : next_state(state, range[at], syntax.dialect.delimiter);
    if (state == quote_state::quoted || (range[at] != '\n' && !is_bare_return(&range[at])))
      continue;
    cut = at + 1;
    state = quote_state::may_open;
    is_comment = syntax.is_comment(range.substr(cut));
  }
  return cut;
}

}  // namespace twinfold::detail
