#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "twinfold/core/statistics.hpp"
#include "twinfold/io/frame.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold {
namespace detail {
struct arrow_result;
struct report_body;
}  // namespace detail

/// An array that keeps its memory, on either device.
template <class T>
class shared_array {
 public:
  shared_array(std::shared_ptr<const T> items, std::size_t size)
      : items_(std::move(items)), size_(size) {}

  const T* data() const { return items_.get(); }
  std::size_t size() const { return size_; }

 private:
  std::shared_ptr<const T> items_;
  std::size_t size_;
};

/// The table that `group`, `count` or `describe` found. Its rows are sorted and formatted as they
/// are written, on the threads of the run's context, so the whole text is never in memory.
class report {
 public:
  explicit report(std::shared_ptr<const detail::report_body> body);

  std::vector<std::string> columns() const;

  /// Writes the table and commits `destination`. With ranks, all make these calls. Rank 0 gets the
  /// whole table, in its format, and the others nothing. But where all name a folder, and the run
  /// was `sharded`, each writes its own part.
  void write(output destination = output());
  /// The same with the first aggregate drawn: as a chart where the name ends in .svg, and otherwise
  /// as bars beside the rows of a table. Throws usage_error where that is no number.
  void plot(output destination = output());
  std::string to_string(format chosen = format::csv);

  /// One column of numbers, on the GPU if the input's columns were there. Counts are int64_t, other
  /// aggregates are double, with NaN for a missing value, and keys have their own type. Throws
  /// usage_error where `T` is not that, and with ranks.
  template <class T>
  shared_array<T> array(std::string_view column) {
    auto [items, size] = array_of(column, detail::arrow_format_of<T>());
    return {std::static_pointer_cast<const T>(std::move(items)), size};
  }

  /// The table as a stream of Arrow's C interface, in host memory, which the caller is to release.
  void to_arrow(ArrowArrayStream* stream);

  /// Gains a "write" phase each time that the table is written.
  const statistics& stats() const { return stats_; }

  friend const detail::report_body& body_of(const report& table) { return *table.body_; }

 private:
  void write(output& destination, bool plots);
  const detail::arrow_result& as_arrow();
  std::pair<std::shared_ptr<const void>, std::size_t> array_of(std::string_view column,
                                                               char format);

  std::shared_ptr<const detail::report_body> body_;
  std::shared_ptr<const detail::arrow_result> arrow_;
  statistics stats_;
};

}  // namespace twinfold
