// The ways in which a frame can be asked for only some of its columns.
#pragma once
#include <span>

#include "formats/arrow/streams.hpp"

namespace twinfold::arrow {

struct table_access {
  std::vector<std::string> names;
  std::function<field(std::size_t column)> describe;
  /// Starts a pass whose batches have just those columns, in that order.
  std::function<batch_feed(std::span<const std::size_t> columns)> open;
  std::optional<std::uint64_t> rows = {};
  std::optional<gpu::array_place> place = {};
};

/// For a stream, which gives all its columns. Only its first batch can be read twice.
table_access access_stream(batch_stream stream, const std::string& name);

/// For a frame in memory. `load` gives a stream of one column, which is asked for once, when it is
/// first used. Each column keeps the chunks that it has.
table_access access_columns(std::vector<std::string> names, std::uint64_t rows,
                            std::function<batch_stream(std::size_t column)> load,
                            const std::string& name);

batch_stream stream_of_array(column_type type, array values, std::optional<int> gpu);

}  // namespace twinfold::arrow
