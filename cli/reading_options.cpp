#include "reading_options.hpp"

#include "core/text.hpp"
#include "formats/csv/delimiter_name.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* reading_heading = "Reading (--stats shows what was detected)";

std::uint64_t parse_lines(std::string_view flag, const std::string& text) {
  return parse_number<std::uint64_t>(flag, text, 0, "a number of lines");
}

}  // namespace

void add_encoding_option(option_adder& add, std::string& encoding) {
  add.value("--encoding", "NAME", "Like windows-1252, shift-jis or gbk; otherwise UTF-8",
            [&](const std::string& name) { encoding = name; });
}

void add_date_format_option(CLI::App& parser, std::string& date_format) {
  option_adder(parser, reading_heading)
      .value("--date-format", "FORMAT",
             "Of dates that are not ISO, like '%d.%m.%Y', unix or unix-ms",
             [&](const std::string& format) { date_format = format; });
}

void add_table_options(CLI::App& parser, table_options& options) {
  option_adder add(parser, reading_heading);
  add.value("--delimiter", "CHAR", R"(One character, tab, \001, or space for runs of blanks)",
            [&](const std::string& text) {
              if (!detail::set_delimiter(text, options))
                throw_bad_value("--delimiter", text, detail::delimiter_names);
            });
  add.choice<bool>("--quote", {{"double", true}, {"none", false}},
                   "none makes \" an ordinary character", options.quoting);
  add.choice<escape_style>("--escape",
                           {{"backslash", escape_style::backslash}, {"none", escape_style::none}},
                           R"(backslash reads \" as a quote, as MySQL writes it)", options.escape);
  add.flag("--header", "The first row names the columns, though it looks like data", [&] {
    options.header = true;
    options.detect_header = false;
  });
  add.flag("--no-header", "The first row is data; give columns by number",
           [&] { options.header = false; });
  add.value("--names", "A,B,...", "Name the columns of a file with no header",
            [&](const std::string& names) {
              for (const std::string_view name : detail::split(names, ','))
                options.names.emplace_back(name);
            });
  add.choice<log_format>("--log",
                         {{"common", log_format::common}, {"combined", log_format::combined}},
                         "Read an access log of Apache or nginx", options.log);
  add.choice<unnamed_column>(
      "--unnamed", {{"first", unnamed_column::first}, {"last", unnamed_column::last}},
      "The column that a header one field short leaves out", options.unnamed);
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
  add.flag("--allow-missing-columns", "A column that a file lacks is missing in its rows",
           [&] { options.allow_missing_columns = true; });
  add.choice<decimal_mark>("--decimal",
                           {{"point", decimal_mark::point}, {"comma", decimal_mark::comma}},
                           "The decimal mark of the number columns", options.decimal);
  add.value("--symbol", "TEXT", "A currency or unit that numbers may have",
            [&](const std::string& text) { options.symbol = text; });
  add.value("--missing", "TEXT", "Also marks a missing number; may repeat",
            [&](const std::string& text) { options.missing.push_back(text); });
}

}  // namespace twinfold::cli
