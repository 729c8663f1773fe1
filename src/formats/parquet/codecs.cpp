#include "formats/parquet/codecs.hpp"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "formats/parquet/fault.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::parquet {
namespace {

/// The most bytes that one stored byte can stand for.
std::size_t greatest_ratio(codec compression) {
  switch (compression) {
    case codec::none: return 1;
    case codec::snappy: return 22;
    case codec::hadoop_lz4:
    case codec::lz4: return 255;
    case codec::gzip: return 1032;
    case codec::zstd: return 32 << 10;
    case codec::brotli: return 1 << 22;
    default:
      throw fault{compression == codec::lzo ? "it is compressed with LZO, which is not read"
                                            : "it is compressed in a way that is not known",
                  "Write the file with Snappy, zstd, gzip, LZ4 or Brotli."};
  }
}

bool from_snappy(std::string_view stored, std::span<char> into) {
  std::size_t size = 0;
  return snappy::GetUncompressedLength(stored.data(), stored.size(), &size) &&
         size == into.size() && snappy::RawUncompress(stored.data(), stored.size(), into.data());
}

bool from_lz4(std::string_view stored, std::span<char> into) {
  const auto size = static_cast<int>(into.size());
  return LZ4_decompress_safe(stored.data(), into.data(), static_cast<int>(stored.size()), size) ==
         size;
}

/// Each block comes after its two sizes, which are big-endian.
bool from_hadoop_lz4(std::string_view stored, std::span<char> into) {
  while (stored.size() >= sizeof(detail::word)) {
    const detail::word sizes = detail::swap_bytes(detail::load_word(stored.data()));
    const std::size_t size = sizes >> 32;
    const std::size_t stored_size = static_cast<std::uint32_t>(sizes);
    stored.remove_prefix(sizeof sizes);
    if (size > into.size() || stored_size > stored.size() ||
        !from_lz4(stored.substr(0, stored_size), into.first(size)))
      return false;
    stored.remove_prefix(stored_size);
    into = into.subspan(size);
  }
  return stored.empty() && into.empty();
}

bool from_brotli(std::string_view stored, std::span<char> into) {
  std::size_t size = into.size();
  return BrotliDecoderDecompress(
             stored.size(), reinterpret_cast<const std::uint8_t*>(stored.data()), &size,
             reinterpret_cast<std::uint8_t*>(into.data())) == BROTLI_DECODER_RESULT_SUCCESS &&
         size == into.size();
}

}  // namespace

void page_decompressor::release::operator()(libdeflate_decompressor* gzip) const {
  libdeflate_free_decompressor(gzip);
}
void page_decompressor::release::operator()(ZSTD_DCtx* zstd) const { ZSTD_freeDCtx(zstd); }

void page_decompressor::check_size(codec compression, std::string_view stored, std::size_t size) {
  expect(size <= greatest_ratio(compression) * stored.size(),
         "a page claims to be larger than its bytes could be");
}

bool page_decompressor::from_gzip(std::string_view stored, std::span<char> into) {
  if (!gzip_) gzip_.reset(libdeflate_alloc_decompressor());
  if (!gzip_) throw std::bad_alloc();
  while (!into.empty()) {  // A page may have several members.
    std::size_t taken = 0;
    std::size_t made = 0;
    if (libdeflate_gzip_decompress_ex(gzip_.get(), stored.data(), stored.size(), into.data(),
                                      into.size(), &taken, &made) != LIBDEFLATE_SUCCESS)
      return false;
    stored.remove_prefix(taken);
    into = into.subspan(made);
  }
  return true;
}

bool page_decompressor::from_zstd(std::string_view stored, std::span<char> into) {
  if (!zstd_) zstd_.reset(ZSTD_createDCtx());
  if (!zstd_) throw std::bad_alloc();
  return ZSTD_decompressDCtx(zstd_.get(), into.data(), into.size(), stored.data(), stored.size()) ==
         into.size();
}

void page_decompressor::decompress(codec compression, std::string_view stored,
                                   std::span<char> into) {
  const auto succeeds = [&] {
    switch (compression) {
      case codec::snappy: return from_snappy(stored, into);
      case codec::gzip: return from_gzip(stored, into);
      case codec::brotli: return from_brotli(stored, into);
      // Writers disagreed on whether this codec's number meant Hadoop's framing.
      case codec::hadoop_lz4: return from_hadoop_lz4(stored, into) || from_lz4(stored, into);
      case codec::zstd: return from_zstd(stored, into);
      case codec::lz4: return from_lz4(stored, into);
      default: return stored.copy(into.data(), into.size()) == into.size();
    }
  };
  expect(into.empty() || succeeds(), "a page cannot be decompressed");
}

}  // namespace twinfold::parquet
