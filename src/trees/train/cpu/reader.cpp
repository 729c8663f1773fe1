#include <algorithm>

#include "trees/data/host_columns.hpp"
#include "trees/train/backend.hpp"

namespace twinfold::trees {
namespace {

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

  void weigh_rows(std::vector<std::uint32_t> weights) override { weights_ = std::move(weights); }

  std::size_t columns_per_sort(matrix_view<const float> cells) const override {
    return detail::divide_up(cells.width, weights_.empty() ? 2 : 6);
  }

  std::unique_ptr<sorted_columns> sort(matrix_view<const float> cells,
                                       index_range features) override {
    constexpr std::size_t rows_per_task = 512;
    large_array<std::uint32_t> keys(cells.rows * features.size());
    std::vector<host_columns::column_keys> columns(features.size());
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i] = {{keys.data() + i * cells.rows, cells.rows},
                    weights_.empty() ? nullptr : weights_.data()};
    threads_.for_each(detail::divide_up(cells.rows, rows_per_task),
                      [&](std::size_t tile, std::size_t) {
                        const std::size_t end = std::min(cells.rows, (tile + 1) * rows_per_task);
                        for (std::size_t i = 0; i < columns.size(); ++i) {
                          const float* values = cells.data + features.begin + i;
                          for (std::size_t row = tile * rows_per_task; row < end; ++row)
                            columns[i].keys[row] = key_of(values[row * cells.width]);
                        }
                      });
    return std::make_unique<host_columns>(threads_, columns, std::move(keys));
  }

 private:
  workers threads_;
  std::vector<std::uint32_t> weights_;
};

}  // namespace

std::unique_ptr<array_reader> make_cpu_reader(const executor& on) {
  return std::make_unique<cpu_reader>(on);
}

}  // namespace twinfold::trees
