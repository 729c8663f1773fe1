#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "trees/train/backend.hpp"
#include "trees/train/cpu/workers.hpp"

namespace twinfold::trees {
namespace {

class cpu_columns final : public sorted_columns {
 public:
  cpu_columns(const workers& threads, matrix_view<const float> cells, feature_range columns)
      : threads_(threads), rows_(cells.rows), count_(columns.size()), keys_(rows_ * count_) {
    constexpr std::size_t rows_per_task = 512;
    threads.for_each(detail::divide_up(rows_, rows_per_task), [&](std::size_t tile, std::size_t) {
      const std::size_t end = std::min(rows_, (tile + 1) * rows_per_task);
      for (std::size_t i = 0; i < count_; ++i) {
        const float* values = cells.data + columns.begin + i;
        std::uint32_t* keys = keys_.data() + i * rows_;
        for (std::size_t row = tile * rows_per_task; row < end; ++row)
          keys[row] = key_of(values[row * cells.width]);
      }
    });
    threads.for_each(count_, [&](std::size_t i, std::size_t) {
      hwy::Sorter()(keys_.data() + i * rows_, rows_, hwy::SortAscending());
    });
  }

  std::vector<column_summary> summarise() override {
    std::vector<column_summary> summaries(count_);
    threads_.for_each(count_,
                      [&](std::size_t i, std::size_t) { column(i).summarise(summaries[i], 0, 1); });
    return summaries;
  }

  std::vector<std::int64_t> count_up_to(std::span<const probe> probes) override {
    std::vector<std::int64_t> counts(probes.size());
    std::ranges::transform(probes, counts.begin(), [&](const probe& asked) {
      return column(asked.column).count_up_to(asked.limit, asked.least, asked.most);
    });
    return counts;
  }

 private:
  sorted_column<std::uint32_t> column(std::size_t i) const {
    return {keys_.data() + i * rows_, rows_};
  }

  workers threads_;
  std::size_t rows_;
  std::size_t count_;
  large_array<std::uint32_t> keys_;
};

class cpu_reader final : public array_reader {
 public:
  explicit cpu_reader(const executor& on) : threads_(on) {}

  std::optional<std::size_t> find_bad_cell(matrix_view<const float> cells,
                                           std::span<const cell_rule> rules) override {
    const auto first_in = [&](std::size_t begin, std::size_t end) -> std::optional<std::size_t> {
      for (std::size_t at = begin * cells.width; at < end * cells.width;)
        for (const cell_rule& rule : rules)
          if (!rule.allows(cells.data[at++])) return at - 1;
      return std::nullopt;
    };
    for (const std::optional<std::size_t> found : threads_.map_ranges(cells.rows, first_in))
      if (found) return found;
    return std::nullopt;
  }

  std::span<const float> on_host(std::span<const float> values,
                                 std::vector<float>& /*copy*/) override {
    return values;
  }

  std::size_t columns_per_sort(matrix_view<const float> cells) const override {
    return detail::divide_up(cells.width, 2);
  }

  std::unique_ptr<sorted_columns> sort(matrix_view<const float> cells,
                                       feature_range columns) override {
    return std::make_unique<cpu_columns>(threads_, cells, columns);
  }

 private:
  workers threads_;
};

}  // namespace

std::unique_ptr<array_reader> make_cpu_reader(const executor& on) {
  return std::make_unique<cpu_reader>(on);
}

}  // namespace twinfold::trees
