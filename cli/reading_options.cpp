#include "reading_options.hpp"

namespace twinfold::cli {
namespace {

void set_delimiter(const std::string& text, table_options& options) {
  options.split_at_blanks = text == "space";
  if (options.split_at_blanks)
    options.delimiter.reset();
  else if (text == "tab" || text == "\\t")
    options.delimiter = '\t';
  else if (text.size() == 1)
    options.delimiter = text[0];
  else
    throw_bad_value("--delimiter", text, "one ASCII character, tab or space");
}

std::uint64_t parse_lines(std::string_view flag, const std::string& text) {
  return parse_number<std::uint64_t>(flag, text, 0, "a number of lines");
}

}  // namespace

void add_encoding_option(option_adder& add, std::string& encoding) {
  add.value("--encoding", "NAME", "Like windows-1252, shift-jis or gbk; otherwise UTF-8",
            [&](const std::string& name) { encoding = name; });
}

void add_table_options(CLI::App& parser, table_options& options) {
  option_adder add(parser, "Reading (--stats shows what was detected)");
  add.value("--delimiter", "CHAR", "One character, tab, or space for runs of blanks",
            [&](const std::string& text) { set_delimiter(text, options); });
  add.choice<bool>("--quote", {{"double", true}, {"none", false}},
                   "none makes \" an ordinary character", options.quoting);
  add.flag("--no-header", "The first row is data; give columns by number",
           [&] { options.header = false; });
  add_encoding_option(add, options.encoding);
  add.value("--skip", "N", "The lines above the header",
            [&](const std::string& text) { options.skip = parse_lines("--skip", text); });
  add.value(
      "--skip-footer", "N", "The lines at the end that are not data",
      [&](const std::string& text) { options.skip_footer = parse_lines("--skip-footer", text); });
  add.value("--comment", "PREFIX", "Leave out lines that start with this",
            [&](const std::string& text) {
              if (text.empty()) throw_bad_value("--comment", text, "a prefix, like '#'");
              options.comment = text;
            });
  add.flag("--ragged", "Rows may differ in length", [&] { options.ragged = true; });
  add.flag("--trim", "Keys lose the spaces around them", [&] { options.trim = true; });
  add.flag("--skip-bad-rows", "Leave bad rows out, and report them",
           [&] { options.skip_bad_rows = true; });
  add.choice<decimal_mark>("--decimal",
                           {{"point", decimal_mark::point}, {"comma", decimal_mark::comma}},
                           "The decimal mark of the number columns", options.decimal);
  add.value("--symbol", "TEXT", "A currency or unit that numbers may have",
            [&](const std::string& text) { options.symbol = text; });
  add.value("--missing", "TEXT", "Also marks a missing number; may repeat",
            [&](const std::string& text) { options.missing.push_back(text); });
}

}  // namespace twinfold::cli
