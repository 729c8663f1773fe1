#include "engine/scan/chunk_mapper.hpp"

#include <algorithm>

#include "engine/scan/column_sink.hpp"
#include "formats/csv/faults.hpp"
#include "formats/good_records.hpp"

namespace twinfold::detail {

void chunk_mapper::prepare(std::size_t workers) {
  while (readers_.size() < workers) readers_.emplace_back(columns_);
}

std::size_t chunk_mapper::batch_rows(const worker& self) {
  const cpu::column_sink* const for_columns = self.sink.for_columns();
  return for_columns != nullptr ? for_columns->most_rows() : column_batch::most_rows;
}

bool chunk_mapper::may_want(const chunk_slice& slice, const std::vector<bool>& tested,
                            worker& self) {
  const auto& [chunk, first, rows, table_row] = slice;
  if (self.sink.for_columns()->may_want(
          readers_[self.worker_index].as_columns(chunk, first, rows, table_row, &tested)))
    return true;
  self.records += rows;
  return false;
}

bool chunk_mapper::map_on_core(const chunk_slice& slice, worker& self) {
  cpu::column_sink* const for_columns = self.sink.for_columns();
  const std::size_t step = batch_rows(self);
  bool are_all_good = true;
  for (std::size_t done = 0; done < slice.rows; done += step) {
    const chunk_slice batch{slice.chunk, slice.first + done, std::min(step, slice.rows - done),
                            slice.table_row + done};
    try {
      are_all_good &= for_columns != nullptr ? map_columns(batch, *for_columns, self)
                                             : map_records(batch, self);
    } catch (const input_error&) {
      failure_.offer(batch.order(), std::current_exception());
      return false;
    }
  }
  return are_all_good;
}

bool chunk_mapper::map_columns(const chunk_slice& slice, cpu::column_sink& sink, worker& self) {
  const column_batch batch =
      readers_[self.worker_index].as_columns(slice.chunk, slice.first, slice.rows, slice.table_row);
  self.records += batch.rows;
  std::vector<column_view> later;
  const auto part = [&](std::size_t first, std::size_t rows) -> column_batch {
    if (first == 0) return {rows, batch.columns, batch.column_count, nullptr, slice.table_row};
    later.clear();
    for (const column_view& each : std::span(batch.columns, batch.column_count))
      later.push_back(each.from(first));
    return {rows, later.data(), later.size(), nullptr, slice.table_row + first};
  };
  std::size_t next = 0;
  const auto refusal = [&](const column_fault& fault) {
    const std::size_t row = next + fault.row;
    return columns_.refusal(slice.chunk.columns[fault.column], slice.first + row,
                            slice.table_row + row, fault.column, fault.cause);
  };

  // Only words outnumber their rows.
  for (bool are_all_good = true;;) {
    const std::size_t rows = std::min(sink.most_rows(), batch.rows - next);
    if (rows == 0) return are_all_good;
    try {
      if (skips_bad_rows_) sink.check_columns(part(next, rows));
      sink.add_columns(part(next, rows));
      next += rows;
    } catch (const column_fault& fault) {
      if (!skips_bad_rows_) throw refusal(fault);
      skip_row(slice.table_row + next + fault.row, [&] { return refusal(fault); });
      if (fault.row != 0) sink.add_columns(part(next, fault.row));
      next += fault.row + 1;
      --self.records;
      are_all_good = false;
    }
  }
}

bool chunk_mapper::map_records(const chunk_slice& slice, worker& self) {
  const record_batch records =
      readers_[self.worker_index].as_records(slice.chunk, slice.first, slice.rows, slice.table_row);
  std::uint64_t table_row = slice.table_row;  // Of the first record that is left.
  const auto add = [&](const record_batch& batch) {
    try {
      self.sink.add(batch);
      self.records += batch.count;
    } catch (const record_fault& fault) {
      std::rethrow_exception(with_cause(columns_.refusal(batch, table_row, fault), fault));
    }
  };
  if (!skips_bad_rows_) {
    add(records);
    return true;
  }
  consume_good_records(
      records, add, [&](const record_batch& batch) { self.sink.try_out(batch); },
      [&](const record_batch& rest, const record_fault& fault) {
        skip_row(table_row + fault.record,
                 [&] { return columns_.refusal(rest, table_row, fault); });
        table_row += fault.record + 1;
      });
  return table_row == slice.table_row;
}

void chunk_mapper::map_on_gpu(const chunk_slice& slice, worker& self, gpu::mapper& gpu,
                              const std::function<bool()>& on_host) {
  const auto& [chunk, first, rows, table_row] = slice;
  frame_reader& reader = readers_[self.worker_index];
  if (self.sink.for_columns() == nullptr) {
    const record_batch records = reader.as_records(chunk, first, rows, table_row);
    const std::lock_guard alone(gpu_mutex_);
    gpu.map_rows(records, slice.order(), on_host);
  } else {
    const column_batch batch = reader.as_columns(chunk, first, rows, table_row);
    const std::lock_guard alone(gpu_mutex_);
    gpu.map_columns(batch, chunk.to_host ? device::gpu : device::cpu,
                    columns_.plan().typed()->rows() == rows, on_host);
  }
}

void chunk_mapper::skip_row(std::uint64_t table_row, const std::function<input_error()>& describe) {
  const std::lock_guard lock(skipped_mutex_);
  ++skipped_rows_;
  if (first_skipped_.size() == source_log::most_named) {
    if (table_row > first_skipped_.rbegin()->first) return;
    first_skipped_.erase(std::prev(first_skipped_.end()));
  }
  const input_error fault = describe();
  first_skipped_.emplace(table_row, input_error(fault.where(), fault.cause(), "").what());
}

void chunk_mapper::conclude(statistics& stats) const {
  failure_.rethrow();
  stats.bad_rows += skipped_rows_;
  for (const auto& [row, fault] : first_skipped_) stats.first_bad_rows.push_back(fault);
}

}  // namespace twinfold::detail
