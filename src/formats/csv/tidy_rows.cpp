#include "formats/csv/tidy_rows.hpp"

#include "core/text.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/plain_rows.hpp"
#include "formats/csv/quote_styles.hpp"
#include "formats/csv/quotes.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {
namespace {

/// Most rows are one line, which is quicker to find.
line_extent first_row_of(std::string_view rows, const row_syntax& syntax) {
  const line_extent line = first_line_of(rows);
  const std::string_view text = rows.substr(0, line.size);
  const bool may_go_on =
      (syntax.quotes_may_span_lines() && find_any_of(text, 0, '"') < text.size()) ||
      (syntax.quotes.has_backslashes && text.ends_with('\\'));
  if (!may_go_on) return line;
  const row_shape shape = measure_row(rows, syntax);
  // A backslash at a file's end must not escape the line end that it was given.
  if (shape.end_size == 0 && !shape.unclosed_quote) return {shape.size - 1, 1};
  return {shape.size - shape.end_size, shape.end_size};
}

void append_rewritten(std::string_view row, const row_syntax& syntax, std::string& out) {
  const std::size_t start = out.size();
  append_plain_row(row, syntax, out);
  // A CR and an escaped LF were two line ends, and have become one.
  if (row.find('\r') != std::string_view::npos)
    out.append(count_line_ends(row) - count_line_ends(std::string_view(out).substr(start)), '\n');
}

void append_joined(std::string_view line, bool quoting, tidied_rows& tidied) {
  const std::size_t start = tidied.text.size();
  tidied.text.resize(start + line.size());
  const joined_line joined = join_with_spaces(line, quoting, tidied.text.data() + start);
  if (joined.has_unclosed_quote) tidied.unclosed_lines.push_back(start);
  tidied.text.resize(start + (joined.has_unclosed_quote ? 0 : joined.size));
}

/// Whether some row is no data, or ends in a way that the scanners do not know.
bool has_odd_rows(std::string_view rows, const row_syntax& syntax, const text_counts& counts) {
  const auto has = [&](std::string_view part) {
    return !part.empty() && find_any_case(rows, part) != std::string_view::npos;
  };
  return counts.has_odd_returns || counts.has_header ||
         (!syntax.header.empty() && without_mark(rows).starts_with(syntax.header)) ||
         has(syntax.comment) || has(syntax.underline);
}

/// Takes the first lines of `rest` that the vector passes can tidy.
void append_squeezed(std::string_view rows, std::string_view& rest, bool quoting,
                     std::string& space, tidied_rows& tidied) {
  const auto [read, written] = squeeze_blanks(rest, quoting, space.data());
  const std::string_view from = rest.substr(0, read);
  const std::string_view to(space.data(), written);
  const std::size_t start = tidied.text.size();
  const std::size_t source_start = rows.size() - rest.size();
  for (std::size_t in = 0, out = 0; read - in != written - out;) {
    const std::size_t lost = in - out;
    in = from.find('\n', in) + 1;
    out = to.find('\n', out) + 1;
    if (in - out != lost) tidied.moves.push_back({start + out, source_start + in});
  }
  tidied.text += to;
  rest.remove_prefix(read);
}

}  // namespace

bool needs_tidying(std::string_view rows, const row_syntax& syntax, const text_counts& counts) {
  if (has_odd_rows(rows, syntax, counts)) return true;
  if (syntax.splits_at_blanks)
    return size_of_tidy_lines(rows, syntax.dialect.quoting) != rows.size();
  return (counts.has_quotes || syntax.quotes.has_backslashes) && needs_rewriting(rows, syntax);
}

tidied_rows tidy_rows(std::string_view rows, const row_syntax& syntax, const text_counts& counts) {
  tidied_rows tidied;
  std::string& out = tidied.text;
  out.reserve(rows.size() + text_padding);
  const bool squeezes = syntax.splits_at_blanks && !has_odd_rows(rows, syntax, counts);
  std::string space(squeezes ? rows.size() + structural_slack : 0, '\0');
  for (std::string_view rest = rows; !rest.empty();) {
    if (squeezes) append_squeezed(rows, rest, syntax.dialect.quoting, space, tidied);
    if (rest.empty()) break;
    if (const line_run comments = leading_comments(rest, syntax.comment); comments.lines != 0) {
      rest.remove_prefix(comments.size);
      tidied.moves.push_back({out.append(comments.lines, '\n').size(), rows.size() - rest.size()});
      continue;
    }
    const line_extent row = first_row_of(rest, syntax);
    const std::string_view text = rest.substr(0, row.size);
    const std::size_t start = out.size();
    if (!syntax.header.empty() && without_mark(text) == syntax.header) {
      if (tidied.headers++ == 0) tidied.first_header = start;
      out.append(count_line_ends(text), '\n');
    } else if (text != syntax.underline) {
      if (syntax.splits_at_blanks)
        append_joined(text, syntax.dialect.quoting, tidied);
      else if (syntax.quotes != quote_style() && find_any_of(text, 0, '"', '\\') < text.size())
        append_rewritten(text, syntax, out);
      else
        out += text;
    }
    if (row.end_size != 0) out += '\n';
    rest.remove_prefix(row.whole_size());
    if (out.size() - start != row.whole_size())
      tidied.moves.push_back({out.size(), rows.size() - rest.size()});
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
