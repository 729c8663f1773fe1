#include "formats/text_sink.hpp"

#include <cmath>
#include <iterator>

#include "core/text.hpp"

namespace twinfold::detail {

void text_sink::append(fmt::string_view pattern, fmt::format_args values) {
  constexpr std::size_t piece = std::size_t{1} << 16;
  fmt::vformat_to(std::back_inserter(buffer_), pattern, values);
  if (destination_ != nullptr && buffer_.size() >= piece) flush();
}

void text_sink::flush() {
  destination_->write(buffer_);
  buffer_.clear();
}

void text_sink::commit() {
  flush();
  destination_->commit();
}

std::string figure(double value) {
  return value >= 1e8 && value < 1e15 ? fmt::format("{:.0f}", value) : fmt::format("{:.8g}", value);
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += letter;
  }
  return literal + '"';
}

std::string size_figure(double bytes) {
  return bytes < 1e4 ? fmt::format("{:.0f} B", bytes)
                     : size_text(static_cast<std::uint64_t>(bytes));
}

std::string size_to_fit(double bytes) {
  if (bytes < 0x1p20) return fmt::format("{:.0f}", bytes);
  const bool is_large = bytes >= 0x1p30;
  return fmt::format("{:.2f}{}", std::ceil(100 * bytes / (is_large ? 0x1p30 : 0x1p20)) / 100,
                     is_large ? 'G' : 'M');
}

}  // namespace twinfold::detail
