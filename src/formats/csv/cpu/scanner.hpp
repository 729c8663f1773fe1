#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/byte_buffer.hpp"
#include "formats/csv/chunk.hpp"
#include "formats/csv/cpu/structurals.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::cpu {

/// Cuts chunks into records, a window at a time, so that the positions stay in the core's cache.
class scanner {
 public:
  using consumer = std::function<void(const detail::record_batch&)>;

  /// Passes all records of `part` to `consume` in order, undoing quotes in its text. Throws
  /// input_error at the first bad row, or for a record_fault from `consume`.
  /// A source that skips bad rows logs them instead. Its records first go to `try_out`, which
  /// throws as `consume` would but keeps nothing, so that a bad row leaves no trace.
  void scan(const detail::chunk& part, const consumer& consume, const consumer& try_out);

  /// The same for a sample of rows, which may be cut off: it passes over any that are bad.
  void scan_good_rows(std::span<char> text, const detail::record_layout& layout,
                      const consumer& consume);

  /// Rows of bare delimiters skipped so far.
  std::uint64_t bare_rows() const { return bare_rows_; }

 private:
  struct window;

  struct misshapen_row {
    std::size_t offset;  // In the window.
    std::size_t fields;
  };

  std::span<char> with_constants(std::span<char> text, const detail::record_layout& layout);
  void scan_in_place(const detail::chunk& part, const consumer& consume, const consumer& try_out);
  void for_each_window(window all, auto&& visit);
  std::uint32_t* room_for_structurals(std::size_t count);
  void find_words(window& view);
  void find_rows(window& view);
  detail::row_structurals index_long_row(window& view);
  detail::record_batch records_of(const window& view);
  void select_regular_rows(window& view, const detail::row_structurals& found);
  void select_rows_one_by_one(window& view, const detail::row_structurals& found);

  std::string copied_;
  detail::byte_buffer structurals_;
  std::vector<std::uint32_t> before_rows_;  // Where rows differ in their number of structurals.
  std::vector<detail::field_span> spans_;
  std::vector<detail::fixed_point> numbers_;
  std::vector<misshapen_row> misshapen_;  // Of the last window, as is the next.
  std::optional<std::size_t> misquoted_;  // The offset of the row at which it stopped.
  std::uint64_t bare_rows_ = 0;
};

}  // namespace twinfold::cpu
