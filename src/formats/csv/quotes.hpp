// Which bytes of delimited text lie between quotes.
//
// A quote opens only at the start of a field, or right after a closing quote, which is how a
// doubled quote reads. Any other is text (`6" nail`), so counting quotes is not enough.
// `next_state` is the rule, and `quote_tracker` applies it to 64 bytes at a time, in text
// that has been tidied of bare CRs.
#pragma once
#include <cstdint>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

enum class quote_state : std::uint8_t {
  may_open,  ///< Outside quotes, and a quote here would open.
  in_text,   ///< Outside quotes, and a quote here is text.
  quoted,
};

constexpr quote_state next_state(quote_state state, char byte, char delimiter) {
  if (state == quote_state::quoted) return byte == '"' ? quote_state::may_open : state;
  if (byte == '"') return state == quote_state::may_open ? quote_state::quoted : state;
  return byte == delimiter || byte == '\n' || byte == '\r' ? quote_state::may_open
                                                           : quote_state::in_text;
}

/// Bit i of each mask stands for byte i of a block of 64.
class quote_tracker {
 public:
  struct block {
    word inside;   ///< From each opening quote up to, but not including, its closing one.
    word closing;  ///< The closing quotes.
  };

  TWINFOLD_HOST_DEVICE explicit quote_tracker(quote_state state)
      : inside_(state == quote_state::quoted ? ~word{0} : 0),
        may_open_(state == quote_state::may_open ? 1 : 0) {}

  TWINFOLD_HOST_DEVICE quote_state state() const {
    if (inside_ != 0) return quote_state::quoted;
    return may_open_ != 0 ? quote_state::may_open : quote_state::in_text;
  }

  /// `separators` marks the delimiters and line feeds, quoted or not.
  TWINFOLD_HOST_DEVICE block advance(word quotes, word separators) {
    word parity = quotes;
    for (int distance = 1; distance < 64; distance *= 2) parity ^= parity << distance;
    return advance(quotes, separators, parity);
  }
  /// Each bit of `parity` says whether the quotes up to it are odd in number.
  TWINFOLD_HOST_DEVICE block advance(word quotes, word separators, word parity) {
    word inside = parity ^ inside_;
    // Parity is right up to the first quote that it takes to open in the middle of a field.
    // Make that one text, which flips all after it, and look again.
    while (const word strays = quotes & inside & ~((separators | quotes) << 1 | may_open_)) {
      const word first = strays & (0 - strays);
      quotes ^= first;
      inside ^= 0 - first;
    }
    inside_ = 0 - (inside >> 63);
    may_open_ = (separators | quotes) >> 63;
    return {inside, quotes & ~inside};
  }

 private:
  word inside_;
  word may_open_;
};

}  // namespace twinfold::detail
