// The keys of `group`: taken apart into cells, and put in order.
#pragma once
#include <cstring>
#include <string_view>

#include "core/threads.hpp"
#include "jobs/group_job.hpp"
#include "mapreduce/range_sorter.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::detail {

/// Reads the cells that `group_job` wrote into a key, in turn.
class key_cells {
 public:
  key_cells(const word* entry, entry_format format, std::size_t key_columns)
      : rest_(format.key(entry)),
        left_(key_columns +
              (group_job::scale_of_tag(entry_format::tag(entry)) >= group_job::long_number ? 1
                                                                                           : 0)) {}

  std::string_view next() {
    if (--left_ == 0) return rest_;
    std::uint32_t size = static_cast<unsigned char>(rest_[0]);
    rest_.remove_prefix(1);
    if (size == group_job::long_cell) {
      std::memcpy(&size, rest_.data(), sizeof size);
      rest_.remove_prefix(sizeof size);
    }
    const std::string_view cell(rest_.data(), size);
    rest_.remove_prefix(size);
    return cell;
  }

 private:
  std::string_view rest_;
  std::size_t left_;
};

/// Whether two entries are parts of one group.
bool same_group(const word* a, const word* b, entry_format format, std::size_t key_columns);

/// Orders by each key column in turn: as numbers where all its cells are numbers or missing, and
/// otherwise by bytes. Finding that out takes a pass over the groups. `missing` is as for
/// `is_among_markers`.
sort_key_writer group_order(const group_set& groups, std::size_t key_columns,
                            const std::string& missing, thread_pool& threads);

}  // namespace twinfold::detail
