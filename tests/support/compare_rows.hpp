#pragma once
#include <string>
#include <vector>

#include "twinfold/twinfold.hpp"

namespace test {

/// Reads `columns` of `text` with the engine, and with the plain reader from where the engine has
/// found the data to start. Returns how the two differ, or nothing. `text` is plain UTF-8.
std::string compare_rows(const std::string& text, const twinfold::table_options& options,
                         const std::vector<std::size_t>& columns, const twinfold::context& ctx);

}  // namespace test
