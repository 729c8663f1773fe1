#pragma once
#include <vector>

#include "columns/column.hpp"
#include "engine/cpu/sink.hpp"

namespace twinfold::cpu {

/// The sink of a job that works on column batches, as which it also takes a scanner's records.
class column_sink : public sink {
 public:
  /// No batch will have over `most_rows`.
  column_sink(std::size_t most_rows, bool needs_positions)
      : most_rows_(most_rows), needs_positions_(needs_positions) {}

  std::size_t most_rows() const { return most_rows_; }

  /// For a batch that has only the columns that the job's filter tests, so that the others need not
  /// be decoded in vain. Unless it returns false, `add_columns` must follow for the same rows.
  virtual bool may_want(const detail::column_batch& batch) = 0;

  // Both throw column_fault for the first bad row.
  virtual void add_columns(const detail::column_batch& batch) = 0;
  /// Keeps nothing.
  virtual void check_columns(const detail::column_batch& batch) = 0;

  void add(const detail::record_batch& records) final {
    pass_on(records, &column_sink::add_columns);
  }
  void try_out(const detail::record_batch& records) final {
    pass_on(records, &column_sink::check_columns);
  }
  column_sink* for_columns() final { return this; }

 private:
  void pass_on(const detail::record_batch& records,
               void (column_sink::*take)(const detail::column_batch&));

  std::size_t most_rows_;
  bool needs_positions_;
  std::vector<detail::column_view> columns_;
  std::vector<detail::word> positions_;
};

}  // namespace twinfold::cpu
