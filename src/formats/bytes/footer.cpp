#include "formats/bytes/footer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/csv/layout.hpp"
#include "formats/csv/line_ends.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

void check_size(const byte_source& text, std::size_t footer_size) {
  if (footer_size > longest_record)
    throw input_error(
        {text.name()},
        fmt::format("the footer is longer than the limit of {} MiB", longest_record >> 20),
        "Give --skip-footer fewer lines.");
}

/// More text can only move the footer's start on, so all before it is safe to give out.
class footer_dropper final : public byte_filter {
 public:
  footer_dropper(std::shared_ptr<byte_source> text, std::uint64_t lines)
      : byte_filter(std::move(text)), lines_(lines) {}

  std::size_t produce(std::span<char> into) override {
    while (safe_ == 0) {
      check_size(inner(), input().size());
      if (!fetch()) return 0;
      safe_ = start_of_last_lines(input(), lines_);
    }
    const std::size_t size = input().copy(into.data(), std::min(into.size(), safe_));
    consume(size);
    safe_ -= size;
    return size;
  }

 private:
  std::uint64_t lines_;
  std::size_t safe_ = 0;
};

}  // namespace

std::shared_ptr<byte_source> without_footer(std::shared_ptr<byte_source> text,
                                            std::uint64_t lines) {
  if (lines == 0) return text;
  const auto size = text->size();
  if (!size)
    return std::make_shared<byte_source>(std::make_unique<footer_dropper>(std::move(text), lines));

  for (std::string last;;) {
    check_size(*text, last.size() + 1);
    last.resize(std::min(*size, std::max(2 * last.size(), byte_source::kept_size)));
    text->read(*size - last.size(), last);
    const std::size_t start = start_of_last_lines(last, lines);
    if (start == 0 && last.size() < *size) continue;
    text->shorten(*size - last.size() + start);
    return text;
  }
}

}  // namespace twinfold::detail
