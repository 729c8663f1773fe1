#include "query/finish/pivot.hpp"

#include <fmt/format.h>

#include <set>

#include "cluster/collectives.hpp"
#include "columns/printing.hpp"
#include "core/text.hpp"
#include "engine/sort/ordered_ranges.hpp"
#include "query/finish/result_batch.hpp"
#include "query/finish/roll_up.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

std::string padded_key(std::string_view key) {
  return std::string(key).append(sizeof(byte_vector), '\0');
}

}  // namespace

pivot::pivot(const group_set& groups, const group_query& query, const result_order& order,
             const run_scope& scope)
    : query_(query), row_keys_(query.keys().size() - 1), outputs_(query.shape().outputs.size()) {
  std::vector<std::set<std::string, std::less<>>> by_worker(scope.threads().size());
  visit_entries(groups, scope, [&](std::size_t worker_index) {
    return [&, &seen = by_worker[worker_index]](const word* entry) {
      const std::string_view cell =
          cells_of_key(group_key_of(entry, groups.format), row_keys_, row_keys_ + 1, query.keys());
      if (!seen.contains(cell)) seen.emplace(cell);
      return seen.size() <= most_values;
    };
  });
  for (auto& seen : by_worker) by_worker[0].merge(seen);
  std::map<std::string, std::string> in_order;
  for (const std::string& cell :
       gather_lists(scope.ranks(), {by_worker[0].begin(), by_worker[0].end()})) {
    const order_encoder encoder = order.by_key(row_keys_);
    byte_buffer sort_key;
    vector_writer write{sort_key.room_for(encoder.longest_for(cell.size()))};
    encoder.write_keys(padded_key(cell), SIZE_MAX, write);
    in_order.try_emplace({sort_key.data(), write.out}, cell);
  }
  const std::vector<output_column>& plain = query.shape().columns;
  if (in_order.size() > most_values)
    throw usage_error(
        fmt::format("--pivot {} has over 1,000 values", quote_for_message(plain[row_keys_].name)),
        "Take a coarser part of it, keep fewer with --where, or make it a key of --by.");

  columns_.assign(plain.begin(), plain.begin() + row_keys_);
  const std::span outputs = std::span(plain).last(outputs_);
  for (const auto& [sort_key, cell] : in_order) {
    places_.emplace(cell, places_.size());
    const std::string name = name_of(cell);
    for (const output_column& each : outputs)
      columns_.emplace_back(each).name = outputs_ == 1 ? name : name + '_' + each.name;
  }
  if (places_.empty()) columns_.insert(columns_.end(), outputs.begin(), outputs.end());
}

std::string pivot::name_of(const std::string& cell) const {
  const std::string key = padded_key(null_cells(std::span(query_.keys()).first(row_keys_)) + cell);
  finished_groups row{{key}, {}, {}};
  result_batch keys(query_, std::span(query_.columns()).first(row_keys_ + 1), std::nullopt);
  const column_view value = keys.assemble(row).columns[row_keys_];
  byte_buffer name;
  if (!value.is_null(0))
    value_printer(query_.columns()[row_keys_].source.values, query_.zones()).append(value, 0, name);
  return name.size() == 0 ? "(missing)" : std::string(name.view());
}

void pivot::spread_row(entry_list rows, finished_groups& wide) const {
  const result_shape& shape = query_.shape();
  wide.clear(cell_count());
  for (std::size_t i = 0; i < wide.cells.size(); ++i) {
    const bool is_count =
        row_keys_ + i < columns_.size() && columns_[row_keys_ + i].role == column_role::count;
    wide.cells[i].push_back(is_count && !shape.having ? fixed_point{0, 0, 0} : missing_number());
  }
  for (const word* row : rows) {
    const bytes key = group_key_of(row, {});
    const fixed_point* const cells = finished_row::cells_after(key);
    if (row_place::in(cells[outputs_]).rank == over_all_values) {
      wide.cells.end()[-2][0] = wide.texts.add_copy(cells[0], key.data());
      continue;
    }
    const std::string_view value = cells_of_key(key, row_keys_, row_keys_ + 1, query_.keys());
    for (std::size_t i = 0; i < outputs_; ++i)
      wide.cells[places_.find(value)->second * outputs_ + i][0] =
          wide.texts.add_copy(cells[i], key.data());
    wide.cells.back()[0] = cells[outputs_];
    wide.keys.assign(1, cells_of_key(key, 0, row_keys_, query_.keys()));
  }
}

group_set pivot::spread(group_set rows, const run_scope& scope) const {
  const auto write_key = [this](const word* row, byte_buffer& sort_key) {
    const bytes key = group_key_of(row, {});
    append_sortable(sort_key, row_place::in(finished_row::cells_after(key)[outputs_]).level);
    sort_key.append(cells_of_key(key, 0, row_keys_, query_.keys()));
  };
  const ordered_ranges ranges(std::move(rows), {write_key}, scope);
  const entry_writers spread_rows(scope);
  scope.share(ranges.own().size(), [&](std::size_t worker_index) {
    return [&, worker_index, space = ordered_ranges::workspace()](std::size_t task) mutable {
      finished_groups wide;
      byte_buffer entry, own_key, next_key;
      for (entry_list rest = ranges.sorted(ranges.own()[task], space); !rest.empty();) {
        own_key.clear();
        write_key(rest[0], own_key);
        const auto end = std::ranges::find_if(rest, [&](const word* row) {
          next_key.clear();
          write_key(row, next_key);
          return next_key.view() != own_key.view();
        });
        spread_row({rest.begin(), end}, wide);
        if (!wide.keys.empty())
          spread_rows[worker_index].add_copy(wide.write_row(0, {}, entry).data(), {});
        rest = {end, rest.end()};
      }
    };
  });
  return spread_rows.join({});
}

}  // namespace twinfold::detail
