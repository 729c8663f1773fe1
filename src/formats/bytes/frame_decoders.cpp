#include "formats/bytes/frame_decoders.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {
namespace {

class gzip_decoder final : public frame_decoder {
 public:
  gzip_decoder() {
    isal_inflate_init(&state_);
    start_frame();
  }

  std::size_t bytes() const override { return sizeof *this; }

  step decode(std::string_view compressed, std::span<char> into) override {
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

 private:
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
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool has_read_header_ = false;
  bool is_between_frames_ = true;
};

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

template <class Decoder>
std::unique_ptr<frame_decoder> make() {
  return std::make_unique<Decoder>();
}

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

constexpr archive_format gzip_format{"gzip", make<gzip_decoder>, gzip_frame_size};
constexpr archive_format zstd_format{"zstd", make<zstd_decoder>, zstd_frame_size};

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
