#include "formats/bytes/compress.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

#include "formats/bytes/frame_decoders.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t bgzf_text_size = 0xFF00;  // It fits a frame even where it does not shrink.
constexpr std::size_t piece_size = 16 * bgzf_text_size;

void to_bgzf(std::string_view text, std::string& out) {
  constexpr int level = 4;
  constexpr std::size_t largest_frame = 64 << 10;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!deflater) throw std::bad_alloc();
  out.clear();
  const auto append = [&](auto number) {
    out.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  std::string body(largest_frame, '\0');
  for (std::size_t at = 0; at < text.size(); at += bgzf_text_size) {
    const std::string_view part = text.substr(at, bgzf_text_size);
    const std::size_t size = libdeflate_deflate_compress(deflater.get(), part.data(), part.size(),
                                                         body.data(), body.size());
    out += bgzf_end_marker.substr(0, bgzf_header_size);
    append(static_cast<std::uint16_t>(bgzf_header_size + 2 + size + 8 - 1));
    out.append(body, 0, size);
    append(libdeflate_crc32(0, part.data(), part.size()));
    append(static_cast<std::uint32_t>(part.size()));
  }
}

void to_zstd(std::string_view text, std::string& out) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  out.resize(ZSTD_compressBound(text.size()));
  const std::size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // With that room, nothing else can fail.
  out.resize(size);
}

}  // namespace

void compressor::write(std::string_view text) {
  for (const std::size_t most = threads_->size() * piece_size; !text.empty();) {
    if (held_.size() == most) compress_held();
    const std::string_view part = text.substr(0, most - held_.size());
    held_ += part;
    text.remove_prefix(part.size());
  }
}

void compressor::compress_held() {
  compressed_.resize(std::max(divide_up(held_.size(), piece_size), std::size_t{1}));
  threads_->for_each(compressed_.size(), [&](std::size_t piece) {
    (chosen_ == compression::gzip ? to_bgzf : to_zstd)(
        std::string_view(held_).substr(piece * piece_size, piece_size), compressed_[piece]);
  });
  for (const std::string& piece : compressed_) output_(piece);
  held_.clear();
}

void compressor::finish() {
  compress_held();
  if (chosen_ == compression::gzip) output_(bgzf_end_marker);
}

}  // namespace twinfold::detail
