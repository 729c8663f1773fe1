// Tables in and out through Arrow's C interfaces, with no copy.
#pragma once
#include <memory>
#include <string>
#include <vector>

#include "formats/arrow/abi.hpp"
#include "formats/arrow/table.hpp"

namespace twinfold::arrow {

/// What a struct at the top is. Anything else is a table of one column.
enum class top_level { table, one_column };

// Each takes its stream or array over, and throws input_error, which calls it `name`.
batch_stream import_stream(c_stream& stream, const std::string& name,
                           top_level holds = top_level::table);
batch_stream import_stream(c_device_stream& stream, const std::string& name,
                           top_level holds = top_level::table);
batch_stream import_array(const c_schema& schema, c_device_array& array, const std::string& name,
                          top_level holds = top_level::table);

c_schema export_schema(const std::vector<field>& fields);
/// `rows` must be on the host.
c_stream export_stream(std::shared_ptr<const table> rows);

}  // namespace twinfold::arrow
