// One decoder goes through a member in order, and so finds all damage. In a long member, and with
// threads to spare, it stops at the start of a block and leaps over what they inflate from there.
#include "formats/bytes/gzip_decoder.hpp"

#include <isa-l/crc.h>

#include <algorithm>
#include <tuple>

#include "formats/bytes/byte_source.hpp"
#include "formats/bytes/deflate_blocks.hpp"
#include "formats/bytes/inflate_ahead.hpp"

namespace twinfold::detail {
namespace {

// Pieces take three times the work, so fewer would gain little.
constexpr int fewest_pieces = 6;
constexpr std::size_t least_piece_room = 256 << 10;
constexpr std::size_t most_piece_room = 4 << 20;
constexpr std::size_t least_piece_input = 16 << 10;
constexpr std::size_t longest_search = 256 << 10;
// The output before a member's first leap. After each one that fails, it doubles.
constexpr std::uint64_t first_pause = 512 << 10;

class gzip_decoder final : public frame_decoder {
 public:
  gzip_decoder() {
    isal_inflate_init(&state_);
    start_frame();
  }

  std::size_t bytes() const override { return sizeof *this + ahead_.bytes(); }

  void lend(stream_means& means) override {
    piece_room_ = std::min(means.budget.limit() / 32 / means.threads, most_piece_room);
    if (piece_room_ >= least_piece_room && means.threads >= fewest_pieces) means_ = &means;
  }

  std::size_t wanted_input() const override {
    return wants_to_leap() ? (means_->threads + 1) * piece_input() + longest_search : 0;
  }

  step decode(std::string_view compressed, std::span<char> into) override {
    if (ahead_.has_output()) return {0, take_from_leap(into), false, nullptr};
    std::optional<std::size_t> block;
    if (wants_to_leap()) {
      block = find_deflate_block(compressed, 1, longest_search);
      if (!block) pause();
    }
    step done =
        decode_in_order(block ? compressed.substr(0, divide_up(*block, 8)) : compressed, into);
    if (means_ == nullptr || done.ends_frame || done.damage != nullptr) return done;
    keep_window({into.data(), done.produced});
    if (block && done.consumed == divide_up(*block, 8) && has_ended_block_at(state_, *block))
      done.consumed = leap(compressed, *block);
    recent_input_ += done.consumed;
    recent_output_ += done.produced;
    for (; recent_output_ > 32 * piece_room_; recent_output_ /= 2) recent_input_ /= 2;
    output_until_leap_ -= std::min(output_until_leap_, done.produced);
    return done;
  }

 private:
  bool wants_to_leap() const {
    return means_ != nullptr && output_until_leap_ == 0 && !ahead_.has_output() &&
           means_->spare_threads + 1 >= fewest_pieces && piece_input() >= least_piece_input;
  }

  /// Enough to fill half of a piece's room.
  std::size_t piece_input() const {
    return piece_room_ / 2 * std::min(recent_input_, recent_output_) / recent_output_;
  }

  void pause() { output_until_leap_ = pause_ *= 2; }

  void keep_window(std::string_view output) {
    window_ += output.substr(output.size() - std::min(output.size(), deflate_window));
    window_.erase(0, window_.size() - std::min(window_.size(), deflate_window));
  }

  /// Returns the bytes that it has taken, with those before the block.
  std::size_t leap(std::string_view compressed, std::size_t block) {
    const int borrowed = std::max(means_->spare_threads.load(), 0);
    means_->spare_threads -= borrowed;
    const std::size_t pieces = std::min<std::size_t>(borrowed + 1, means_->threads);
    const std::size_t end =
        ahead_.inflate(compressed, block, window_, {pieces, piece_input(), piece_room_});
    means_->spare_threads += borrowed;
    if (end - block < 8 * piece_input() * pieces / 2)
      pause();
    else
      pause_ = first_pause;

    const std::pair checksum_and_size(state_.crc, state_.total_out);
    const std::size_t taken = start_at_block(state_, compressed, end, window_);
    std::tie(state_.crc, state_.total_out) = checksum_and_size;
    return taken;
  }

  std::size_t take_from_leap(std::span<char> into) {
    const std::size_t size = ahead_.take_output(into);
    state_.crc = crc32_gzip_refl(state_.crc, reinterpret_cast<unsigned char*>(into.data()), size);
    state_.total_out += static_cast<std::uint32_t>(size);
    recent_output_ += size;
    return size;
  }

  step decode_in_order(std::string_view compressed, std::span<char> into) {
    // Tapes and some file systems pad an archive with zeros, which gzip itself allows.
    if (is_between_frames_ && compressed.starts_with('\0'))
      return {std::min(compressed.find_first_not_of('\0'), compressed.size()), 0, true, nullptr};
    if (is_between_frames_ && !compressed.empty() && !compressed.starts_with('\x1F'))
      return {0, 0, false, "other data follows it"};
    is_between_frames_ = false;

    constexpr std::size_t most = 1 << 30;
    const auto offered = static_cast<std::uint32_t>(std::min(compressed.size(), most));
    const auto room = static_cast<std::uint32_t>(std::min(into.size(), most));
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(compressed.data()));
    state_.avail_in = offered;
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = room;
    // Read by itself, since only then may a header come in pieces.
    int status = has_read_header_ ? ISAL_DECOMP_OK : isal_read_gzip_header(&state_, &header_);
    has_read_header_ = status == ISAL_DECOMP_OK;
    if (has_read_header_) status = isal_inflate(&state_);
    const step done{offered - state_.avail_in, room - state_.avail_out,
                    status >= 0 && state_.block_state == ISAL_BLOCK_FINISH, damage_of(status)};
    if (done.ends_frame) {
      isal_inflate_reset(&state_);
      start_frame();
    }
    return done;
  }

  static const char* damage_of(int status) {
    if (status >= 0) return nullptr;
    if (status == ISAL_INCORRECT_CHECKSUM) return "its checksum is wrong";
    return status == ISAL_INVALID_WRAPPER || status == ISAL_UNSUPPORTED_METHOD
               ? "a header is wrong"
               : "its data is not deflate";
  }

  void start_frame() {
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    has_read_header_ = false;
    is_between_frames_ = true;
    output_until_leap_ = pause_;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool has_read_header_ = false;
  bool is_between_frames_ = true;

  stream_means* means_ = nullptr;  // Null where it never leaps.
  std::size_t piece_room_ = 0;
  inflate_ahead ahead_;
  std::string window_;
  std::uint64_t recent_input_ = 0;
  std::uint64_t recent_output_ = 1;
  std::uint64_t pause_ = first_pause;
  std::uint64_t output_until_leap_ = first_pause;
};

}  // namespace

std::unique_ptr<frame_decoder> make_gzip_decoder() { return std::make_unique<gzip_decoder>(); }

}  // namespace twinfold::detail
