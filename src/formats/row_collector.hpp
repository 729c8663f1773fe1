// Takes a table's cells in place of its text.
#pragma once
#include <memory>
#include <string_view>
#include <vector>

namespace twinfold::detail {

struct output_column;

/// The rows of one part, which one thread fills a cell at a time.
class collected_rows {
 public:
  virtual ~collected_rows() = default;

  virtual void add_text(std::string_view cell) = 0;
  /// Plain decimal digits, or nothing for a missing value.
  virtual void add_number(std::string_view digits) = 0;
};

class row_collector {
 public:
  virtual ~row_collector() = default;

  virtual void start(const std::vector<output_column>& columns) = 0;
  /// Any thread may call this.
  virtual std::unique_ptr<collected_rows> make_part() const = 0;
  /// Empties a part. They come in order.
  virtual void take(collected_rows& part) = 0;
};

}  // namespace twinfold::detail
