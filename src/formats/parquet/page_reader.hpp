// Walks the pages of one column chunk. A page that is passed over costs only its header.
#pragma once
#include <map>
#include <memory>
#include <mutex>

#include "core/byte_buffer.hpp"
#include "formats/bytes/byte_source.hpp"
#include "formats/parquet/codecs.hpp"

namespace twinfold::parquet {

/// The large pages that some worker is reading, so that others in the same row group neither
/// decompress them again nor hold copies. Any thread may use it.
class shared_pages {
 public:
  struct page {
    std::mutex loading;
    bool is_loaded = false;
    detail::byte_buffer bytes;
  };

  std::shared_ptr<page> find_or_add(std::size_t file, std::uint64_t offset);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::uint64_t>, std::weak_ptr<page>> pages_;
};

/// What the columns of one worker's row group have in common.
struct page_source {
  detail::byte_source* file = nullptr;
  std::size_t file_index = 0;
  std::uint64_t data_end = 0;      ///< Where the footer starts.
  shared_pages* shared = nullptr;  ///< Null where no other worker reads the row group.
  std::size_t largest_page = 0;
  page_decompressor decompressor = {};
};

/// A page's bytes once decompressed, which are padded.
struct loaded_page {
  std::string_view bytes;
  detail::byte_buffer own;
  std::shared_ptr<shared_pages::page> shared;
};

/// All calls throw `fault`.
class page_reader {
 public:
  void start(page_source& source, const chunk_metadata& chunk);

  /// Moves on to the next page. Where that is likely to be passed over, it reads no further ahead.
  const page_header& next(bool will_load);
  const page_header& header() const { return header_; }

  /// The page in hand. Unless it `must_last`, it may end with the next call of `next`.
  void load(loaded_page& into, bool must_last);

 private:
  std::string_view fetch(std::uint64_t offset, std::size_t size, std::size_t ahead);
  std::string_view fetch_page();
  void decompress(std::string_view stored, detail::byte_buffer& into);

  page_source* source_ = nullptr;
  codec compression_ = codec::none;
  std::uint64_t end_ = 0;
  page_header header_;
  std::uint64_t page_start_ = 0;  // After its header.
  detail::byte_buffer window_;
  std::uint64_t window_start_ = 0;
};

}  // namespace twinfold::parquet
