#include "core/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <system_error>
#include <utility>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {
namespace {

/// Also those that break a line or turn the direction of writing, and so could garble a table.
bool is_control(std::int32_t code_point) {
  return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
         (code_point >= 0x2028 && code_point <= 0x202E) ||
         (code_point >= 0x2066 && code_point <= 0x2069);
}

constexpr std::size_t longest_compared = 40;

/// The edits that turn one into the other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char byte : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i)
      diagonal = std::exchange(costs[i], std::min({costs[i] + 1, costs[i - 1] + 1,
                                                   diagonal + (byte == b[i - 1] ? 0 : 1)}));
  }
  return costs.back();
}

std::size_t remoteness(std::string_view asked, std::string_view name) {
  const bool is_part = asked.size() > 2 && name.find(asked) != std::string_view::npos;
  return is_part
             ? 1
             : edit_distance(asked.substr(0, longest_compared), name.substr(0, longest_compared));
}

}  // namespace

character first_character(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) return {text[0], 1};
  utf8proc_int32_t code_point = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  return size > 0 ? character{code_point, static_cast<std::size_t>(size)} : character{-1, 1};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (text.size() >= 2 * sizeof(word) && (load_word(text.data()) & in_every_byte(0x80)) == 0) {
      text.remove_prefix(sizeof(word));
      continue;
    }
    const auto [code_point, size] = first_character(text);
    if (code_point < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string fold_case(std::string_view text) {
  std::string folded(text);
  if (std::ranges::any_of(text, [](char byte) { return (byte & 0x80) != 0; })) {
    utf8proc_uint8_t* mapped = nullptr;
    const auto size =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                     static_cast<utf8proc_ssize_t>(text.size()), &mapped,
                     static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE |
                                                    UTF8PROC_COMPAT | UTF8PROC_IGNORE));
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
    if (size >= 0) folded.assign(mapped, mapped + size);
  }
  for (char& byte : folded)
    if (byte >= 'A' && byte <= 'Z') byte |= 0x20;
  return folded;
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size() + text.size() / 8);
  while (!text.empty()) {
    const auto [code_point, size] = first_character(text);
    if (code_point == '\n') {
      shown += "\\n";
    } else if (code_point == '\r') {
      shown += "\\r";
    } else if (code_point == '\t') {
      shown += "\\t";
    } else if (is_control(code_point)) {
      for (const char byte : text.substr(0, size))
        shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
    } else {
      shown += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return shown;
}

std::string quote_for_message(std::string_view text) {
  constexpr int most_characters = 60;
  std::size_t kept = 0;
  for (int i = 0; i < most_characters && kept < text.size(); ++i)
    kept += first_character(text.substr(kept)).size;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kept)), kept < text.size() ? "..." : "");
}

std::string quote_for_shell(std::string_view text) {
  std::string quoted = "'";
  for (const char byte : printable(text)) quoted += byte == '\'' ? R"('\'')" : std::string(1, byte);
  return quoted + '\'';
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto [code_point, size] = first_character(text);
    width += code_point < 0x80 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(code_point));
    text.remove_prefix(size);
  }
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::size_t kept = 0;
  for (std::size_t used = 1;;) {
    const std::size_t size = first_character(text.substr(kept)).size;
    used += display_width(text.substr(kept, size));
    if (used > width) break;
    kept += size;
  }
  return std::string(text.substr(0, kept)) + "…";
}

std::string nearest_names(std::string_view asked, std::span<const std::string> names,
                          std::size_t count) {
  const std::string folded = fold_case(asked);
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  ranked.reserve(names.size());
  for (const std::string& name : names)
    ranked.emplace_back(remoteness(folded, fold_case(name)), ranked.size());
  std::ranges::sort(ranked);
  std::string listed;
  for (const auto& [distance, index] : std::span(ranked).first(std::min(ranked.size(), count)))
    listed += (listed.empty() ? "" : ", ") + quote_for_message(names[index]);
  return listed;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string size_text(std::uint64_t bytes) {
  const int steps = bytes >> 30 != 0 ? 3 : bytes >> 20 != 0 ? 2 : 1;
  return fmt::format("{:.4g} {}iB",
                     static_cast<double>(bytes) / static_cast<double>(1 << 10 * steps),
                     "KMG"[steps - 1]);
}

std::optional<std::size_t> parse_size(std::string_view text) {
  double number = 0;
  const auto [end, failure] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  std::string unit = fold_case({end, text.data() + text.size()});
  if (unit.starts_with(' ')) unit.erase(0, 1);
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  const std::string rest = unit.substr(power != 0 ? 1 : 0);
  const double bytes = std::ldexp(number, 10 * static_cast<int>(power));
  if (failure != std::errc{} || !(bytes >= 1 && bytes < 0x1p63) ||
      !(rest.empty() || rest == "b" || (power != 0 && rest == "ib")))
    return std::nullopt;
  return static_cast<std::size_t>(bytes);
}

std::string system_message(int code) { return std::generic_category().message(code); }

}  // namespace twinfold::detail
