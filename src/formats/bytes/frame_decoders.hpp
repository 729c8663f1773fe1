// The decoders of gzip and zstd behind one interface. A *frame* is what gzip calls a member.
#pragma once
#include <memory>
#include <span>
#include <string_view>

namespace twinfold::detail {

struct stream_means;

class frame_decoder {
 public:
  struct step {
    std::size_t consumed;
    std::size_t produced;
    bool ends_frame;
    const char* damage;  ///< What is wrong, or null.
  };

  virtual ~frame_decoder() = default;
  /// It stops at the end of a frame, and takes the next with the next call.
  virtual step decode(std::string_view compressed, std::span<char> into) = 0;
  /// The memory that it has taken, most of which is a window.
  virtual std::size_t bytes() const = 0;
  /// Offers threads for work within a frame. `means` must last.
  virtual void lend(stream_means& /*means*/) {}
  /// The next step does best with so much.
  virtual std::size_t wanted_input() const { return 0; }
};

struct archive_format {
  const char* tool;
  std::unique_ptr<frame_decoder> (*make_decoder)();
  /// The size of the frame that `compressed` starts with, found without decoding it. That is over
  /// the size of `compressed` where more is needed, and 0 where it cannot be told.
  std::size_t (*frame_size)(std::string_view compressed);
};

/// Null for any other first bytes.
const archive_format* format_of_archive(std::string_view start);

/// BGZF is gzip in small frames that give their sizes, and it ends with this empty one.
inline constexpr std::string_view bgzf_end_marker{
    "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03\0\0\0\0\0\0\0\0\0", 28};
/// Up to the frame's size.
inline constexpr std::size_t bgzf_header_size = 16;
bool is_bgzf(std::string_view start);

}  // namespace twinfold::detail
