// Writes a table in any format: many threads encode its parts, and one puts those together in
// order.
#pragma once
#include <functional>
#include <memory>
#include <set>

#include "columns/time_zones.hpp"
#include "core/threads.hpp"
#include "formats/arrow/result_types.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::detail {

/// What the encoding of some rows has shown.
struct encoding_notes {
  bool is_utf8 = true;
  std::set<std::string> rounded_columns = {};  ///< As for `arrow::result_builder`.

  void add(const encoding_notes& more) {
    is_utf8 &= more.is_utf8;
    rounded_columns.insert(more.rounded_columns.begin(), more.rounded_columns.end());
  }
};

/// One thread's. Its bytes may go to a writer of the same columns on another rank.
class part_encoder {
 public:
  virtual ~part_encoder() = default;

  /// The batch is as for `batch_writer`. Throws input_error for a value that its type cannot hold.
  virtual void add_rows(const column_batch& batch) = 0;
  virtual std::string_view encoded() const = 0;
  virtual void clear() = 0;
  /// Of all rows that it has ever had.
  virtual encoding_notes notes() const = 0;
};

class result_writer {
 public:
  using sink = std::function<void(std::string_view)>;

  struct settings {
    zone_rules zones = {};
    // The rest is for Parquet.
    /// The types that the columns get. None keeps those that they have.
    std::function<std::vector<arrow::result_column>()> types = {};
    thread_pool* threads = nullptr;
    std::size_t scratch = 0;  ///< Of all threads together.
  };

  virtual ~result_writer() = default;

  virtual std::unique_ptr<part_encoder> make_encoder() const = 0;
  /// As `table_writer::measure`.
  virtual void measure(const std::function<void()>& /*write_all*/) {}
  virtual void write(std::string_view encoded) = 0;
  virtual void finish() = 0;
};

/// It may write a header at once.
std::unique_ptr<result_writer> make_writer(format chosen, const std::vector<output_column>& columns,
                                           const result_writer::settings& settings,
                                           result_writer::sink output);

}  // namespace twinfold::detail
