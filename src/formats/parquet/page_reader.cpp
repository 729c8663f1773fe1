#include "formats/parquet/page_reader.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/parquet/thrift.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

constexpr std::size_t usual_header = 256;
constexpr std::size_t longest_header = 16 << 20;
constexpr std::size_t usual_read = 32 << 10;
constexpr std::size_t smallest_shared_page = 256 << 10;

void pad(byte_buffer& buffer) { std::fill_n(buffer.room_for(text_padding), text_padding, '\0'); }

/// Empties it, and gives it `size` bytes and padding.
std::span<char> resize_padded(byte_buffer& buffer, std::size_t size) {
  buffer.clear();
  buffer.room_for(size + text_padding);
  char* const start = buffer.extend(size);
  pad(buffer);
  return {start, size};
}

}  // namespace

std::shared_ptr<shared_pages::page> shared_pages::find_or_add(std::size_t file,
                                                              std::uint64_t offset) {
  const std::lock_guard lock(mutex_);
  std::erase_if(pages_, [](const auto& each) { return each.second.expired(); });
  std::weak_ptr<page>& known = pages_[{file, offset}];
  std::shared_ptr<page> found = known.lock();
  if (!found) known = found = std::make_shared<page>();
  return found;
}

void page_reader::start(page_source& source, const chunk_metadata& chunk) {
  expect(chunk.start >= magic.size() && chunk.start + chunk.stored_size <= source.data_end,
         "a column lies outside it");
  source_ = &source;
  compression_ = chunk.compression;
  // Early writers left the header of a dictionary out of the size.
  end_ = std::min(chunk.start + chunk.stored_size + usual_header, source.data_end);
  header_ = {};
  page_start_ = chunk.start;
  window_.clear();
}

/// Fewer than `size` only at the chunk's end. Where it must read, it reads `ahead` bytes more.
std::string_view page_reader::fetch(std::uint64_t offset, std::size_t size, std::size_t ahead) {
  size = std::min(size, end_ - offset);
  if (offset < window_start_ || offset + size > window_start_ + window_.size()) {
    window_start_ = offset;
    source_->file->read(offset, resize_padded(window_, std::min(size + ahead, end_ - offset)));
  }
  return window_.view().substr(offset - window_start_, size);
}

const page_header& page_reader::next(bool will_load) {
  const std::uint64_t start = page_start_ + header_.stored_size;
  for (std::size_t size = usual_header;; size *= 16) {
    const std::string_view bytes = fetch(start, size, will_load ? usual_read : 0);
    try {
      std::string_view rest = bytes;
      header_ = take_page_header(rest);
      page_start_ = start + bytes.size() - rest.size();
      break;
    } catch (const bytes_ran_out&) {
      if (bytes.size() < size || size >= longest_header) throw;
    }
  }
  expect(header_.stored_size <= end_ - page_start_, "a page goes on past its column's end");
  return header_;
}

std::string_view page_reader::fetch_page() {
  if (const std::size_t size = std::max(header_.size, header_.stored_size);
      size > source_->largest_page)
    throw fault{fmt::format("it has a page of {}, and one may have {}", size_text(size),
                            size_text(source_->largest_page)),
                "Raise --memory, or write the file with smaller pages or row groups."};
  const std::string_view stored =
      fetch(page_start_, header_.stored_size,
            header_.stored_size < usual_read ? usual_read : usual_header);
  expect(
      !header_.checksum || *header_.checksum == libdeflate_crc32(0, stored.data(), stored.size()),
      "a page does not match its checksum");
  return stored;
}

void page_reader::decompress(std::string_view stored, byte_buffer& into) {
  const codec compression = header_.is_compressed ? compression_ : codec::none;
  const std::string_view levels =
      take_bytes(stored, header_.repetition_size + header_.definition_size);
  expect(levels.size() <= header_.size, "a page is smaller than its levels");
  page_decompressor::check_size(compression, stored, header_.size - levels.size());
  const std::span<char> page = resize_padded(into, header_.size);
  std::ranges::copy(levels, page.begin());
  source_->decompressor.decompress(compression, stored, page.subspan(levels.size()));
}

void page_reader::load(loaded_page& into, bool must_last) {
  into.shared.reset();
  if (source_->shared != nullptr && header_.size >= smallest_shared_page) {
    into.shared = source_->shared->find_or_add(source_->file_index, page_start_);
    const std::lock_guard lock(into.shared->loading);
    if (!into.shared->is_loaded) decompress(fetch_page(), into.shared->bytes);
    into.shared->is_loaded = true;
    into.bytes = into.shared->bytes.view();
    return;
  }
  into.bytes = fetch_page();
  if (!must_last && (compression_ == codec::none || !header_.is_compressed)) return;
  decompress(into.bytes, into.own);
  into.bytes = into.own.view();
}

}  // namespace twinfold::parquet
