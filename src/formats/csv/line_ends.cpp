#include "formats/csv/line_ends.hpp"

#include <algorithm>

#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/layout.hpp"

namespace twinfold::detail {

line_extent first_line_of(std::string_view text) {
  // In steps, so that the search for one kind of end does not run far past the other kind.
  constexpr std::size_t step = 256;
  for (std::size_t done = 0; done < text.size(); done += step) {
    const std::string_view part = text.substr(done, step);
    const std::size_t line_feed = part.find('\n');
    const std::size_t end = std::min(line_feed, part.substr(0, line_feed).find('\r'));
    if (end != std::string_view::npos) return {done + end, line_end_size(text.substr(done + end))};
  }
  return {text.size(), 0};
}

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

std::string_view without_blank_end(std::string_view text) {
  const auto is_filler = [](char byte) { return is_blank(byte) || byte == '\n' || byte == '\r'; };
  while (!text.empty() && is_filler(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace twinfold::detail
