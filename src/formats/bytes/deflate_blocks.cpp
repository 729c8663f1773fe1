// A block's header (RFC 1951, 3.2.7) lists the lengths of its Huffman codes, in a *precode*. Every
// compressor makes those codes complete, which random bits hardly ever are.
#include "formats/bytes/deflate_blocks.hpp"

#include <algorithm>
#include <array>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t longest_header = 640;  // With room to read a word at its end.
constexpr unsigned longest_precode = 7;
constexpr unsigned longest_code = 15;
constexpr unsigned end_of_block = 256;
constexpr std::array<unsigned char, 19> precode_order = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                         11, 4,  12, 3, 13, 2, 14, 1, 15};

struct bit_reader {
  const char* bytes;
  std::size_t at;

  /// The next 57 bits at the least.
  word peek() const { return copy_object<word>(bytes + at / 8) >> at % 8; }
  unsigned take(unsigned count) {
    const auto bits = static_cast<unsigned>(peek() & ((1U << count) - 1));
    at += count;
    return bits;
  }
};

/// How much of the space of `longest` bits a code takes. Those of a complete code take all.
constexpr unsigned share_of(unsigned length, unsigned longest) {
  return length == 0 ? 0 : 1U << (longest - length);
}

class precode {
 public:
  static bool is_complete(word lengths, unsigned count) {
    static constexpr auto shares_of_four = [] {
      std::array<std::uint16_t, 1 << 12> shares{};
      for (unsigned four = 1; four < shares.size(); ++four)
        shares[four] =
            static_cast<std::uint16_t>(shares[four >> 3] + share_of(four & 7, longest_precode));
      return shares;
    }();
    lengths &= (word{1} << 3 * count) - 1;
    unsigned taken = 0;
#pragma GCC unroll 5
    for (unsigned i = 0; i < 5; ++i) taken += shares_of_four[lengths >> 12 * i & 0xFFF];
    return taken == 1U << longest_precode;
  }

  /// It must be complete.
  precode(bit_reader& in, unsigned count) {
    for (unsigned i = 0; i < count; ++i) lengths_[precode_order[i]] = in.take(3);
    auto next = symbols_.begin();
    for (unsigned length = 1; length <= longest_precode; ++length)
      for (unsigned symbol = 0; symbol < lengths_.size(); ++symbol)
        if (lengths_[symbol] == length)
          next = std::fill_n(next, share_of(length, longest_precode), symbol);
  }

  unsigned take_symbol(bit_reader& in) const {
    unsigned reversed = 0;
    for (unsigned i = 0; i < longest_precode; ++i) reversed = 2 * reversed + (in.peek() >> i & 1);
    in.at += lengths_[symbols_[reversed]];
    return symbols_[reversed];
  }

 private:
  std::array<unsigned, precode_order.size()> lengths_{};
  std::array<unsigned, 1U << longest_precode> symbols_{};
};

bool are_codes_complete(bit_reader& in, const precode& lengths, unsigned literals,
                        unsigned distances) {
  unsigned literal_space = 0;
  unsigned distance_space = 0;
  for (unsigned code = 0, length = 0; code < literals + distances;) {
    const unsigned symbol = lengths.take_symbol(in);
    unsigned repeats = 1;
    if (symbol == 16) repeats = 3 + in.take(2);
    if (symbol == 17) repeats = 3 + in.take(3);
    if (symbol == 18) repeats = 11 + in.take(7);
    if (symbol != 16) length = symbol < 16 ? symbol : 0;
    if (code + repeats > literals + distances) return false;
    for (; repeats != 0; --repeats, ++code) {
      if (code == end_of_block && length == 0) return false;
      (code < literals ? literal_space : distance_space) += share_of(length, longest_code);
    }
    if (literal_space > 1U << longest_code) return false;
  }
  // A block may have one distance, or none.
  return literal_space == 1U << longest_code && distance_space % (1U << (longest_code - 1)) == 0 &&
         distance_space <= 1U << longest_code;
}

bool starts_block(bit_reader in) {
  in.at += 3;
  const unsigned literals = 257 + in.take(5);
  const unsigned distances = 1 + in.take(5);
  const unsigned precodes = 4 + in.take(4);
  if (literals > 286 || distances > 30 || !precode::is_complete(in.peek(), precodes)) return false;
  const precode lengths(in, precodes);
  return are_codes_complete(in, lengths, literals, distances);
}

}  // namespace

std::optional<std::size_t> find_deflate_block(std::string_view deflated, std::size_t begin,
                                              std::size_t end) {
  constexpr std::size_t step = 6;
  end = std::min(end, deflated.size() - std::min(deflated.size(), longest_header + step));
  for (std::size_t byte = begin; byte < end; byte += step) {
    // Such a header starts with the bits 0, 0 and 1.
    const auto bits = copy_object<word>(deflated.data() + byte);
    for (word left = ~bits & ~bits >> 1 & bits >> 2 & ((word{1} << 8 * step) - 1); left != 0;
         left &= left - 1)
      if (const std::size_t bit = 8 * byte + lowest_set_bit(left);
          starts_block({deflated.data(), bit}))
        return bit;
  }
  return std::nullopt;
}

}  // namespace twinfold::detail
