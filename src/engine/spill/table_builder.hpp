// Makes a table from its start to its end: in memory if the budget has room for all that it may
// come to, and otherwise in files, which it then maps.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/byte_buffer.hpp"
#include "core/temporary_file.hpp"
#include "engine/run_scope.hpp"
#include "engine/table.hpp"

namespace twinfold::detail {

struct table_shape {
  pair_format pairs;
  bool is_grouped = false;
  bool has_tags = false;
};

/// Neighbouring records, which any thread can make ready.
struct alignas(64) table_piece {
  struct items {
    byte_buffer data;
    std::vector<std::uint32_t> sizes;

    void add(bytes item) {
      copy_item(data.extend(item.size()), item);
      sizes.push_back(static_cast<std::uint32_t>(item.size()));
    }
  };

  items keys;
  items values;
  std::vector<std::uint32_t> tags;
  /// For groups, the number of values of each key. The first key may be the last of the piece
  /// before.
  std::vector<std::uint32_t> group_sizes;

  void clear();
};

class table_builder {
 public:
  table_builder(table_shape shape, std::size_t most_bytes, const run_scope& scope);

  void add(const table_piece& piece);
  /// For a table with no groups or tags.
  void add(const pair_block& block);
  table finish();

 private:
  class array {
   public:
    void open(bool is_on_disk, std::size_t most_bytes, const run_scope& scope);
    void append(std::span<const std::byte> more);
    /// Null if it was never opened.
    char* finish(owned_memory& owner);

   private:
    std::shared_ptr<mapped_pages> pages_;
    std::size_t size_ = 0;
    std::optional<temporary_file> file_;
    traffic* spilled_ = nullptr;
  };

  /// Each item has a size, and the running total of those is an array.
  struct offsets {
    array starts;
    index_t total = 0;

    void add(std::span<const std::uint32_t> sizes);
    index_t* finish(owned_memory& owner);
  };

  struct column {
    std::size_t width = 0;
    std::size_t count = 0;
    std::size_t bytes = 0;
    array data;
    offsets ends;

    void add(std::string_view items, const std::uint32_t* sizes, std::size_t how_many);
    raw_column finish(owned_memory& owner);
  };

  table_shape shape_;
  bool is_on_disk_;
  column keys_;
  column values_;
  offsets groups_;
  array tags_;
  std::string last_key_;
};

}  // namespace twinfold::detail
