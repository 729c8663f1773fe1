#include "formats/bytes/inflate_ahead.hpp"

#include <array>
#include <atomic>
#include <functional>
#include <system_error>
#include <thread>
#include <vector>

#include "formats/bytes/deflate_blocks.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t no_block = ~std::size_t{0};

/// The first has the low byte of each place. The second is greater by one more than the high byte.
std::string_view made_up_window(bool is_second) {
  static const auto both = [] {
    std::array<char, 2 * deflate_window> bytes{};
    for (std::size_t place = 0; place < deflate_window; ++place) {
      bytes[place] = static_cast<char>(place);
      bytes[deflate_window + place] = static_cast<char>(place + 1 + place / 256);
    }
    return bytes;
  }();
  return {both.data() + (is_second ? deflate_window : 0), deflate_window};
}

std::uint8_t* as_bytes(const char* text) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text));
}

/// The workers of the run are waiting for these bytes, so their pool cannot be used. `task` must
/// not throw.
void on_new_threads(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::jthread> threads;
  try {
    while (threads.size() + 1 < count) threads.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do.
  }
  work();
}

}  // namespace

std::size_t start_at_block(inflate_state& state, std::string_view deflated, std::size_t bit,
                           std::string_view window) {
  isal_inflate_reset(&state);
  isal_inflate_set_dict(&state, as_bytes(window.data()), static_cast<std::uint32_t>(window.size()));
  state.read_in = as_bytes(deflated.data())[bit / 8] >> bit % 8;
  state.read_in_length = static_cast<std::int32_t>(8 - bit % 8);
  return bit / 8 + 1;
}

bool has_ended_block_at(const inflate_state& state, std::size_t bit) {
  return (state.block_state == ISAL_BLOCK_NEW_HDR || state.block_state == ISAL_BLOCK_HDR) &&
         state.avail_in == 0 && state.tmp_out_processed == state.tmp_out_valid &&
         state.read_in_length + 8 * state.tmp_in_size == static_cast<int>((8 - bit % 8) % 8);
}

bool inflate_ahead::piece::inflate_twice(std::string_view deflated, std::size_t end,
                                         std::size_t room) {
  for (byte_buffer* const out : {&first, &second}) {
    const std::size_t taken =
        start_at_block(state, deflated, start, made_up_window(out == &second));
    state.next_in = as_bytes(deflated.data() + taken);
    state.avail_in = static_cast<std::uint32_t>(divide_up(end, 8) - taken);
    state.next_out = as_bytes(out->data());
    state.avail_out = static_cast<std::uint32_t>(room);
    if (isal_inflate(&state) != ISAL_DECOMP_OK || !has_ended_block_at(state, end)) return false;
    out->keep_to(out->data() + room - state.avail_out);
  }
  return true;
}

void inflate_ahead::piece::resolve(std::size_t begin, char* out) const {
  const std::uint8_t* const ones = as_bytes(first.data());
  const std::uint8_t* const others = as_bytes(second.data());
  const char* const table = resolved.data();
#pragma GCC unroll 4
  for (std::size_t i = begin, end = first.size(); i < end; ++i)
    out[i - begin] = table[static_cast<std::uint8_t>(others[i] - ones[i]) * 256U + ones[i]];
}

std::size_t inflate_ahead::bytes() const {
  std::size_t total = 0;
  for (const piece& each : pieces_) total += sizeof each + 2 * each.room_taken;
  return total;
}

std::size_t inflate_ahead::inflate(std::string_view deflated, std::size_t bit, std::string& window,
                                   shape cut) {
  // The one after the last has only a start.
  while (pieces_.size() <= cut.pieces) isal_inflate_init(&pieces_.emplace_back().state);
  for (std::size_t i = 0; i < cut.pieces; ++i) {
    for (byte_buffer* const out : {&pieces_[i].first, &pieces_[i].second}) {
      out->clear();
      out->room_for(cut.piece_room);
    }
    pieces_[i].room_taken = cut.piece_room;
  }
  pieces_[0].start = bit;
  on_new_threads(cut.pieces, [&](std::size_t i) {
    const std::size_t begin = bit / 8 + (i + 1) * cut.piece_input;
    pieces_[i + 1].start =
        find_deflate_block(deflated, begin, begin + cut.piece_input / 2).value_or(no_block);
  });
  std::size_t found = 0;
  while (found < cut.pieces && pieces_[found + 1].start != no_block) ++found;
  on_new_threads(found, [&](std::size_t i) {
    pieces_[i].is_good = pieces_[i].inflate_twice(deflated, pieces_[i + 1].start, cut.piece_room);
  });

  // Only the windows must be resolved in turn.
  next_piece_ = taken_ = good_pieces_ = 0;
  for (; good_pieces_ < found && pieces_[good_pieces_].is_good; ++good_pieces_) {
    piece& own = pieces_[good_pieces_];
    own.resolved.assign(made_up_window(false).substr(0, 256)).append(window);
    const std::size_t added = std::min(own.first.size(), deflate_window);
    window = window.substr(added) + std::string(added, '\0');
    own.resolve(own.first.size() - added, window.data() + deflate_window - added);
  }
  on_new_threads(good_pieces_,
                 [&](std::size_t i) { pieces_[i].resolve(0, pieces_[i].first.data()); });
  return pieces_[good_pieces_].start;
}

std::size_t inflate_ahead::take_output(std::span<char> into) {
  const std::string_view own = pieces_[next_piece_].first.view();
  const std::size_t count = own.copy(into.data(), into.size(), taken_);
  taken_ += count;
  if (taken_ == own.size()) {
    ++next_piece_;
    taken_ = 0;
  }
  return count;
}

}  // namespace twinfold::detail
