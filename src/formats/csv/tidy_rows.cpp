#include "formats/csv/tidy_rows.hpp"

#include <cstring>

#include "formats/csv/line_ends.hpp"
#include "formats/csv/plain_rows.hpp"
#include "formats/csv/quotes.hpp"

namespace twinfold::detail {

bool needs_tidying(std::string_view rows, const row_syntax& syntax, bool has_odd_returns) {
  return has_odd_returns || syntax.splits_at_blanks ||
         (!syntax.comment.empty() && rows.find(syntax.comment) != std::string_view::npos);
}

tidied_rows tidy_rows(std::span<char> rows, const row_syntax& syntax) {
  tidied_rows tidied;
  for (std::string_view rest(rows.data(), rows.size()); !rest.empty();) {
    line_extent line = first_line_of(rest);
    const std::string_view text = rest.substr(0, line.size);
    char* out = rows.data() + tidied.size;
    std::size_t kept = 0;
    if (syntax.is_comment(text)) {
      kept = 0;
    } else if (syntax.splits_at_blanks) {
      const joined_line joined = join_with_spaces(text, syntax.dialect.quoting, out);
      if (joined.has_unclosed_quote) tidied.unclosed_lines.push_back(tidied.size);
      kept = joined.has_unclosed_quote ? 0 : joined.size;
    } else {
      if (syntax.dialect.quoting && text.find('"') != std::string_view::npos) {
        const row_shape shape = measure_row(rest, syntax);
        line = {shape.size - shape.end_size, shape.end_size};
      }
      std::memmove(out, rest.data(), kept = line.size);
    }
    if (line.end_size != 0) out[kept++] = '\n';
    tidied.size += kept;
    rest.remove_prefix(line.whole_size());
    if (kept != line.whole_size()) tidied.moves.push_back({tidied.size, rows.size() - rest.size()});
  }
  return tidied;
}

joined_line join_with_spaces(std::string_view line, bool quoting, char* out) {
  std::size_t size = 0;
  auto state = quote_state::may_open;
  bool owes_space = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char byte = line[at];
    if (state != quote_state::quoted && (byte == ' ' || byte == '\t')) {
      owes_space = size != 0;
      state = quote_state::may_open;
      continue;
    }
    if (owes_space) out[size++] = ' ';
    owes_space = false;
    const char next = at + 1 < line.size() ? line[at + 1] : '\n';
    if (state == quote_state::quoted && byte == '\\' && (next == '"' || next == '\\')) {
      out[size++] = next;
      out[size++] = next;
      ++at;
    } else {
      out[size++] = byte;
      if (quoting) state = next_state(state, byte, ' ');
    }
  }
  return {size, state == quote_state::quoted};
}

}  // namespace twinfold::detail
