#include "formats/csv/line_ends.hpp"

#include <algorithm>
#include <cstring>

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
  std::uint64_t count = 0;
  for (line_extent line; (line = first_line_of(text)).end_size != 0; ++count)
    text.remove_prefix(line.whole_size());
  return count;
}

std::size_t start_of_last_lines(std::string_view text, std::uint64_t count) {
  const auto is_filler = [](char byte) { return is_blank(byte) || byte == '\n' || byte == '\r'; };
  while (!text.empty() && is_filler(text.back())) text.remove_suffix(1);
  for (;;) {
    const std::size_t end = text.find_last_of("\r\n");
    if (end == std::string_view::npos) return 0;
    if (--count == 0) return end + 1;
    const bool is_line_feed = text[end] == '\n';
    text = text.substr(0, end);
    for (std::size_t i = 0; is_line_feed && i < line_end_lookahead && text.ends_with('\r'); ++i)
      text.remove_suffix(1);
  }
}

}  // namespace twinfold::detail
