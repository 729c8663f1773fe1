#pragma once
#include <memory>

#include "bindings.hpp"
#include "formats/arrow/moments.hpp"
#include "formats/arrow/streams.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::python {

struct shared_table {
  std::shared_ptr<const arrow::table> rows;
};

/// Takes the stream out of a capsule.
arrow::stream_reader reader_of(nb::handle capsule, std::string name);

/// By Python's own zones. It takes the GIL.
int zone_offset(const std::string& zone, std::int64_t seconds);

std::optional<format> format_in(const keywords& given);

}  // namespace twinfold::python
