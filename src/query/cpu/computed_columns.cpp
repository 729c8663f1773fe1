#include "query/cpu/computed_columns.hpp"

#include "query/cpu/first_fault.hpp"

namespace twinfold::cpu {

using namespace detail;

column_batch computed_columns::place(const column_batch& input) {
  if (query_.computed().empty()) return input;
  placed_.resize(query_.column_count());
  for (std::size_t i = 0; i < input.column_count; ++i)
    placed_[query_.input_places()[i]] = input.columns[i];
  return {input.rows, placed_.data(), placed_.size(), input.positions, input.first_position};
}

std::size_t computed_columns::input_at(std::size_t place) const {
  // A computed text may be no date. The first column that it reads then takes the blame.
  const auto computed = std::ranges::find(query_.computed(), place, &expr::computed_column::place);
  if (computed != query_.computed().end()) place = query_.program().first_column_of(computed->node);
  const std::vector<std::uint32_t>& places = query_.input_places();
  return static_cast<std::size_t>(std::ranges::find(places, place) - places.begin());
}

column_batch computed_columns::with_columns(const column_batch& batch) {
  all_.assign(batch.columns, batch.columns + batch.column_count);
  for (const auto& [place, node, is_text] : query_.computed())
    if (values_.has_evaluated(node)) all_[place] = values_.as_column(node, is_text);
  return {batch.rows, all_.data(), all_.size(), batch.positions, batch.first_position};
}

column_batch computed_columns::apply(const column_batch& placed) {
  if ((query_.computed().empty() && unmatched.empty()) || placed.rows == 0) return placed;
  values_.start(placed);
  for (std::size_t i = 0; i < unmatched.size(); ++i) {
    const expr::node_id partners = query_.lookups()[i].partners();
    if (values_.first_fault(partners)) throw batch_has_fault{};
    if (const expr::value_vector& rows = values_.evaluate(partners); rows.missing != nullptr)
      unmatched[i] +=
          static_cast<std::uint64_t>(std::count(rows.missing, rows.missing + placed.rows, 1));
  }
  column_batch batch = placed;
  if (const std::optional<expr::node_id> test = query_.row_test()) {
    if (values_.first_fault(*test)) throw batch_has_fault{};
    const expr::value_vector flags = values_.evaluate(*test);
    selection_.resize(batch.rows);
    std::size_t kept = 0;
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      selection_[kept] = row;
      kept += expr::is_true(flags[row]) ? 1 : 0;
    }
    if (kept == 0) return {};
    batch = passing_.take(batch, std::span(selection_).first(kept), query_.needs_positions());
    if (kept != placed.rows) values_.start(batch);
  }
  for (const expr::computed_column& each : query_.computed())
    if ((each.node != query_.row_test() || query_.aggregates_row_test()) &&
        values_.first_fault(each.node))
      throw batch_has_fault{};
  return with_columns(batch);
}

column_batch computed_columns::compute_all(const column_batch& placed) {
  values_.start(placed);
  for (const bound_lookup& each : query_.lookups()) values_.evaluate(each.partners());
  for (const expr::computed_column& each : query_.computed()) values_.evaluate(each.node);
  return with_columns(placed);
}

}  // namespace twinfold::cpu
