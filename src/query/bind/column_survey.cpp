// Distinct cells vote, so that a marker like "-" counts once however often it stands. A tie goes to
// the numbers, since a stray text among those is an error, but a wrong choice of text is silent.
#include "query/bind/column_survey.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <unordered_set>

#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using content = column_survey::content;

constexpr std::size_t most_cells = 1000;
constexpr std::size_t most_voters = 200;
constexpr std::size_t most_sources = 16;

class ballot {
 public:
  bool is_empty() const { return cells_ == 0; }
  bool is_full() const { return cells_ == most_cells; }

  void add(bytes cell, const cell_rules& rules, std::string_view symbol) {
    if (is_full() || rules.is_missing(cell)) return;
    ++cells_;
    found_.longest_cell = std::max(found_.longest_cell, cell.size());
    if (voters_.size() == most_voters || !voters_.emplace(cell).second) return;
    ++votes_for(content_of(strip_spaces(cell), rules, symbol));
  }

  /// Text wins only with more than `margin` times the votes of the runner-up.
  column_survey result(std::size_t margin) {
    if (is_empty()) return found_;
    found_.holds = content::numbers;
    for (const content rival : {content::dates, content::other_dates})
      if (votes_for(rival) > votes_for(found_.holds)) found_.holds = rival;
    if (votes_for(content::text) > margin * votes_for(found_.holds)) found_.holds = content::text;
    return found_;
  }

 private:
  std::size_t& votes_for(content kind) { return votes_[static_cast<std::size_t>(kind)]; }

  content content_of(std::string_view cell, const cell_rules& rules, std::string_view symbol) {
    const auto reads_with = [&](char point) {
      return scan_with_point(cell, point, symbol).status != number_status::invalid;
    };
    if (reads_with('.') || reads_with(',') || could_be_number(cell)) {
      found_.has_padded_numbers |=
          cell[0] == '+' || (cell.size() > 1 && cell[0] == '0' && is_digit(cell[1]));
      return content::numbers;
    }
    if (date_time date; rules.read(cell, date)) return content::dates;
    if (is_other_date(cell)) return content::other_dates;
    return has_common_unit(cell) ? content::numbers : content::text;
  }

  /// Like "12 kg" after "9 kg". As text, those would compare wrongly.
  bool has_common_unit(std::string_view cell) {
    const std::size_t end = cell.find_last_of("0123456789") + 1;
    if (end == 0 || !could_be_number(cell.substr(0, end))) return false;
    if (unit_.empty()) unit_ = cell.substr(end);
    return unit_ == cell.substr(end);
  }

  column_survey found_;
  std::size_t cells_ = 0;
  std::unordered_set<std::string> voters_;
  std::array<std::size_t, static_cast<std::size_t>(content::text) + 1> votes_{};
  std::string unit_;
};

}  // namespace

std::vector<column_survey> survey_columns(const table_input& table,
                                          const std::vector<std::size_t>& positions,
                                          filter_plan& filter, cell_rules rules) {
  selection selected{positions, {}};
  const row_filter placed = filter.placed_in(selected);
  rules.text_columns = static_cast<std::uint32_t>(selected.texts.size());
  const table_input rows = table.select(selected.texts, selected.numbers);
  const input_plan& plan = plan_of(rows);

  std::vector<ballot> passing(positions.size());
  std::vector<ballot> others(positions.size());
  const auto add_rows = [&](const record_batch& batch) {
    if (std::ranges::all_of(passing, &ballot::is_full)) return;
    for (std::size_t i = 0; i < batch.count; ++i) {
      const row cells = batch.get<row>(i);
      const bool passes = std::ranges::all_of(placed.conditions, [&](const condition& each) {
        return placed.judge(each, cells, rules) == row_filter::verdict::passes;
      });
      for (std::size_t column = 0; column < positions.size(); ++column)
        (passes ? passing : others)[column].add(cells[column], rules, plan.table.symbol);
    }
  };
  try {
    for (std::size_t i = 0; i < std::min(plan.sources.size(), most_sources); ++i) {
      // Of the pipes, only the first source keeps its start for the run.
      if (std::ranges::none_of(passing, &ballot::is_empty) ||
          (i != 0 && !probe_size(plan.sources[i])))
        break;
      if (const open_source file = plan.open(i, std::make_shared<source_log>());
          !file.columns.empty())
        scan_sample(file, add_rows);
    }
  } catch (const input_error&) {  // NOLINT(bugprone-empty-catch): the run reports it in its turn.
  }

  // Rows that are filtered out may be of another sort, so they must show text more clearly.
  constexpr std::size_t margin_for_others = 10;
  std::vector<column_survey> surveys(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i)
    surveys[i] = passing[i].is_empty() ? others[i].result(margin_for_others) : passing[i].result(1);
  return surveys;
}

}  // namespace twinfold::detail
