// Compares 64 bytes at a time into bit masks, and turns masks into positions: by AVX-512's compress
// of bytes, or else through a table for each byte of the mask. Next to no branch depends on the
// text, so short fields cost no mispredictions.
#include "formats/csv/cpu/structurals.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "formats/csv/line_ends.hpp"
#include "formats/csv/quotes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/cpu/structurals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using byte_tag = hn::CappedTag<std::uint8_t, 64>;
using structural_tag = hn::CappedTag<std::uint32_t, 8>;

HWY_INLINE hn::Vec<byte_tag> load(const char* text) {
  return hn::LoadU(byte_tag(), reinterpret_cast<const std::uint8_t*>(text));
}

HWY_INLINE hn::Vec<byte_tag> splat(char byte) {
  return hn::Set(byte_tag(), static_cast<std::uint8_t>(byte));
}

HWY_INLINE word to_bits(hn::Mask<byte_tag> mask) {
  word bits = 0;
  hn::StoreMaskBits(byte_tag(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

HWY_INLINE word find_byte(const char* block, char byte) {
  word bits = 0;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(byte_tag()))
    bits |= to_bits(hn::Eq(load(block + i), splat(byte))) << i;
  return bits;
}

HWY_INLINE word find_white_space(const char* block) {
  word bits = 0;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(byte_tag())) {
    const auto bytes = load(block + i);
    const auto control = hn::Eq(hn::Min(hn::Max(bytes, splat('\t')), splat('\r')), bytes);
    bits |= to_bits(hn::Or(control, hn::Eq(bytes, splat(' ')))) << i;
  }
  return bits;
}

/// A carry-less product with all ones is the running parity, as in simdjson.
HWY_INLINE quote_tracker::block advance_quotes(quote_tracker& quotes, word marks, word separators) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  const hn::Full128<word> tag;
  return quotes.advance(marks, separators,
                        hn::GetLane(hn::CLMulLower(hn::Set(tag, marks), hn::Set(tag, ~word{0}))));
#else
  return quotes.advance(marks, separators);
#endif
}

HWY_INLINE word within(std::size_t remaining) {
  return remaining >= 64 ? ~word{0} : (word{1} << remaining) - 1;
}

#if HWY_TARGET == HWY_AVX3_DL
HWY_INLINE std::uint32_t* write_positions(word bits, std::size_t base, std::uint32_t* out) {
  const hn::Full512<std::uint32_t> tag;
  const hn::Full256<std::uint8_t> half;
  const auto start = hn::Set(tag, static_cast<std::uint32_t>(base));
  const auto mask = hn::LoadMaskBits(byte_tag(), reinterpret_cast<const std::uint8_t*>(&bits));
  const auto offsets = hn::Compress(hn::Iota(byte_tag(), 0), mask);
  const auto write = [&](auto sixteen, std::size_t at) HWY_ATTR {
    hn::StoreU(hn::Add(start, hn::PromoteTo(tag, sixteen)), tag, out + at);
  };
  const std::size_t count = hwy::PopCount(bits);
  const hn::Full128<std::uint8_t> quarter;
  const auto lower = hn::LowerHalf(half, offsets);
  write(hn::LowerHalf(quarter, lower), 0);
  write(hn::UpperHalf(quarter, lower), 16);
  if (count > 32) {
    const auto upper = hn::UpperHalf(half, offsets);
    write(hn::LowerHalf(quarter, upper), 32);
    write(hn::UpperHalf(quarter, upper), 48);
  }
  return out + count;
}
#else
// Not Highway's Compress, whose table GCC 12 copies to the stack at each call.
constexpr auto set_bits_of = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte)
    for (unsigned bits = byte, count = 0; bits != 0; bits &= bits - 1)
      table[byte][count++] = static_cast<std::uint8_t>(std::countr_zero(bits));
  return table;
}();

HWY_INLINE std::uint32_t* write_positions(word bits, std::size_t base, std::uint32_t* out) {
  const structural_tag tag;
  const hn::Rebind<std::uint8_t, structural_tag> narrow;
  auto start = hn::Set(tag, static_cast<std::uint32_t>(base));
  HWY_UNROLL(8)
  for (int shift = 0; shift < 64; shift += 8) {
    const word byte = bits >> shift & 0xFF;
    for (std::size_t i = 0; i < 8; i += hn::Lanes(tag))
      hn::StoreU(hn::Add(start, hn::PromoteTo(tag, hn::LoadU(narrow, &set_bits_of[byte][i]))), tag,
                 out + i);
    out += hwy::PopCount(byte);
    start = hn::Add(start, hn::Set(tag, 8));
  }
  return out;
}
#endif

template <bool Quoting>
row_structurals index_rows_with(std::string_view text, char delimiter, std::uint32_t* structurals) {
  std::uint32_t* out = structurals;
  std::size_t rows = 0;
  quote_tracker quotes(quote_state::may_open);
  word escapes = 0;
  word doubled = 0;
  word all_returns = 0;
  word last_closing = 0;  // Of the block before, as is the next.
  word last_returns = 0;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const char* block = text.data() + at;
    const word line_feeds = find_byte(block, '\n');
    const word all_separators = line_feeds | find_byte(block, delimiter);
    word separators = all_separators & within(text.size() - at);
    const word return_marks = find_byte(block, '\r');
    all_returns |= return_marks;
    if constexpr (Quoting) {
      const word quote_marks = find_byte(block, '"');
      const auto [inside, closing] = advance_quotes(quotes, quote_marks, all_separators);
      separators &= ~inside;
      // All that may follow a closing quote in a simple field is a separator or a CRLF.
      const word after_closing = (closing << 1 | last_closing >> 63) & ~all_separators;
      last_closing = closing;
      // After the first CR or doubled quote it is always taken, so it is easy to predict.
      if ((after_closing | doubled | all_returns) != 0) {
        const word returns = after_closing & return_marks;
        doubled |= after_closing & quote_marks;
        escapes |= after_closing & ~(returns | quote_marks);
        escapes |= (returns << 1 | last_returns >> 63) & ~line_feeds;
        last_returns = returns;
      }
    }
    rows += hwy::PopCount(separators & line_feeds);
    out = write_positions(separators, at, out);
  }
  return {static_cast<std::size_t>(out - structurals), rows, (escapes | doubled) != 0,
          all_returns != 0, escapes != 0};
}

/// Reads lines that are split at blanks, a block at a time.
class blank_finder {
 public:
  struct block {
    word line_feeds;
    word tabs;     ///< Outside quotes.
    word excess;   ///< Blanks that part no fields, or are not the last of their run.
    word unusual;  ///< Backslashes, and line feeds within quotes.
  };

  explicit blank_finder(bool quoting) : quoting_(quoting) {}

  HWY_INLINE block advance(const char* text, std::size_t remaining) {
    const word line_feeds = find_byte(text, '\n') & within(remaining);
    const word tabs = find_byte(text, '\t');
    const word all_blanks = tabs | find_byte(text, ' ');
    const word inside =
        advance_quotes(quotes_, quoting_ ? find_byte(text, '"') : 0, all_blanks | line_feeds)
            .inside;
    const word blanks = all_blanks & ~inside;
    const word ends_next = word{remaining > 64 && holds(" \t\r\n", text[64])} << 63;
    const word before_no_field = (all_blanks | line_feeds | find_byte(text, '\r')) >> 1 | ends_next;
    // Adding a bit at the start of a line carries through the blanks there, and clears them.
    const word leading = blanks & ~(blanks + ((line_feeds << 1 | starts_line_) & blanks));
    starts_line_ = (line_feeds | leading) >> 63;
    return {line_feeds, tabs & blanks, leading | (blanks & before_no_field),
            find_byte(text, '\\') | (line_feeds & inside)};
  }

 private:
  bool quoting_;
  quote_tracker quotes_{quote_state::may_open};
  word starts_line_ = 1;
};

HWY_INLINE word below_first(word bits) { return (bits - 1) & ~bits; }

HWY_INLINE bool has_zero(hn::Vec<byte_tag> bytes) {
  return !hn::AllFalse(byte_tag(), hn::Eq(bytes, hn::Zero(byte_tag())));
}

/// What up to 255 whole vectors hold. Each lane keeps a sum and minima, in which 0 means found.
/// Without `TellsReturnsApart`, any CR counts as odd. Any `header.pair` counts as the header.
template <bool TellsReturnsApart>
HWY_INLINE text_counts count_block(const char* at, const char* end, const header_probe& header) {
  const byte_tag tag;
  const auto first = splat(header.pair[0]);
  const auto second = splat(header.pair[1]);
  auto lines = hn::Zero(tag);
  auto quotes = splat(1);
  auto returns = splat(1);
  auto pairs = splat(header.text.size() == 1 ? 0 : 1);
  HWY_UNROLL(4)
  for (; at < end; at += hn::Lanes(tag)) {
    const auto bytes = load(at);
    const auto next = load(at + 1);
    lines = hn::Sub(lines, hn::VecFromMask(tag, hn::Eq(bytes, splat('\n'))));
    quotes = hn::Min(quotes, hn::Xor(bytes, splat('"')));
    pairs = hn::Min(pairs, hn::Or(hn::Xor(bytes, first), hn::Xor(next, second)));
    auto unlike_return = hn::Xor(bytes, splat('\r'));
    if constexpr (TellsReturnsApart)
      unlike_return = hn::Or(unlike_return, hn::VecFromMask(tag, hn::Eq(next, splat('\n'))));
    returns = hn::Min(returns, unlike_return);
  }
  const hn::Repartition<std::uint64_t, byte_tag> wide;
  return {hn::GetLane(hn::SumOfLanes(wide, hn::SumsOf8(lines))), has_zero(quotes),
          has_zero(returns), has_zero(pairs)};
}

}  // namespace

text_counts count_text(std::string_view text, const header_probe& header) {
  constexpr std::size_t vectors_per_block = 128;
  const std::size_t lanes = hn::Lanes(byte_tag());
  text_counts counts;
  bool has_returns = false;
  std::size_t at = 0;
  for (std::size_t end = 0; at + lanes <= text.size(); at = end) {
    end = at + std::min(vectors_per_block, (text.size() - at) / lanes) * lanes;
    text_counts block;
    if (!has_returns) block = count_block<false>(text.data() + at, text.data() + end, header);
    has_returns = has_returns || block.has_odd_returns;
    if (has_returns) block = count_block<true>(text.data() + at, text.data() + end, header);
    block.has_header = block.has_header && !counts.has_header && header.is_at(text, at, end);
    counts += block;
  }
  counts.has_header = counts.has_header || header.is_at(text, at, text.size());
  for (const char* byte = text.data() + at; byte != text.data() + text.size(); ++byte)
    counts += {*byte == '\n' ? 1U : 0U, *byte == '"', *byte == '\r' && byte[1] != '\n'};

  if (counts.has_odd_returns)
    for (at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1))
      counts.line_ends += is_bare_return(text.data() + at) ? 1 : 0;
  return counts;
}

std::size_t find_any_case(std::string_view text, std::string_view part, std::size_t from) {
  constexpr char lower_case = 0x20;
  const std::size_t lanes = hn::Lanes(byte_tag());
  const std::size_t gap = part.size() - 1;
  const auto are_like = [&](std::size_t at, char byte) HWY_ATTR {
    return hn::Eq(hn::Or(load(text.data() + at), splat(lower_case)),
                  splat(static_cast<char>(byte | lower_case)));
  };
  const auto is_at = [&](std::size_t at) {
    return equal_but_for_case(text.substr(at, part.size()), part);
  };
  for (; from + lanes + gap <= text.size(); from += lanes)
    for (word found = to_bits(hn::And(are_like(from, part[0]), are_like(from + gap, part[gap])));
         found != 0; found &= found - 1)
      if (is_at(from + std::countr_zero(found))) return from + std::countr_zero(found);
  for (; from + gap < text.size(); ++from)
    if ((text[from] | lower_case) == (part[0] | lower_case) && is_at(from)) return from;
  return std::string_view::npos;
}

bool has_quoted_line_feed(std::string_view text, char delimiter) {
  quote_tracker quotes(quote_state::may_open);
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const char* block = text.data() + at;
    const word line_feeds = find_byte(block, '\n');
    const word inside =
        quotes.advance(find_byte(block, '"'), line_feeds | find_byte(block, delimiter)).inside;
    if ((inside & line_feeds & within(text.size() - at)) != 0) return true;
  }
  return false;
}

std::size_t size_of_tidy_lines(std::string_view lines, bool quoting) {
  blank_finder finder(quoting);
  std::size_t size = 0;
  for (std::size_t at = 0; at < lines.size(); at += 64) {
    const auto [line_feeds, tabs, excess, unusual] =
        finder.advance(lines.data() + at, lines.size() - at);
    const word untidy = tabs | excess | unusual;
    if (const word ends = line_feeds & below_first(untidy)) size = at + std::bit_width(ends);
    if (untidy != 0) break;
  }
  return size;
}

squeezed_lines squeeze_blanks(std::string_view lines, bool quoting, char* out) {
  blank_finder finder(quoting);
  squeezed_lines done;
  std::size_t size = 0;
  for (std::size_t at = 0; at < lines.size(); at += 64) {
    const char* const block = lines.data() + at;
    const auto [line_feeds, tabs, excess, unusual] = finder.advance(block, lines.size() - at);
    const auto kept_below = [&, kept = ~excess](word bit) {
      return size + hwy::PopCount(kept & (bit - 1));
    };
    if (excess == 0) {
      std::memcpy(out + size, block, 64);
    } else {
      std::uint32_t kept[64 + structural_slack];
      write_positions(~excess, 0, kept);
      for (std::size_t i = 0, count = hwy::PopCount(~excess); i < count; ++i)
        out[size + i] = block[kept[i]];
    }
    for (word left = tabs & ~excess; left != 0; left &= left - 1)
      out[kept_below(left & (0 - left))] = ' ';
    if (const word ends = line_feeds & below_first(unusual))
      done = {at + std::bit_width(ends), kept_below(std::bit_floor(ends)) + 1};
    if (unusual != 0) break;
    size += hwy::PopCount(~excess);
  }
  return done;
}

row_structurals index_rows(std::string_view text, dialect rules, std::uint32_t* structurals) {
  return rules.quoting ? index_rows_with<true>(text, rules.delimiter, structurals)
                       : index_rows_with<false>(text, rules.delimiter, structurals);
}

std::size_t index_words(std::string_view text, std::uint32_t* structurals) {
  std::uint32_t* out = structurals;
  word last_space = 1;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const word space = find_white_space(text.data() + at);
    out = write_positions((space ^ (space << 1 | last_space)) & within(text.size() - at), at, out);
    last_space = space >> 63;
  }
  return static_cast<std::size_t>(out - structurals);
}

}  // namespace twinfold::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::detail {

HWY_EXPORT(count_text);
HWY_EXPORT(find_any_case);
HWY_EXPORT(has_quoted_line_feed);
HWY_EXPORT(size_of_tidy_lines);
HWY_EXPORT(squeeze_blanks);
HWY_EXPORT(index_rows);
HWY_EXPORT(index_words);

text_counts count_text(std::string_view text, const header_probe& header) {
  return HWY_DYNAMIC_DISPATCH(count_text)(text, header);
}

std::size_t find_any_case(std::string_view text, std::string_view part, std::size_t from) {
  return HWY_DYNAMIC_DISPATCH(find_any_case)(text, part, from);
}

bool has_quoted_line_feed(std::string_view text, char delimiter) {
  return HWY_DYNAMIC_DISPATCH(has_quoted_line_feed)(text, delimiter);
}

std::size_t size_of_tidy_lines(std::string_view lines, bool quoting) {
  return HWY_DYNAMIC_DISPATCH(size_of_tidy_lines)(lines, quoting);
}

squeezed_lines squeeze_blanks(std::string_view lines, bool quoting, char* out) {
  return HWY_DYNAMIC_DISPATCH(squeeze_blanks)(lines, quoting, out);
}

row_structurals index_rows(std::string_view text, dialect rules, std::uint32_t* structurals) {
  return HWY_DYNAMIC_DISPATCH(index_rows)(text, rules, structurals);
}

std::size_t index_words(std::string_view text, std::uint32_t* structurals) {
  return HWY_DYNAMIC_DISPATCH(index_words)(text, structurals);
}

}  // namespace twinfold::detail
#endif
