#pragma once
#include <memory>
#include <span>
#include <string_view>

#include "formats/parquet/metadata.hpp"

struct libdeflate_decompressor;
struct ZSTD_DCtx_s;

namespace twinfold::parquet {

/// One thread's way to decompress pages. Both calls throw `fault`.
class page_decompressor {
 public:
  /// For before memory is taken: throws unless `stored` could hold `size` bytes.
  static void check_size(codec compression, std::string_view stored, std::size_t size);

  /// Fills `into` exactly.
  void decompress(codec compression, std::string_view stored, std::span<char> into);

 private:
  struct release {
    void operator()(libdeflate_decompressor* gzip) const;
    void operator()(ZSTD_DCtx_s* zstd) const;
  };

  bool from_gzip(std::string_view stored, std::span<char> into);
  bool from_zstd(std::string_view stored, std::span<char> into);

  std::unique_ptr<libdeflate_decompressor, release> gzip_;
  std::unique_ptr<ZSTD_DCtx_s, release> zstd_;
};

}  // namespace twinfold::parquet
