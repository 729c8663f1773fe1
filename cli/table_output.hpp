// What the commands that read or write a table offer and say alike.
#pragma once
#include <optional>

#include "command_line.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::cli {

void add_format_option(option_adder& add, std::optional<format>& chosen);

/// The warnings, and the rows that were skipped.
void say_what_was_left_out(const statistics& stats);

}  // namespace twinfold::cli
