// The flags of every command that reads text or tables.
#pragma once
#include <string>

#include "command_line.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::cli {

void add_encoding_option(option_adder& add, std::string& encoding);
void add_date_format_option(CLI::App& parser, std::string& date_format);
void add_table_options(CLI::App& parser, table_options& options);

}  // namespace twinfold::cli
