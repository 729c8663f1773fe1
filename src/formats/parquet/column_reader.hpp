// Decodes one column chunk, a batch at a time. A batch never crosses a page, so plain values are
// viewed where they lie, and a page is decompressed only once one of its rows is read.
#pragma once
#include "columns/casts.hpp"
#include "formats/parquet/integer_decoders.hpp"
#include "formats/parquet/page_reader.hpp"
#include "formats/parquet/value_converter.hpp"

namespace twinfold::parquet {

/// It keeps its buffers from chunk to chunk. All calls throw `fault`.
class column_reader {
 public:
  /// All that it is given must last.
  void start(page_source& source, const chunk_metadata& chunk, const file_column& column,
             const column_target& target);
  /// For a column that a file does not have: each row is `value`, or else null.
  void start_constant(const column_target& target, const detail::column_view* value,
                      const detail::column_type& type);

  /// Moves on to a row of the chunk, and returns how many can be read from there.
  std::uint64_t seek(std::uint64_t row);
  /// Up to a batch from there. It lasts until the next call of any kind.
  detail::column_view read(std::size_t rows);

  /// The page that `seek` has found, or null once a row of it has been read.
  const page_header* unread_page() const {
    return column_ != nullptr && !decoded_to_ ? &pages_.header() : nullptr;
  }
  std::uint64_t page_end() const { return page_end_; }

  /// Whether the page that `seek` has found has codes, which are for the next's values.
  bool has_codes() const { return pages_.header().has_codes(); }
  const detail::column_view& dictionary() const { return dictionary_; }

 private:
  void set_dictionary(const detail::column_view& values, std::size_t size);
  void read_dictionary();
  void open_page();
  void skip_in_page(std::size_t rows);
  std::size_t read_levels(std::size_t rows);
  detail::column_view read_present(std::size_t count);
  detail::column_view with_codes(const std::uint32_t* codes) const;
  const char* spread(const char* present, std::size_t width, std::size_t rows);

  page_source* source_ = nullptr;
  const file_column* column_ = nullptr;  // Null for a constant.
  const column_target* target_ = nullptr;
  std::uint64_t rows_ = 0;
  bool is_all_null_ = false;
  page_reader pages_;

  loaded_page dictionary_page_;
  std::unique_ptr<value_decoder> dictionary_decoder_;
  value_converter dictionary_converter_;
  detail::column_view dictionary_;
  bool keeps_codes_ = false;

  // The rows of the page in hand, the next that its decoders have, and the next that is wanted.
  std::uint64_t page_begin_ = 0;
  std::uint64_t page_end_ = 0;
  std::optional<std::uint64_t> decoded_to_;
  std::uint64_t next_row_ = 0;
  loaded_page page_;
  hybrid_decoder levels_;
  std::string repacked_levels_;
  std::string_view encoded_;  // Its values, until the first is needed.
  std::optional<hybrid_decoder> codes_;
  std::unique_ptr<value_decoder> values_;

  // For the batch in hand.
  detail::byte_buffer unpacked_;
  std::array<detail::word, detail::column_batch::most_rows / 64> validity_;
  value_converter converter_;
  detail::column_caster looked_up_;
  detail::byte_buffer spread_;
};

}  // namespace twinfold::parquet
