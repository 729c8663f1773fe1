// The messages for bad records.
#pragma once
#include <cstdint>
#include <string_view>

#include "io/chunk.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// `record` starts on `line`, and goes on for more than `longest_record` bytes.
input_error record_too_long(const open_source& source, std::uint64_t line, std::string_view record);

/// `row` starts on `line`, and the file ends inside one of its quotes.
input_error unclosed_quote(const open_source& source, std::uint64_t line, std::string_view row);

input_error partial_item(const open_source& source, std::size_t extra_bytes);

/// The row at `offset` in `part` has the wrong number of `fields`.
input_error wrong_width(const chunk& part, std::size_t offset, std::size_t fields);

/// The job refused a record of `batch`, which lies in `part`.
input_error refused_record(const chunk& part, const record_batch& batch, const record_fault& fault);

}  // namespace twinfold::detail
