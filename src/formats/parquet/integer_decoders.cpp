#include "formats/parquet/integer_decoders.hpp"

#include <algorithm>
#include <cstring>

#include "formats/parquet/bit_packing.hpp"
#include "formats/parquet/thrift.hpp"

namespace twinfold::parquet {

using detail::divide_up;

hybrid_decoder::hybrid_decoder(std::string_view bytes, unsigned width)
    : rest_(bytes), width_(width) {
  expect(width <= 32, "a page's codes have over 32 bits");
}

void hybrid_decoder::start_run() {
  while (left_ == 0) {
    const std::uint64_t header = take_varint(rest_);
    expect(header >> 32 == 0, "a run of values is too long");
    left_ = header / 2;
    repeated_ = 0;
    packed_ = nullptr;
    if (header % 2 == 0) {
      const std::string_view value = take_bytes(rest_, divide_up(width_, 8));
      std::memcpy(&repeated_, value.data(), value.size());
    } else if (width_ == 0) {
      left_ *= 8;
    } else {
      // Some writers leave out the padding of the last group.
      const std::string_view run = take_bytes(rest_, std::min(left_ * width_, rest_.size()));
      left_ = 8 * run.size() / width_;
      packed_ = run.data();
      index_ = 0;
    }
  }
}

void hybrid_decoder::read(std::uint32_t* out, std::size_t count) {
  while (count != 0) {
    start_run();
    std::size_t taken = std::min(count, left_);
    if (packed_ == nullptr) {
      std::fill_n(out, taken, repeated_);
    } else if (index_ % 8 == 0) {
      unpack_groups(packed_ + index_ / 8 * width_, width_, divide_up(taken, 8), out);
    } else {
      taken = std::min(taken, 8 - index_ % 8);
      for (std::size_t i = 0; i < taken; ++i)
        out[i] = static_cast<std::uint32_t>(packed_value(packed_, width_, index_ + i));
    }
    index_ += taken;
    left_ -= taken;
    count -= taken;
    out += taken;
  }
}

void hybrid_decoder::skip(std::size_t count) {
  while (count != 0) {
    start_run();
    const std::size_t taken = std::min(count, left_);
    index_ += taken;
    left_ -= taken;
    count -= taken;
  }
}

bool hybrid_decoder::skip_run_of(std::uint32_t value, std::size_t count) {
  start_run();
  if (packed_ != nullptr || repeated_ != value || left_ < count) return false;
  left_ -= count;
  return true;
}

delta_decoder::delta_decoder(std::string_view bytes) : rest_(bytes) {
  constexpr std::uint64_t largest_block = 1 << 20;
  const std::uint64_t block = take_varint(rest_);
  miniblocks_per_block_ = take_varint(rest_);
  expect(block <= largest_block && miniblocks_per_block_ - 1 < block &&
             block % (8 * miniblocks_per_block_) == 0,
         "a page's blocks of deltas have an impossible size");
  values_per_miniblock_ = block / miniblocks_per_block_;
  left_ = take_varint(rest_);
  const auto first = static_cast<std::uint64_t>(take_zigzag(rest_));
  if (left_ == 0) return;
  --left_;
  values_.push_back(first);
}

delta_decoder::miniblock delta_decoder::take_miniblock() {
  expect(left_ != 0, "a page has fewer values than it says");
  if (widths_.empty()) {
    least_delta_ = static_cast<std::uint64_t>(take_zigzag(rest_));
    widths_ = take_bytes(rest_, miniblocks_per_block_);
  }
  const unsigned width = static_cast<unsigned char>(take_bytes(widths_, 1)[0]);
  const std::size_t count = std::min(left_, values_per_miniblock_);
  expect(width <= 64 && count * width <= 8 * rest_.size(), "a page's deltas do not fit it");
  left_ -= count;
  return {take_bytes(rest_, std::min(values_per_miniblock_ / 8 * width, rest_.size())).data(),
          width, count};
}

void delta_decoder::decode_miniblock() {
  const auto [packed, width, count] = take_miniblock();
  std::uint64_t sum = values_.back();
  values_.resize(count);
  taken_ = 0;
  std::uint64_t* const values = values_.data();
  const std::uint64_t least = least_delta_;
  if (width > 32) {
    for (std::size_t i = 0; i < count; ++i)
      values[i] = sum += least + packed_value(packed, width, i);
    return;
  }
  deltas_.resize(count + 8);
  unpack_groups(packed, width, divide_up(count, 8), deltas_.data());
  for (std::size_t i = 0; i < count; ++i) values[i] = sum += least + deltas_[i];
}

std::string_view delta_decoder::after() const {
  delta_decoder ahead = *this;
  while (ahead.left_ != 0) ahead.take_miniblock();
  return ahead.rest_;
}

}  // namespace twinfold::parquet
