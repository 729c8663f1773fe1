#include "trees/data/held_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cluster/collectives.hpp"
#include "formats/jsonl/late_fields.hpp"
#include "formats/plan_table.hpp"
#include "trees/data/scan_table.hpp"
#include "trees/portable_math.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {

using operation = communicator::operation;

rereadable_table::rereadable_table(const std::vector<source>& sources, const table_options& options,
                                   const detail::table_hints& hints, communicator& ranks)
    : rows_(open(sources, options, hints, ranks)) {}

std::string rereadable_table::name() const {
  return detail::display_name(plan_of(rows_).sources[0]);
}

table_input rereadable_table::open(std::vector<source> sources, const table_options& options,
                                   const detail::table_hints& hints, communicator& ranks) {
  table_input table(nullptr);
  std::string description;
  detail::fail_together(ranks, [&] {
    if (sources.empty()) throw usage_error("no table was given", "Name at least one file.");
    detail::file_list list = detail::list_files(std::move(sources));
    for (source& origin : list.files) {
      const std::string name = detail::display_name(origin);
      const bool has_size = detail::probe_size(origin).has_value();
      if (ranks.size() > 1 && !origin.data() && !std::filesystem::is_regular_file(origin.name()))
        throw usage_error(fmt::format("ranks cannot share the pipe {}", name),
                          "Save its data to a file that all of them can read.");
      if (!has_size) {
        detail::byte_source pipe(origin);
        origin = source::memory(piped_.emplace_back(detail::read_all(pipe)), name);
      }
      description += fmt::format("{} ", detail::probe_size(origin).value_or(0));
    }
    table = table_input(
        detail::share(jsonl::with_all_fields(plan_of(detail::plan_rows(list, options, hints)))));
    if (table.columns().empty())
      throw input_error({detail::display_name(list.files[0])}, "the table is empty",
                        "Give a header and some rows.");
  });
  detail::check_ranks_agree(
      ranks, fmt::format("{}{}", description, fmt::join(table.columns(), ",")), "input files");
  return table;
}

held_table::held_table(const table_input& table, const std::vector<column_reading>& columns,
                       std::size_t most_rows, const context& ctx, communicator& ranks,
                       statistics& stats)
    : ranks_(ranks),
      has_weights_(columns.back().role == role::weight),
      workspaces_(ctx.options().threads, {decoding_notes(columns.size()), {}}) {
  const row_decoder decoder(table, columns, true);
  width_ = decoder.features();
  detail::fail_together(ranks, [&] {
    features_ = large_array<float>(most_rows * width_);
    targets_ = large_array<float>(most_rows);
    weights_ = large_array<float>(most_rows);
  });

  std::atomic<std::size_t> next = 0;
  const auto keep = [&](const detail::record_batch& batch, std::size_t worker_index) {
    workspace& own = workspaces_[worker_index];
    const std::size_t first = next.fetch_add(batch.count);
    if (first + batch.count > most_rows)
      throw input_error({detail::display_name(plan_of(table).sources[0])},
                        "a file of this table grew while it was being read",
                        "Run again once nothing else is writing to it.");
    decoder.decode(
        batch,
        {features_.data() + first * width_, targets_.data() + first, weights_.data() + first},
        own.notes);
    own.runs.push_back({first, batch.count});
  };
  statistics found;
  scan_table(decoder.input(), ctx, ranks,
             {.add = keep, .try_out = [&](const auto& batch) { decoder.try_out(batch); }}, found);
  count_ = next;

  const auto append = [](auto& to, const auto& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  std::array counts = {static_cast<std::int64_t>(found.bare_rows),
                       static_cast<std::int64_t>(found.bad_rows)};
  ranks.reduce(counts, operation::sum);
  stats.bare_rows += counts[0];
  stats.bad_rows += counts[1];
  append(stats.first_bad_rows, detail::gather_lists(ranks, found.first_bad_rows));
  stats.first_bad_rows.resize(
      std::min(stats.first_bad_rows.size(), detail::source_log::most_named));
  append(stats.warnings, found.warnings);
  append(stats.detected, found.detected);
}

examples held_table::rows() const {
  return {
      {features_.data(), count_, width_}, targets(), {weights_.data(), has_weights_ ? count_ : 0}};
}

std::int64_t held_table::count_present(std::size_t column) const {
  std::int64_t present = 0;
  for (std::size_t row = 0; row < count_; ++row) present += is_missing(cell(row, column)) ? 0 : 1;
  return detail::reduced(ranks_, present, operation::sum);
}

std::vector<std::string> held_table::settle_codes(std::size_t column) {
  std::vector<std::string> texts;
  const auto keep_distinct = [&] {
    std::ranges::sort(texts);
    texts.erase(std::ranges::unique(texts).begin(), texts.end());
  };
  for (const workspace& each : workspaces_)
    for (const auto& [text, code] : each.notes.learnt[column]) texts.push_back(text);
  keep_distinct();
  texts = detail::gather_lists(ranks_, texts);
  keep_distinct();

  for (workspace& each : workspaces_) {
    const dictionary learnt = std::move(each.notes.learnt[column]);
    std::vector<float> codes(learnt.size());
    for (const auto& [text, code] : learnt)
      codes[code] = static_cast<float>(std::ranges::lower_bound(texts, text) - texts.begin());
    for (const auto [first, count] : each.runs)
      for (std::size_t row = first; row < first + count; ++row)
        if (float& value = cell(row, column); !is_missing(value))
          value = codes[same_bits<std::uint32_t>(value)];
  }
  return texts;
}

}  // namespace twinfold::trees
