// Parquet's two packings of integers. Their bytes must be padded, and all calls throw `fault`.
#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

namespace twinfold::parquet {

/// The RLE and bit-packing hybrid, which levels and dictionary codes are in.
class hybrid_decoder {
 public:
  hybrid_decoder() = default;
  hybrid_decoder(std::string_view bytes, unsigned width);

  /// It may overwrite 7 places more.
  void read(std::uint32_t* out, std::size_t count);
  void skip(std::size_t count);
  /// Skips `count` values only where one run has `value` for them all.
  bool skip_run_of(std::uint32_t value, std::size_t count);

 private:
  void start_run();

  std::string_view rest_;
  unsigned width_ = 0;
  std::size_t left_ = 0;  // In the run.
  std::uint32_t repeated_ = 0;
  const char* packed_ = nullptr;  // Null for a run of one value.
  std::size_t index_ = 0;
};

/// DELTA_BINARY_PACKED. Its sums wrap around, as those of its writers do.
class delta_decoder {
 public:
  explicit delta_decoder(std::string_view bytes);

  std::uint64_t next() {
    if (taken_ == values_.size()) [[unlikely]]
      decode_miniblock();
    return values_[taken_++];
  }

  /// The bytes that follow all its values.
  std::string_view after() const;

 private:
  struct miniblock {
    const char* packed;
    unsigned width;
    std::size_t count;
  };

  miniblock take_miniblock();
  void decode_miniblock();

  std::string_view rest_;
  std::uint64_t miniblocks_per_block_;
  std::uint64_t values_per_miniblock_;
  std::uint64_t left_;  // Of the values that no miniblock so far has had.
  std::uint64_t least_delta_ = 0;
  std::string_view widths_;  // Of the block's miniblocks to come.
  std::vector<std::uint64_t> values_;
  std::vector<std::uint32_t> deltas_;
  std::size_t taken_ = 0;
};

}  // namespace twinfold::parquet
