#pragma once
#include "formats/arrow/table_access.hpp"
#include "formats/column_source.hpp"
#include "twinfold/io/source.hpp"

namespace twinfold::arrow {

/// A source of Arrow's arrays, which are viewed where they lie. Messages call it `name`.
source frame_source(table_access access, const std::string& name, detail::zone_rules zones = {});

}  // namespace twinfold::arrow
