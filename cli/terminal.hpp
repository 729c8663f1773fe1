#pragma once
#include <string>
#include <string_view>

#include "twinfold/io/output.hpp"
#include "twinfold/schedule/plan.hpp"

namespace twinfold::cli {

/// To standard output. Throws output_error.
void print(std::string_view text);

/// To standard error, as a line from the program.
void say(const std::string& message);

/// The width and colour that suit `destination`. It heeds COLUMNS, NO_COLOR and TERM=dumb.
text_style style_for(output& destination);

}  // namespace twinfold::cli
