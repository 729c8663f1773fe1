// The host's side of dates: checking a format, and naming the one that a cell seems to have.
#pragma once
#include <string>
#include <string_view>

#include "columns/date_time.hpp"

namespace twinfold::detail {

/// `format` with its shorthands spelled out. Throws usage_error.
std::string checked_date_format(std::string_view format);

/// Whether `cell` is a date in one of the common forms that need a format.
bool is_other_date(std::string_view cell);

/// What to tell the owner of a cell that `format` does not read.
std::string date_remedy(std::string_view cell, std::string_view format);

/// `cell` where that is ISO, and otherwise `date`, which was read from it, in that form.
std::string iso_text(std::string_view cell, const date_time& date);

}  // namespace twinfold::detail
