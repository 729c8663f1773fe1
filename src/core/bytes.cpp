#include "twinfold/core/bytes.hpp"

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

// Looks for the first and the last byte at sixteen places at once. In text that leaves few places
// to compare, where the first byte alone would leave one in twenty.
bool contains_on_host(std::string_view text, std::string_view part) {
  constexpr std::size_t step = sizeof(byte_vector);
  if (part.size() < 2 || text.size() < part.size() + step) return text.find(part) != text.npos;
  const auto has = [&](std::size_t at, char wanted) {
    byte_vector some;
    std::memcpy(&some, text.data() + at, step);
    return some == static_cast<unsigned char>(wanted);
  };
  const std::size_t last = text.size() - part.size() + 1 - step;
  for (std::size_t at = 0;; at = std::min(at + step, last)) {
    using word_vector = word __attribute__((vector_size(step)));
    const auto found = reinterpret_cast<word_vector>(has(at, part.front()) &
                                                     has(at + part.size() - 1, part.back()));
    if ((found[0] | found[1]) != 0) [[unlikely]]
      for (const int half : {0, 1})
        for (word places = found[half] & in_every_byte(1); places != 0; places &= places - 1)
          if (text.substr(at + 8 * half + lowest_set_bit(places) / 8).starts_with(part))
            return true;
    if (at == last) return false;
  }
}

}  // namespace twinfold::detail
