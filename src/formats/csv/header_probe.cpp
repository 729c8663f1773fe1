#include "formats/csv/header_probe.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/text.hpp"
#include "formats/csv/cpu/structurals.hpp"

namespace twinfold::detail {

std::size_t find_line(std::string_view rows, std::string_view line, std::size_t from,
                      std::size_t end) {
  const auto ends_line = [](char byte) { return byte == '\n' || byte == '\r'; };
  const std::string_view searched = rows.substr(0, end);
  for (std::size_t at = find_any_case(searched, line, from); at < searched.size();
       at = find_any_case(searched, line, at + 1)) {
    const std::size_t after = at + line.size();
    if ((at == 0 || ends_line(rows[at - 1]) || rows[at - 1] == utf8_mark.back()) &&
        (after == rows.size() || ends_line(rows[after])) && rows.substr(at).starts_with(line))
      return at;
  }
  return std::string_view::npos;
}

header_probe::header_probe(std::string_view header, std::string_view rows) : text(header) {
  rows = rows.substr(0, 4 << 10);
  std::array<std::uint16_t, 256> bytes{};
  std::array<std::uint16_t, 4096> pairs{};
  const auto byte_count = [&](char byte) -> auto& {
    return bytes[static_cast<unsigned char>(byte)];
  };
  const auto pair_count = [&](const char* at) -> auto& {
    return pairs[(static_cast<unsigned char>(at[0]) * 97U + static_cast<unsigned char>(at[1])) %
                 pairs.size()];
  };
  for (std::size_t at = 0; at + 1 < rows.size(); ++at) {
    ++byte_count(rows[at]);
    ++pair_count(&rows[at]);
  }
  // Of pairs that were not seen, the least likely to be absent by chance: one with a byte that
  // never occurs, or else with the commonest bytes.
  std::pair<int, long> least = {std::numeric_limits<int>::max(), 0};
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    const long expected = long{byte_count(text[at])} * byte_count(text[at + 1]);
    const std::pair<int, long> rank(expected == 0 ? -1 : pair_count(&text[at]), -expected);
    if (rank >= least) continue;
    least = rank;
    pair = {text[at], text[at + 1]};
    pair_offset = at;
  }
}

bool header_probe::is_at(std::string_view rows, std::size_t begin, std::size_t end) const {
  return !text.empty() && find_line(rows, text, begin - std::min(begin, pair_offset),
                                    end + text.size() - pair_offset) < rows.size();
}

}  // namespace twinfold::detail
