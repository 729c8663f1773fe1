#include "formats/bytes/frame_decoders.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>

#include "formats/bytes/gzip_decoder.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {
namespace {

class zstd_decoder final : public frame_decoder {
 public:
  zstd_decoder() {
    if (!context_) throw std::bad_alloc();
    constexpr int longest_window_bits = 31;  // What `zstd --long=31` writes.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, longest_window_bits);
  }

  std::size_t bytes() const override { return ZSTD_sizeof_DCtx(context_.get()); }

  step decode(std::string_view compressed, std::span<char> into) override {
    ZSTD_inBuffer from{compressed.data(), compressed.size(), 0};
    ZSTD_outBuffer to{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    return {from.pos, to.pos, status == 0,
            ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

std::unique_ptr<frame_decoder> make_zstd_decoder() { return std::make_unique<zstd_decoder>(); }

std::size_t gzip_frame_size(std::string_view compressed) {
  if (compressed.size() < bgzf_end_marker.size()) return bgzf_end_marker.size();
  return is_bgzf(compressed)
             ? std::size_t{1} + copy_object<std::uint16_t>(compressed.data() + bgzf_header_size)
             : 0;
}

std::size_t zstd_frame_size(std::string_view compressed) {
  const std::size_t size = ZSTD_findFrameCompressedSize(compressed.data(), compressed.size());
  if (ZSTD_isError(size) == 0) return size;
  return ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong ? compressed.size() + 1 : 0;
}

constexpr archive_format gzip_format{"gzip", make_gzip_decoder, gzip_frame_size};
constexpr archive_format zstd_format{"zstd", make_zstd_decoder, zstd_frame_size};

}  // namespace

const archive_format* format_of_archive(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return &gzip_format;
  const bool is_skippable_frame = start.size() >= 4 && start.substr(1, 3) == "\x2A\x4D\x18";
  return start.starts_with("\x28\xB5\x2F\xFD") || is_skippable_frame ? &zstd_format : nullptr;
}

bool is_bgzf(std::string_view start) {
  // Between these two parts are a time and the like, which may differ.
  constexpr std::size_t flags_end = 4, extra_start = 10;
  return start.size() >= bgzf_header_size &&
         start.starts_with(bgzf_end_marker.substr(0, flags_end)) &&
         start.substr(extra_start)
             .starts_with(bgzf_end_marker.substr(extra_start, bgzf_header_size - extra_start));
}

}  // namespace twinfold::detail
