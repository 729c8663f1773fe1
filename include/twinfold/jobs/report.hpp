#pragma once
#include <memory>
#include <string>
#include <vector>

#include "twinfold/core/statistics.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold {
namespace detail {
class row_collector;
struct report_body;
}  // namespace detail

/// The table that `group` or `count` found. Its rows are sorted and formatted as they are written,
/// on the threads of the run's context, so the whole text is never in memory.
class report {
 public:
  explicit report(std::shared_ptr<const detail::report_body> body);

  std::vector<std::string> columns() const;

  /// Writes the table and commits `destination`. With ranks, all make these calls. Rank 0 gets the
  /// whole table, in its format, and the others nothing.
  void write(output destination = output());
  std::string to_string(format chosen = format::csv);

  /// Gains a "write" phase each time that the table is written.
  const statistics& stats() const { return stats_; }

  friend void collect_rows(report& table, detail::row_collector& into);

 private:
  std::shared_ptr<const detail::report_body> body_;
  statistics stats_;
};

}  // namespace twinfold
