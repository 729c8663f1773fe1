#include "schedule/formats/text_sink.hpp"

#include <iterator>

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

}  // namespace twinfold::detail
