#include "query/finish/finisher.hpp"

#include <cstring>

namespace twinfold::detail {
namespace {

const word* usual_state_of(entry_list group) {
  const word* found = nullptr;
  for (const word* entry : group) {
    const std::uint32_t tag = entry_format::tag(entry);
    if (tag != 0 && !entry_tag::is_attachment(tag)) return nullptr;
    if (tag == 0) found = entry_format::value(entry);
  }
  return found;
}

template <class Aggregate>
TWINFOLD_DETAIL_INLINE fixed_point finish_quickly(const Aggregate& aggregate, const word* state) {
  if constexpr (finishes_from_state<Aggregate>)
    if (state != nullptr) return aggregate.finish(state_view{state}, home_scale);
  return unfinished();
}

}  // namespace

std::span<const word> finished_groups::write_row(std::size_t group, entry_format format,
                                                 byte_buffer& space) const {
  const bytes key = keys[group];
  std::size_t size = finished_row::size_before_texts(key.size(), cells.size());
  std::size_t next_text = size;
  for (const std::vector<fixed_point>& column : cells)
    if (has_text(column[group])) size += text_of(column[group], texts.text()).size();

  const std::size_t words = format.words_for(size);
  auto* const entry = reinterpret_cast<word*>(space.room_for((words + copy_slack) * sizeof(word)));
  std::fill_n(entry, words, 0);
  *entry = entry_format::header(size, entry_tag::row | static_cast<std::uint32_t>(key.size()));
  char* const row = reinterpret_cast<char*>(entry + format.key_offset());
  std::ranges::copy(key, row);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    fixed_point cell = cells[i][group];
    if (has_text(cell)) {
      const bytes text = text_of(cell, texts.text());
      std::ranges::copy(text, row + next_text);
      cell = with_text_at(cell, std::exchange(next_text, next_text + text.size()));
    }
    std::memcpy(row + finished_row::size_before_texts(key.size(), i), &cell, sizeof cell);
  }
  return {entry, words};
}

void finished_groups::clear(std::size_t cell_count) {
  keys.clear();
  cells.resize(cell_count);
  for (std::vector<fixed_point>& column : cells) column.clear();
  texts.clear();
}

void finished_groups::read_rows(entry_list rows, entry_format format, std::size_t cell_count) {
  clear(cell_count);
  for (const word* row : rows) {
    const bytes key = keys.emplace_back(group_key_of(row, format));
    for (std::size_t i = 0; i < cell_count; ++i)
      cells[i].push_back(texts.add_copy(finished_row::cells_after(key)[i], key.data()));
  }
}

void finisher::start(std::size_t groups) {
  done_.keys.resize(groups);
  done_.cells.resize(query_.aggregates().size());
  for (std::vector<fixed_point>& column : done_.cells) column.resize(groups);
  done_.texts.clear();
}

bool finisher::skips(std::size_t aggregate) {
  const bool is_skipped = std::ranges::count(skipped_, aggregate) != 0;
  if (is_skipped) std::ranges::fill(done_.cells[aggregate], missing_number());
  return is_skipped;
}

finished_groups& finisher::finish(std::span<const entry_list> groups) {
  start(groups.size());
  states_.resize(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    done_.keys[i] = group_key_of(groups[i][0], format_);
    states_[i] = usual_state_of(groups[i]);
  }
  for (std::size_t index = 0; index < done_.cells.size(); ++index) {
    const auto finish_all = [&, cells = done_.cells[index].data()](const auto& aggregate) {
      for (std::size_t i = 0; i < groups.size(); ++i) {
        cells[i] = finish_quickly(aggregate, states_[i]);
        if (cells[i].scale != result_scale::unfinished) continue;
        const bytes key = done_.keys[i];
        cells[i] = entry_tag::is_row(entry_format::tag(groups[i][0]))
                       ? done_.texts.add_copy(finished_row::cells_after(key)[index], key.data())
                       : aggregate.finish(group_view({groups[i], format_, scratch_},
                                                     query_.layout(), query_.rules()),
                                          done_.texts);
      }
    };
    if (!skips(index)) std::visit(finish_all, query_.aggregates()[index]);
  }
  return done_;
}

void finisher::finish_alone(const group_entries& entries) {
  const group_view group(entries, query_.layout(), query_.rules());
  for (std::size_t index = 0; index < done_.cells.size(); ++index)
    if (!skips(index))
      done_.cells[index][0] =
          std::visit([&](const auto& aggregate) { return aggregate.finish(group, done_.texts); },
                     query_.aggregates()[index]);
}

finished_groups& finisher::finish_large(const group_set& entries, const run_scope& alone) {
  start(1);
  finish_alone({entries, alone, scratch_});
  const stored_block& first = *std::ranges::find_if(entries.blocks, &stored_block::size);
  word_buffer buffer;
  const fixed_point key = done_.texts.add_text(group_key_of(first.load(buffer).data(), format_));
  done_.keys[0] = text_of(key, done_.texts.text());
  return done_;
}

finished_groups& finisher::finish_nothing() {
  start(1);
  finish_alone({entry_list(), format_, scratch_});
  return done_;
}

fixed_point finish_state(const group_query& query, std::size_t aggregate, const word* entry,
                         cell_store& texts) {
  const auto finish = [&](const auto& chosen) {
    const fixed_point cell = finish_quickly(chosen, entry_format::value(entry));
    if (cell.scale != result_scale::unfinished) return cell;
    finishing_scratch scratch;
    const state_layout& layout = query.layout();
    return chosen.finish(group_view({{&entry, 1}, layout.format(), scratch}, layout, query.rules()),
                         texts);
  };
  return std::visit(finish, query.aggregates()[aggregate]);
}

}  // namespace twinfold::detail
