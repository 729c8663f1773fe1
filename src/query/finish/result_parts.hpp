// A result's rows, in parts that any thread of their owner can turn into column batches.
#pragma once
#include <functional>
#include <memory>
#include <vector>

#include "engine/sort/shuffled_ranges.hpp"
#include "formats/arrow/result_types.hpp"
#include "query/finish/result_batch.hpp"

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

/// What a reader does with the entries of a part.
class entry_reader {
 public:
  entry_reader(const group_query& query, entry_format format)
      : format_(format), finisher_(query, format), batch_(query) {}

  void read(entry_list sorted, const batch_consumer& consume) {
    for_each_slice(sorted, format_, groups_,
                   [&] { consume(batch_.assemble(finisher_.finish(groups_))); });
  }
  void read_nothing(const batch_consumer& consume) {
    consume(batch_.assemble(finisher_.finish_nothing()));
  }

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
  entry_format format_;
  finisher finisher_;
  result_batch batch_;
  std::vector<entry_list> groups_;
};

}  // namespace twinfold::detail
