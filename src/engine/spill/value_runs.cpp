// A run's entry has its number for a value. What the entry takes for its key is the job's key, of
// as many bytes as the tag says, and then the values, each after its size where those vary.
#include "engine/spill/value_runs.hpp"

#include <algorithm>
#include <utility>

#include "engine/sort/order_by_key.hpp"

namespace twinfold::detail {
namespace {

constexpr entry_format run_format{1};
constexpr int bits_for_values_of_rank = 44;
constexpr std::size_t longest_run = 16 << 10;
constexpr std::size_t runs_in_scratch = 256;
constexpr std::size_t keys_per_task = 4096;

numbered_key key_of_run(const word* entry, entry_format format) {
  return {{format.key(entry).data(), entry_format::tag(entry)}, *entry_format::value(entry)};
}

/// Appends values from `first` on, until `run` has `size` bytes more. Returns the next.
std::size_t append_values(const raw_column& values, std::size_t first, std::size_t end,
                          std::size_t size, byte_buffer& run) {
  if (!values.varies()) {
    const std::size_t count = std::min(end - first, divide_up(size, values.width));
    run.append({values.data + values.start_of(first), count * values.width});
    return first + count;
  }
  for (size += run.size(); first < end && run.size() < size; ++first) {
    const auto item_size = static_cast<std::uint32_t>(values[first].size());
    run.append({reinterpret_cast<const char*>(&item_size), sizeof item_size});
    run.append(values[first]);
  }
  return first;
}

void add_values(std::string_view run, std::size_t width, table_piece::items& into) {
  if (width != any_width) {
    into.data.append(run);
    into.sizes.resize(into.sizes.size() + run.size() / width);
    return;
  }
  while (!run.empty()) {
    const auto size = copy_object<std::uint32_t>(run.data());
    into.add({run.data() + sizeof size, size});
    run.remove_prefix(sizeof size + size);
  }
}

}  // namespace

value_runs::value_runs(const erased_job& job, const run_scope& scope)
    : job_(job),
      scope_(scope),
      writers_(scope),
      next_number_(scope.ranks().rank() << bits_for_values_of_rank) {}

void value_runs::add(const table_view& groups) {
  const std::size_t run_size =
      std::min(scope_.budget().scratch_per_thread() / runs_in_scratch, longest_run);
  share_tasks(
      divide_up(groups.size, keys_per_task), scope_.threads(), [&](std::size_t worker_index) {
        return
            [&, &out = (*writers_)[worker_index], run = byte_buffer()](std::size_t task) mutable {
              for (std::size_t i = task * keys_per_task;
                   i < std::min(groups.size, (task + 1) * keys_per_task); ++i) {
                const bytes key = groups.keys[i];
                for (std::size_t next = groups.first_value(i); next < groups.first_value(i + 1);) {
                  const std::uint64_t number = next_number_ + next;
                  run.clear();
                  run.append(key);
                  next = append_values(groups.values, next, groups.first_value(i + 1),
                                       std::max(run_size, key.size()), run);
                  *out.add(run_format, run.view(), static_cast<std::uint32_t>(key.size())) = number;
                  out.may_spill();
                }
              }
            };
      });
  next_number_ += groups.first_value(groups.size);
}

table value_runs::group() && {
  group_set runs = writers_->join(run_format);
  scope_.make_room_for_entry(writers_->longest_entry());
  writers_.reset();
  const auto fill = [&](std::span<const word* const> sorted, table_piece& piece) {
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      const bytes key = key_of_run(sorted[i], run_format).key;
      if (i == 0 || key != key_of_run(sorted[i - 1], run_format).key) {
        piece.keys.add(key);
        piece.group_sizes.push_back(0);
      }
      const std::size_t before = piece.values.sizes.size();
      add_values(std::string_view(run_format.key(sorted[i])).substr(key.size()),
                 job_.pairs.value_width, piece.values);
      piece.group_sizes.back() += static_cast<std::uint32_t>(piece.values.sizes.size() - before);
    }
  };
  return table_in_order(std::move(runs), order_of_keys(job_.order, run_format, key_of_run),
                        {.pairs = job_.pairs, .is_grouped = true}, scope_, fill);
}

}  // namespace twinfold::detail
