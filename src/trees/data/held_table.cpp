#include "trees/data/held_table.hpp"

#include <algorithm>

#include "cluster/collectives.hpp"
#include "trees/model/model_body.hpp"
#include "trees/portable_math.hpp"

namespace twinfold::trees {
namespace {

bool learns_codes(const column_reading& column) {
  return column.is_text && column.codes == nullptr;
}

std::size_t count_with(role wanted, std::span<const column_reading> columns) {
  return static_cast<std::size_t>(std::ranges::count(columns, wanted, &column_reading::role));
}

/// Those of all threads and ranks, sorted.
std::vector<std::string> distinct_texts(std::span<const decoded_part> parts, std::size_t column,
                                        communicator& ranks) {
  std::vector<std::string> texts;
  const auto keep_distinct = [&] {
    std::ranges::sort(texts);
    texts.erase(std::ranges::unique(texts).begin(), texts.end());
  };
  for (const decoded_part& each : parts)
    for (const auto& [text, code] : each.notes.learnt[column]) texts.push_back(text);
  keep_distinct();
  texts = detail::gather_lists(ranks, texts);
  keep_distinct();
  return texts;
}

}  // namespace

held_table::held_table(std::vector<decoded_part> parts, std::span<const column_reading> columns,
                       std::span<const feature> known, const workers& threads, communicator& ranks)
    : width_(count_with(role::feature, columns)), texts_(columns.size()), present_(columns.size()) {
  std::vector<dictionary> codes(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!learns_codes(columns[i])) continue;
    if (i < known.size()) texts_[i] = known[i].categories;
    const dictionary before = dictionary_of(texts_[i]);
    std::vector<std::string> found = distinct_texts(parts, i, ranks);
    // The categories 0, 1, 2 and so on are then their own codes.
    if (columns[i].role == role::feature && std::ranges::all_of(found, is_integer_name))
      std::ranges::sort(found, {}, [](const std::string& name) { return std::stoll(name); });
    for (std::string& text : found) {
      if (const auto alike = find_category(before, text)) {
        codes[i].emplace(std::move(text), *alike);
      } else {
        codes[i].emplace(text, texts_[i].size());
        texts_[i].push_back(std::move(text));
      }
    }
  }

  std::vector<std::size_t> first_rows;
  for (const decoded_part& each : parts) {
    first_rows.push_back(count_);
    for (const decoded_part::block& block : each.blocks) count_ += block.size / columns.size();
  }
  features_ = large_array<float>(count_ * width_);
  targets_ = large_array<float>(count_);
  weights_ = large_array<float>(count_ * count_with(role::weight, columns));
  queries_ = large_array<std::int64_t>(count_ * count_with(role::query, columns));
  base_margins_ = large_array<float>(count_ * count_with(role::base_margin, columns));
  std::vector<std::vector<std::int64_t>> present(parts.size());
  threads.for_each(parts.size(), [&](std::size_t i, std::size_t) {
    present[i] = take(parts[i], columns, codes, first_rows[i]);
  });
  for (const std::vector<std::int64_t>& more : present)
    std::ranges::transform(present_, more, present_.begin(), std::plus());
  ranks.reduce(present_, communicator::operation::sum);
}

std::vector<std::int64_t> held_table::take(decoded_part& part,
                                           std::span<const column_reading> columns,
                                           std::span<const dictionary> codes, std::size_t row) {
  std::vector<std::vector<std::uint32_t>> recoded(columns.size());
  std::vector<std::size_t> to_recode;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (learns_codes(columns[i])) to_recode.push_back(i);
    recoded[i].resize(part.notes.learnt[i].size());
    for (const auto& [text, code] : part.notes.learnt[i]) recoded[i][code] = codes[i].at(text);
  }
  std::vector<std::int64_t> present(columns.size());
  float* next_base = base_margins_.data() + row * count_with(role::base_margin, columns);
  for (decoded_part::block& block : part.blocks) {
    for (std::size_t at = 0; at < block.size; at += columns.size(), ++row) {
      float* cells = block.cells.data() + at;
      for (const std::size_t i : to_recode) {
        if (is_missing(cells[i])) continue;
        const std::uint32_t code = recoded[i][same_bits<std::uint32_t>(cells[i])];
        if (columns[i].role == role::query) queries_.data()[row] = code;
        cells[i] = static_cast<float>(code);
        ++present[i];
      }
      std::copy_n(cells, width_, features_.data() + row * width_);
      for (std::size_t i = width_; i < columns.size(); ++i) {
        if (columns[i].role == role::target) targets_.data()[row] = cells[i];
        if (columns[i].role == role::weight) weights_.data()[row] = cells[i];
        if (columns[i].role == role::base_margin) *next_base++ = cells[i];
      }
    }
    block = {};  // So that the table is never in memory twice.
  }
  return present;
}

examples held_table::rows() const {
  return {.features = {features_.data(), count_, width_},
          .targets = targets(),
          .weights = {weights_.data(), weights_.size()},
          .base_margins = {base_margins_.data(), base_margins_.size()},
          .queries = {queries_.data(), queries_.size()}};
}

}  // namespace twinfold::trees
