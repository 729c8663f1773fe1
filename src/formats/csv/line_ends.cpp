#include "formats/csv/line_ends.hpp"

#include <algorithm>

#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/layout.hpp"

namespace twinfold::detail {

std::uint64_t count_line_ends(std::string_view text) {
  return first_lines(text, text.size()).lines;
}

line_run first_lines(std::string_view text, std::size_t size, std::uint64_t most) {
  line_run run;
  const std::size_t countable =
      std::min(size, text.size() - std::min(text.size(), line_end_lookahead));
  for (const std::size_t step : {16 << 10, 256}) {
    for (; run.size + step <= countable; run.size += step) {
      const std::uint64_t lines = count_text(text.substr(run.size, step)).line_ends;
      if (run.lines + lines >= most) break;
      run.lines += lines;
    }
  }
  for (; run.size < size && run.lines < most; ++run.size)
    run.lines += text[run.size] <= '\r' && line_end_size(text.substr(run.size)) == 1 ? 1 : 0;
  return run;
}

line_run leading_comments(std::string_view text, std::string_view prefix) {
  line_run run;
  if (prefix.empty()) return run;
  while (text.starts_with(prefix[0]) && (prefix.size() == 1 || text.starts_with(prefix))) {
    const line_extent line = first_line_of(text);
    if (line.end_size == 0) break;
    text.remove_prefix(line.whole_size());
    run.size += line.whole_size();
    ++run.lines;
  }
  return run;
}

std::string_view without_blank_end(std::string_view text) {
  const auto is_filler = [](char byte) { return is_blank(byte) || byte == '\n' || byte == '\r'; };
  while (!text.empty() && is_filler(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace twinfold::detail
