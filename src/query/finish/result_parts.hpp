// A result's rows, in parts that any thread of their owner can turn into column batches.
#pragma once
#include <functional>
#include <memory>
#include <vector>

#include "engine/sort/shuffled_ranges.hpp"
#include "formats/arrow/result_types.hpp"
#include "query/finish/output_rows.hpp"

namespace twinfold::detail {

/// A batch lasts for its call.
using batch_consumer = std::function<void(const column_batch&)>;

struct converted_result {
  std::vector<std::string>
      rounded_columns;  ///< In which a double stands for a whole number that it is not.
  arrow::table rows;
};

class result_parts {
 public:
  /// One thread's way to the batches of a part.
  using reader = std::function<void(std::size_t part, const batch_consumer&)>;

  virtual ~result_parts() = default;

  /// Those of all ranks.
  virtual const std::vector<range_facts>& facts() const = 0;
  virtual reader make_reader() const = 0;
  /// Nothing unless a GPU has the rows, and can give them those types.
  virtual std::optional<converted_result> convert_on_gpu(
      const std::vector<arrow::result_column>& /*columns*/) const {
    return {};
  }
};

struct finished_result {
  std::unique_ptr<const result_parts> parts;
  std::vector<output_column> columns;
  /// At the end.
  std::size_t total_rows = 0;
};

/// What a reader does with the entries of a part.
class entry_reader {
 public:
  entry_reader(const group_query& query, entry_format format)
      : format_(format),
        key_count_(query.keys().size()),
        finisher_(query, format),
        batch_(query, query.shape().columns, query.round()) {
    if (query.shape().is_computed) outputs_.emplace(query);
  }

  void read(entry_list sorted, const batch_consumer& consume) {
    for_each_slice(sorted, format_, groups_, [&] { pass_on(finisher_.finish(groups_), consume); });
  }
  void read_nothing(const batch_consumer& consume) { pass_on(finisher_.finish_nothing(), consume); }

  /// Fills `groups` with as many at a time as a finisher should have, and calls `use`.
  static void for_each_slice(entry_list sorted, entry_format format,
                             std::vector<entry_list>& groups, auto&& use) {
    groups.clear();
    for_each_group(sorted, format, [&](entry_list group) {
      groups.push_back(group);
      if (groups.size() < finisher::most_groups && group.end() != sorted.end()) return;
      use();
      groups.clear();
    });
  }

 private:
  void pass_on(finished_groups& groups, const batch_consumer& consume) {
    if (!outputs_) return consume(batch_.assemble(groups));
    outputs_->make(groups, key_count_, true,
                   [&](finished_groups& rows) { consume(batch_.assemble(rows)); });
  }

  entry_format format_;
  std::size_t key_count_;
  finisher finisher_;
  std::optional<output_rows> outputs_;
  result_batch batch_;
  std::vector<entry_list> groups_;
};

}  // namespace twinfold::detail
