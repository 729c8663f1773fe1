// The messages for bad records.
#pragma once
#include <cstdint>
#include <string_view>

#include "formats/csv/chunk.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// Like `column "fare"`.
std::string column_label(const open_source& source, std::size_t field);

/// Whether a cell of `row` holds both the delimiter and a line break, as if a quote had gone
/// astray.
bool swallows_rows(std::string_view row, dialect rules);

/// `record` starts on `line`, and goes on for more than `source.longest` bytes.
input_error record_too_long(const open_source& source, std::uint64_t line, std::string_view record);

/// `row` starts on `line`, and the file ends inside one of its quotes.
input_error unclosed_quote(const open_source& source, std::uint64_t line, std::string_view row);

/// The line at `offset` in `part` is split at blanks, and leaves a quote open.
input_error unclosed_quote_in_line(const chunk& part, std::size_t offset);

/// The row at `offset` in `part` has a cell that `is_misquoted`.
input_error misquoted_row(const chunk& part, std::size_t offset);
/// Throws that error if `row`, the tidied first row of `source`, has one.
void check_quotes(const open_source& source, std::string_view row);

/// A rank's share ends inside a record: its end was guessed wrongly, or the file has changed.
input_error cut_inside_record(const open_source& source);

input_error partial_item(const open_source& source, std::size_t extra_bytes);

/// The row at `offset` in `part` has the wrong number of `fields`.
input_error wrong_width(const chunk& part, std::size_t offset, std::size_t fields);

/// Whether the job refused a number only because its column's decimal mark is not known.
bool is_ambiguous_number(const record_layout& layout, const record_batch& batch,
                         const record_fault& fault);

/// `refusal` as an exception, with the one that the job threw nested in it, if any.
std::exception_ptr with_cause(const input_error& refusal, const record_fault& fault);

/// The job refused a record of `batch`, which lies in `part`.
input_error refused_record(const chunk& part, const record_batch& batch, const record_fault& fault);

}  // namespace twinfold::detail
