#include "formats/bytes/decompress.hpp"

#include <fmt/format.h>
#include <zstd.h>
#include <zstd_errors.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// The loop around a library's decoder.
class decompressor : public byte_filter {
 public:
  decompressor(std::shared_ptr<byte_source> compressed, const char* tool)
      : byte_filter(std::move(compressed)), tool_(tool) {}

  bool has_checksum() const override { return true; }

  std::size_t produce(std::span<char> into) override {
    for (;;) {
      if (damage_ != nullptr) fail(fmt::format("is damaged ({})", damage_));
      const bool has_input = !input().empty() || fetch();
      if (!has_input && is_between_members_) return 0;
      const step done = decode(input(), into);
      consume(done.consumed);
      is_between_members_ = done.ends_member;
      damage_ = done.damage;
      if (done.produced != 0) return done.produced;
      if (!has_input && !done.ends_member && damage_ == nullptr) fail("is cut off");
    }
  }

 protected:
  struct step {
    std::size_t consumed;
    std::size_t produced;
    bool ends_member;
    const char* damage;
  };

  virtual step decode(std::string_view compressed, std::span<char> into) = 0;
  bool is_between_members() const { return is_between_members_; }

 private:
  [[noreturn]] void fail(const std::string& fault) const {
    throw input_error(
        {inner().name()}, fmt::format("the {} archive {}", tool_, fault),
        fmt::format("Copy or download it again. `{} -dc` gives the part before the fault.", tool_));
  }

  const char* tool_;
  bool is_between_members_ = false;
  const char* damage_ = nullptr;
};

class gzip_decompressor final : public decompressor {
 public:
  explicit gzip_decompressor(std::shared_ptr<byte_source> compressed)
      : decompressor(std::move(compressed), "gzip") {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~gzip_decompressor() override { inflateEnd(&stream_); }

 private:
  step decode(std::string_view compressed, std::span<char> into) override {
    // Tapes and some file systems pad an archive with zeros, which gzip itself allows.
    if (is_between_members() && compressed.starts_with('\0'))
      return {std::min(compressed.find_first_not_of('\0'), compressed.size()), 0, true, nullptr};

    const auto room = static_cast<uInt>(std::min(into.size(), std::size_t{1} << 30));
    stream_.next_in = reinterpret_cast<const Bytef*>(compressed.data());
    stream_.avail_in = static_cast<uInt>(compressed.size());
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    const step done{compressed.size() - stream_.avail_in, room - stream_.avail_out,
                    status == Z_STREAM_END, status == Z_DATA_ERROR ? stream_.msg : nullptr};
    if (done.ends_member) inflateReset(&stream_);
    return done;
  }

  z_stream stream_{};
};

class zstd_decompressor final : public decompressor {
 public:
  explicit zstd_decompressor(std::shared_ptr<byte_source> compressed)
      : decompressor(std::move(compressed), "zstd") {
    if (!context_) throw std::bad_alloc();
    constexpr int longest_window_bits = 31;  // What `zstd --long=31` writes.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, longest_window_bits);
  }

 private:
  step decode(std::string_view compressed, std::span<char> into) override {
    ZSTD_inBuffer from{compressed.data(), compressed.size(), 0};
    ZSTD_outBuffer to{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    return {from.pos, to.pos, status == 0,
            ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::string_view compression_of(byte_source& bytes) {
  const std::string_view start = bytes.head(4);
  if (start.starts_with("\x1F\x8B")) return "gzip";
  const bool is_skippable_frame = start.size() == 4 && start.ends_with("\x2A\x4D\x18");  // pzstd's.
  return start == "\x28\xB5\x2F\xFD" || is_skippable_frame ? "zstd" : "";
}

std::shared_ptr<byte_source> decompressed(std::shared_ptr<byte_source> compressed) {
  if (compression_of(*compressed) == "gzip")
    return std::make_shared<byte_source>(
        std::make_unique<gzip_decompressor>(std::move(compressed)));
  return std::make_shared<byte_source>(std::make_unique<zstd_decompressor>(std::move(compressed)));
}

}  // namespace twinfold::detail
