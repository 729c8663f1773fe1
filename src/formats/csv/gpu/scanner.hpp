#pragma once
#include <cstdint>
#include <optional>

#include "core/gpu/runtime.hpp"
#include "formats/csv/layout.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::gpu {

/// Cuts text in device memory into records.
class scanner {
 public:
  struct findings {
    detail::record_batch records;  ///< With no anchors. Valid until the next scan.
    std::uint64_t bare_rows = 0;
  };

  /// What the kernels that select fields count.
  struct row_totals {
    std::uint64_t records;
    std::uint32_t bare_rows;
    std::uint32_t has_bad_row;
    std::uint32_t has_text_after_quote;
  };

  /// Keeping the rows of a table in order costs a pass.
  scanner(cudaStream_t on, bool keeps_order) : stream_(on), keeps_order_(keeps_order) {}

  /// `text` holds whole records, is aligned to 64 bytes and padded, and is left as it is.
  /// Returns nothing where a row is bad: the CPU's scanner can say which and why.
  std::optional<findings> scan(char* text, std::size_t size, const detail::record_layout& layout,
                               bool may_have_quotes);

 private:
  struct structural_counts {
    std::uint32_t structurals;
    std::uint32_t rows;
  };

  void upload(const detail::record_layout& layout);
  void trace_quotes(const char* text, std::size_t size, char delimiter);
  structural_counts find_structurals(const char* text, std::size_t size,
                                     const detail::record_layout& layout, bool may_have_quotes,
                                     row_totals* totals);

  cudaStream_t stream_;
  bool keeps_order_;
  device_array<std::uint8_t> transitions_{stream_};
  device_array<detail::word> structural_masks_{stream_};
  device_array<detail::word> row_masks_{stream_};
  device_array<detail::word> counts_{stream_};
  device_array<char> scan_space_{stream_};
  device_array<std::uint32_t> structurals_{stream_};
  device_array<std::uint32_t> row_ends_{stream_};
  device_array<std::uint32_t> rows_before_blocks_{stream_};
  device_array<std::uint32_t> before_rows_{stream_};
  device_array<detail::field_span> spans_{stream_};
  device_array<detail::fixed_point> numbers_{stream_};
  device_array<char> unquoted_{stream_};
  device_array<row_totals> totals_{stream_};
  device_array<detail::selected_column> selected_{stream_};
  device_array<detail::number_style> styles_{stream_};
  device_array<char> missing_{stream_};
  std::optional<detail::record_layout> uploaded_;  // What those three hold.
};

}  // namespace twinfold::gpu
