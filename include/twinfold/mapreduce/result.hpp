#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "twinfold/core/statistics.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold {

/// What a job gave, as flat arrays. Its records are views that last as long as any copy of it:
///
///     map only              `output`, in input order
///     map and group         `keyed<key, column<value>>`, by key, the values in input order
///     map, group, reduce    `output`, by the key that gave it
///     map and combine       `keyed<key, value>`, by key
///
/// With `device::gpu` it stays on the GPU for a next job, until a call here needs its contents.
/// Past the limit on memory, its arrays are mapped from temporary files. With ranks, each has a
/// stretch of the records, in the order of the ranks, and a key is on one of them.
template <class Job>
class result {
 public:
  using value_type = detail::result_record<Job>;

  explicit result(detail::shared_result body) : body_(std::move(body)) {}

  std::size_t size() const { return detail::size_of(*body_); }
  bool empty() const { return size() == 0; }
  const statistics& stats() const { return detail::stats_of(*body_); }
  /// False while it lies in the GPU's memory alone.
  bool is_on_host() const { return detail::is_on_host(*body_); }

  value_type operator[](std::size_t index) const { return table().template get<value_type>(index); }
  auto begin() const { return iterator({table()}, 0); }
  auto end() const { return iterator({table()}, size()); }

  auto keys() const requires detail::is_keyed<value_type> {
    return column<typename parts::key>(table().keys, size());
  }
  /// Those of all keys, end to end; or the outputs, where they have no keys.
  auto values() const {
    if constexpr (is_grouped)
      return typename parts::value(table().values, table().first_value(size()));
    else
      return column<typename parts::value>(table().values, size());
  }
  /// Key i has the `values()` from `offsets()[i]` to `offsets()[i + 1]`.
  std::span<const index_t> offsets() const
      requires(detail::kind_of<Job> == detail::job_kind::group) {
    return {table().groups, size() + 1};
  }
  /// The tag that a record was emitted with. Those with one key are in the order of their tags.
  std::uint32_t tag(std::size_t index) const
      requires(detail::kind_of<Job> == detail::job_kind::combine) {
    return table().tags[index];
  }

  friend detail::job_input job_input_of(const result& earlier) {
    return {.earlier = earlier.body_.get()};
  }

 private:
  using parts = detail::parts_of_record<value_type>;
  static constexpr bool is_grouped = detail::is_column<typename parts::value>;

  struct records {
    detail::table_view table;
    value_type operator[](std::size_t index) const { return table.template get<value_type>(index); }
  };
  using iterator = detail::index_iterator<records, value_type>;

  const detail::table_view& table() const { return detail::host_view_of(*body_); }

  detail::shared_result body_;
};

}  // namespace twinfold
