#pragma once
#include <functional>
#include <mutex>
#include <vector>

#include "engine/spill/block_store.hpp"
#include "engine/table.hpp"

namespace twinfold::detail {

/// Blocks of pairs on disk.
class spilled_pairs {
 public:
  spilled_pairs(pair_format format, const run_scope& scope);

  /// Any thread may call it. Blocks with one order must come in turn. `where` they lie may be the
  /// GPU.
  void add(const pair_list& pairs, device where = device::cpu);

  bool is_empty() const { return blocks_.empty(); }
  gpu::pair_extent extent() const;

  /// Loads the pairs in input order, as many at a time as `fits` allows, and a block at least.
  void for_each_slab(const std::function<bool(gpu::pair_extent)>& fits,
                     const std::function<void(pair_list)>& visit);

 private:
  /// The sizes of its keys and of its values, where those vary, and then the keys and the values.
  struct block {
    std::uint64_t order;
    gpu::pair_extent extent;
    stored_block stored;
  };

  pair_block place_in(word* words, std::uint64_t order, gpu::pair_extent extent) const;
  std::size_t words_for(gpu::pair_extent extent) const;

  pair_format format_;
  run_scope scope_;
  block_store store_;
  std::mutex mutex_;
  std::vector<block> blocks_;
};

}  // namespace twinfold::detail
