// Inflates one deflate stream on several cores. Each takes a *piece*, from one block's start to
// another's. A piece may copy from the 32 KiB before it, its *window*, which is not yet known. So
// it is inflated twice, after two made-up windows that differ in every byte. Where the results
// agree the byte is right, and elsewhere the two tell its place in the true window.
#pragma once
#include <isa-l/igzip_lib.h>

#include <deque>
#include <span>
#include <string>
#include <string_view>

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

inline constexpr std::size_t deflate_window = 32 << 10;

/// Makes `state` go on with the block at `bit` of `deflated`, after `window`. Returns how many
/// bytes it has taken.
std::size_t start_at_block(inflate_state& state, std::string_view deflated, std::size_t bit,
                           std::string_view window);
/// Whether a block has ended at `bit`, where `state` was given all bytes up to that bit.
bool has_ended_block_at(const inflate_state& state, std::size_t bit);

class inflate_ahead {
 public:
  struct shape {
    std::size_t pieces;
    std::size_t piece_input;
    std::size_t piece_room;  ///< A piece that gives more is dropped.
  };

  std::size_t bytes() const;

  /// Starts with the block at `bit`, and returns where the block after its output starts. It ends
  /// before a piece that has damage, the stream's end or a false start. `window` is moved along.
  std::size_t inflate(std::string_view deflated, std::size_t bit, std::string& window, shape cut);

  bool has_output() const { return next_piece_ != good_pieces_; }
  std::size_t take_output(std::span<char> into);

 private:
  struct piece {
    bool inflate_twice(std::string_view deflated, std::size_t end, std::size_t room);
    /// Writes its true bytes from `begin` on.
    void resolve(std::size_t begin, char* out) const;

    inflate_state state{};
    std::size_t start = 0;
    bool is_good = false;
    std::size_t room_taken = 0;
    byte_buffer first, second;
    std::string resolved;  ///< By the difference of the two bytes, and then by the first.
  };

  std::deque<piece> pieces_;
  std::size_t good_pieces_ = 0;
  std::size_t next_piece_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace twinfold::detail
