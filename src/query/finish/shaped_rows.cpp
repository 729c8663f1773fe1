#include "query/finish/shaped_rows.hpp"

#include "cluster/collectives.hpp"
#include "query/finish/pivot.hpp"
#include "query/finish/roll_up.hpp"
#include "query/finish/row_window.hpp"
#include "query/finish/top_k.hpp"

namespace twinfold::detail {
namespace {

/// Sorted ranges of finished rows, and after them a few that every rank has.
class finished_parts final : public result_parts {
 public:
  finished_parts(const group_query& query, std::vector<output_column> columns,
                 std::size_t cell_count)
      : query_(query), columns_(std::move(columns)), cell_count_(cell_count) {}

  void sort(group_set rows, const sort_key_writer& write_key, const row_order& order,
            const run_scope& scope) {
    ranges_.emplace(
        std::move(rows), entry_order{write_key}, scope,
        query_.is_sharded() ? range_owners::in_stretches : range_owners::in_turn_for_writing);
    const auto keys =
        static_cast<std::size_t>(std::ranges::count_if(columns_, &output_column::is_key));
    window_.emplace(*ranges_, order, std::span(query_.keys()).first(keys), cell_count_, scope);
    for (const row_window::part& each : window_->parts()) facts_.push_back(each.facts);
  }

  /// Returns how many they are.
  std::size_t end_with(std::vector<word> rows) {
    const std::size_t words = rows.size();
    last_words_ = std::move(rows);
    last_words_.resize(words + copy_slack);
    for_each_entry(std::span(last_words_).first(words), {},
                   [&](const word* row) { last_rows_.push_back(row); });
    if (words != 0)
      facts_.push_back(
          {.owner = facts_.empty() ? 0 : facts_.back().owner, .size = {last_rows_.size(), words}});
    return last_rows_.size();
  }

  const std::vector<range_facts>& facts() const override { return facts_; }

  reader make_reader() const override {
    struct workspace {
      result_batch batch;
      ordered_ranges::workspace sorting = {};
      std::vector<const word*> kept = {};
      finished_groups rows = {};
    };
    return
        [this, space = std::make_shared<workspace>(workspace{{query_, columns_, query_.round()}})](
            std::size_t part, const batch_consumer& consume) {
          entry_list rows = last_rows_;
          if (window_ && part < window_->parts().size()) {
            const row_window::part& own = window_->parts()[part];
            window_->select(own, ranges_->sorted(own.range, space->sorting), space->kept);
            rows = space->kept;
          }
          for (std::size_t first = 0; first < rows.size(); first += finisher::most_groups) {
            space->rows.read_rows(
                rows.subspan(first, std::min(finisher::most_groups, rows.size() - first)), {},
                cell_count_);
            consume(space->batch.assemble(space->rows));
          }
        };
  }

 private:
  const group_query& query_;
  std::vector<output_column> columns_;
  std::size_t cell_count_;
  std::optional<ordered_ranges> ranges_;
  std::optional<row_window> window_;
  std::vector<word> last_words_;
  std::vector<const word*> last_rows_;
  std::vector<range_facts> facts_;
};

/// Subtotals follow their runs of the leading keys, and within those the order is as asked.
sort_key_writer order_of_rows(const std::shared_ptr<const result_order>& order,
                              const group_query& query, std::size_t cell_count) {
  return [order, &query, cell_count](const word* row, byte_buffer& sort_key) {
    const order_encoder encoder = order->as_asked();
    const bytes key = group_key_of(row, {});
    const fixed_point* const cells = finished_row::cells_after(key);
    const row_place place = row_place::in(cells[cell_count - 1]);
    vector_writer write{
        sort_key.room_for((encoder.terms.size() + encoder.keys.size() + 2) *
                          encoder.longest_for(entry_format{}.words(row) * sizeof(word)))};
    for (std::size_t i = 0; query.shape().has_subtotals && i < encoder.keys.size(); ++i) {
      write(i == place.level ? '\1' : '\0');
      if (i == place.level || i + 1 == encoder.keys.size()) break;
      const auto* const term = std::ranges::find(encoder.terms, i, &sort_term::column);
      const sort_term own{0, term != encoder.terms.end() && term->descending};
      order_encoder one = order->by_key(i);
      if (term != encoder.terms.end()) one.terms = {&own, 1};
      one.write(
          cells_of_key(key, i, i + 1, query.keys()), [](std::size_t) { return cell_with_text(); },
          write);
    }
    if (place.level == encoder.keys.size())
      encoder.write(
          key,
          [&](std::size_t cell) {
            return cell_with_text{cells[cell], key.data()};
          },
          write);
    write_integer(place.rank, false, write);
    sort_key.keep_to(write.out);
  };
}

void append_rows(const finished_groups& rows, std::vector<word>& entries) {
  byte_buffer space;
  for (std::size_t i = 0; i < rows.keys.size(); ++i)
    std::ranges::copy(rows.write_row(i, {}, space), std::back_inserter(entries));
}

class row_shaper {
 public:
  row_shaper(const group_set& groups, const group_query& query, const run_scope& scope)
      : query_(query),
        shape_(query.shape()),
        scope_(scope),
        format_(groups.format),
        order_(std::make_shared<result_order>(query, groups, scope)),
        keys_(query.keys().size() - (shape_.has_pivot ? 1 : 0)),
        columns_(shape_.columns),
        cell_count_(shape_.outputs.size() + 1),
        asked_(shape_.order) {
    if (!shape_.has_pivot) return;
    pivot_.emplace(groups, query, *order_, scope);
    columns_ = pivot_->columns();
    cell_count_ = pivot_->cell_count();
    asked_ = resolve_order(shape_.asked, columns_.size(), columns_);
    order_->sort_by(asked_, columns_);
  }

  finished_result shape(group_set groups) && {
    if (shape_.needs_all_rows() || query_.keys().empty()) finish_all_rows(groups);
    auto parts = std::make_unique<finished_parts>(query_, columns_, cell_count_);
    const std::vector<word> total = shape_.has_total ? total_rows(groups) : std::vector<word>();

    group_set rows{};
    for (std::size_t level = 1; shape_.has_subtotals && level < keys_; ++level)
      rows.append(rows_of(roll_up(groups, level, keys_, query_, scope_), {0, level}, false));
    if (pivot_ && shape_.asked.top)
      rows.append(rows_of(roll_up(groups, keys_, keys_ + 1, query_, scope_),
                          {pivot::over_all_values, keys_}, false));
    if (query_.keys().empty())
      rows = rows_of_one_group();
    else
      rows.append(rows_of(std::move(groups), {0, keys_}, true));
    if (pivot_) rows = pivot_->spread(std::move(rows), scope_);

    parts->sort(std::move(rows), order_of_rows(order_, query_, cell_count_), asked_, scope_);
    const std::size_t total_count = parts->end_with(total);
    return {std::move(parts), std::move(columns_), total_count};
  }

 private:
  /// Calls make_use(worker_index) for each thread, and what that gives with the groups, finished.
  void finish(group_set groups, std::span<const std::size_t> skipped, auto&& make_use) const {
    const ordered_ranges ranges(std::move(groups), order_->of_groups(format_, skipped), scope_);
    scope_.share(ranges.own().size(), [&](std::size_t worker_index) {
      return [&, use = make_use(worker_index), space = ordered_ranges::workspace(),
              cells = finisher(query_, format_, skipped),
              slice = std::vector<entry_list>()](std::size_t task) mutable {
        entry_reader::for_each_slice(ranges.sorted(ranges.own()[task], space), format_, slice,
                                     [&] { use(cells.finish(slice)); });
      };
    });
  }

  std::vector<word> gather(const std::vector<word>& own) const {
    std::vector<word> all;
    for (const std::vector<word>& each : gather_values(scope_.ranks(), own))
      all.insert(all.end(), each.begin(), each.end());
    return all;
  }

  /// The aggregates that no total shows, and that may be costly or too large for the whole input.
  std::vector<std::size_t> unused_in_all_rows() const {
    std::vector<std::size_t> unused;
    if (shape_.has_total || query_.keys().empty()) return unused;
    for (std::size_t i = 0; i < query_.aggregates().size(); ++i)
      if (std::ranges::count(shape_.inputs,
                             result_shape::step_input{query_.keys().size() + i, true}) +
              std::ranges::count(shape_.lists, i) ==
          0)
        unused.push_back(i);
    return unused;
  }

  void finish_all_rows(group_set& groups) {
    const std::span keys(query_.keys());
    finish(keys.empty() ? std::move(groups) : roll_up(groups, 0, keys.size(), query_, scope_),
           unused_in_all_rows(), [this](std::size_t) {
             return [this](const finished_groups& all) { append_rows(all, all_rows_); };
           });
    all_rows_ = gather(all_rows_);
    if (all_rows_.empty()) {
      finisher cells(query_, format_);
      finished_groups& nothing = cells.finish_nothing();
      const std::string key = null_cells(keys);
      nothing.keys[0] = key;
      append_rows(nothing, all_rows_);
    }
    all_rows_.resize(all_rows_.size() + copy_slack);
  }
  const word* all_rows() const { return all_rows_.empty() ? nullptr : all_rows_.data(); }

  std::vector<word> outputs_of_all_rows(bool is_tested) const {
    std::vector<word> rows;
    fail_together(scope_.ranks(), [&] {
      finished_groups all;
      all.read_rows(std::array{all_rows()}, {}, query_.aggregates().size());
      output_rows(query_, all_rows()).make(all, 0, is_tested, [&](const finished_groups& made) {
        append_rows(made, rows);
      });
    });
    return rows;
  }

  group_set rows_of_one_group() const {
    std::vector<word> rows = outputs_of_all_rows(true);
    const std::size_t words = scope_.ranks().rank() == 0 ? rows.size() : 0;
    rows.resize(words + copy_slack);
    const entry_writers kept(scope_, 1);
    for_each_entry(std::span(rows).first(words), {},
                   [&](const word* row) { kept[0].add_copy(row, {}); });
    return kept.join({});
  }

  std::vector<word> total_rows(const group_set& groups) const {
    if (!pivot_) return outputs_of_all_rows(false);
    const group_set row =
        pivot_->spread(rows_of(roll_up(groups, 0, keys_, query_, scope_), {0, 0}, false), scope_);
    std::vector<word> own;
    for (word_buffer buffer; const stored_block& block : row.blocks)
      std::ranges::copy(block.load(buffer), std::back_inserter(own));
    return gather(own);
  }

  /// The rank of `place` is added to that of each row.
  group_set rows_of(group_set groups, row_place place, bool is_tested) const {
    const bool has_one_limit = asked_.limit && asked_.per == 0 && !pivot_ &&
                               std::max(*asked_.limit, asked_.offset) <= top_k::largest;
    const std::optional<std::uint64_t> wanted =
        has_one_limit ? std::optional(asked_.offset + *asked_.limit) : std::nullopt;
    const entry_writers kept(scope_);
    finish(std::move(groups), {}, [&](std::size_t worker_index) {
      return [=, outputs = std::make_unique<output_rows>(query_, all_rows()), entry = byte_buffer(),
              keep = top_entries(kept[worker_index], {}, order_of_rows(order_, query_, cell_count_),
                                 wanted, scope_.budget())](finished_groups& finished) mutable {
        outputs->make(finished, place.level, is_tested, [&](finished_groups& rows) {
          for (std::size_t i = 0; i < rows.keys.size(); ++i) {
            rows.cells.back()[i].low += place.rank;
            keep(rows.write_row(i, {}, entry).data());
          }
        });
      };
    });
    return kept.join({});
  }

  const group_query& query_;
  const result_shape& shape_;
  const run_scope& scope_;
  entry_format format_;
  std::shared_ptr<result_order> order_;
  std::size_t keys_;  // Of a row of the result, as are the next three.
  std::vector<output_column> columns_;
  std::size_t cell_count_;
  row_order asked_;
  std::optional<pivot> pivot_;
  std::vector<word> all_rows_;  // The finished row of the whole input, where one is needed.
};

}  // namespace

finished_result shape_rows(group_set groups, const group_query& query, const run_scope& scope) {
  row_shaper shaper(groups, query, scope);
  return std::move(shaper).shape(std::move(groups));
}

std::unique_ptr<const result_parts> listed_rows(const finished_groups& rows,
                                                const group_query& query,
                                                std::vector<output_column> columns) {
  auto parts = std::make_unique<finished_parts>(query, std::move(columns), rows.cells.size());
  std::vector<word> entries;
  append_rows(rows, entries);
  parts->end_with(std::move(entries));
  return parts;
}

}  // namespace twinfold::detail
