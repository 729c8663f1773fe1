// Distinct cells vote, so that a marker like "-" counts once however often it stands. A tie goes to
// the numbers, since a stray text among those is an error, but a wrong choice of text is silent.
#include "query/bind/type_inference.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "formats/csv/opening/number_styles.hpp"
#include "formats/csv/scanned_columns.hpp"
#include "formats/jsonl/open_lines.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// Tells what each of a column's cells is.
class cell_classifier {
 public:
  cell_classifier(const cell_rules& rules, std::string_view symbol)
      : rules_(rules), symbol_(symbol) {}

  column_content classify(std::string_view cell) {
    const auto reads_with = [&](char point) {
      return scan_with_point(cell, point, symbol_).status != number_status::invalid;
    };
    if (reads_with('.') || reads_with(',') || could_be_number(cell) ||
        sign_of_infinity(cell) != 0) {
      has_padded_numbers |= looks_padded(cell) && sign_of_infinity(cell) == 0;
      return column_content::numbers;
    }
    if (date_time date; read_date(cell, rules_.format(), date)) {
      has_times |= date.has_time;
      return column_content::dates;
    }
    if (date_time time; read_clock(cell, time)) return column_content::clocks;
    if (is_other_date(cell)) return column_content::other_dates;
    if (!has_common_unit(cell)) return column_content::text;
    has_units = true;
    return column_content::numbers;
  }

  bool has_padded_numbers = false;
  bool has_times = false;
  bool has_units = false;

 private:
  /// Like "12 kg" after "9 kg". As text, those would compare wrongly.
  bool has_common_unit(std::string_view cell) {
    const std::size_t end = cell.find_last_of("0123456789") + 1;
    if (end == 0 || !could_be_number(cell.substr(0, end))) return false;
    if (unit_.empty()) unit_ = cell.substr(end);
    return unit_ == cell.substr(end);
  }

  const cell_rules& rules_;
  std::string_view symbol_;
  std::string unit_;
};

struct first_cells {
  static constexpr std::size_t most = 1000;

  content_sample sample;
  std::size_t count = 0;
  std::size_t longest = 0;

  bool is_empty() const { return count == 0; }
  bool is_full() const { return count == most; }
  void add(bytes cell) {
    if (is_full()) return;
    ++count;
    longest = std::max(longest, cell.size());
    sample.offer(cell);
  }
};

}  // namespace

inferred_type infer_type(const content_sample& sample, const cell_rules& rules,
                         std::string_view symbol, std::size_t margin) {
  using enum column_content;
  if (sample.cells().empty()) return {};
  std::array<std::size_t, static_cast<std::size_t>(text) + 1> votes{};
  const auto votes_for = [&](column_content kind) -> auto& {
    return votes[static_cast<std::size_t>(kind)];
  };
  cell_classifier classifier(rules, symbol);
  for (const auto& [bucket, cell] : sample.cells())
    ++votes_for(classifier.classify(strip_spaces(cell)));

  column_content holds = numbers;
  for (const column_content rival : {dates, other_dates, clocks})
    if (votes_for(rival) > votes_for(holds)) holds = rival;
  if (votes_for(text) > margin * votes_for(holds)) holds = text;
  return {holds, classifier.has_padded_numbers, 0, classifier.has_times,
          classifier.has_units || votes_for(holds) != sample.cells().size()};
}

std::vector<inferred_type> guess_types(column_finder columns,
                                       const std::vector<std::size_t>& positions,
                                       const row_filter& filter) {
  constexpr std::size_t most_sources = 16;
  std::vector<std::uint32_t> places(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i)
    places[i] = columns.request(positions[i], column_form::text);
  const input_plan plan = columns.narrowed();

  std::vector<first_cells> passing(positions.size());
  std::vector<first_cells> others(positions.size());
  std::vector<column_view> views;
  const auto add_rows = [&](const record_batch& batch) {
    if (std::ranges::all_of(passing, &first_cells::is_full)) return;
    view_as_columns(batch, views);
    for (std::size_t row = 0; row < batch.count; ++row) {
      const condition* blamed = nullptr;
      const bool passes = filter.judge(views.data(), row, blamed) == row_filter::verdict::passes;
      for (std::size_t i = 0; i < places.size(); ++i)
        if (const bytes cell = views[places[i]].cell(row); !filter.rules.is_marker(cell))
          (passes ? passing : others)[i].add(cell);
    }
  };
  try {
    for (std::size_t i = 0; i < std::min(plan.sources.size(), most_sources); ++i) {
      // Of the pipes, only the first source keeps its start for the run.
      if (std::ranges::none_of(passing, &first_cells::is_empty) ||
          (i != 0 && !probe_size(plan.sources[i])))
        break;
      const open_source file = plan.open(i, std::make_shared<source_log>());
      if (file.json)
        scan_sample(jsonl::sample_rows(file, *file.json), add_rows);
      else if (!file.columns.empty())
        scan_sample(file, add_rows);
    }
  } catch (const input_error&) {  // NOLINT(bugprone-empty-catch): the run reports it in its turn.
  }

  // Rows that are filtered out may be of another sort, so they must show text more clearly.
  constexpr std::size_t margin_for_others = 10;
  std::vector<inferred_type> types(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const first_cells& cells = passing[i].is_empty() ? others[i] : passing[i];
    types[i] = infer_type(cells.sample, filter.rules, plan.table.symbol,
                          passing[i].is_empty() ? margin_for_others : 1);
    types[i].longest_cell = cells.longest;
  }
  return types;
}

}  // namespace twinfold::detail
