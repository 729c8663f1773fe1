#include "formats/csv/opening/directives.hpp"

#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/row_sample.hpp"

namespace twinfold::detail {
namespace {

/// The way to split the rows that gives as many fields as `names` has.
std::optional<directives> match_fields(std::string_view names, std::string_view sample,
                                       row_syntax syntax, bool is_delimiter_given) {
  std::vector<directives> ways = {{'\t'}, {','}, {';'}, {'|'}, {' ', true}};
  if (is_delimiter_given) ways = {{syntax.dialect.delimiter, syntax.splits_at_blanks}};
  for (directives& way : ways) {
    syntax.dialect.delimiter = way.delimiter;
    syntax.splits_at_blanks = way.splits_at_blanks;
    const row_sample rows(sample, syntax);
    way.names = split_row(names, {{way.delimiter, false}, way.splits_at_blanks});
    if (way.names.size() == 1) way.names = split_row(names, {{' ', false}, true});
    if (way.names.size() == 1 || (rows.size() != 0 && rows.usual_width() != way.names.size()))
      continue;
    const bool has_header_too = rows.size() != 0 && rows.cells(0) == way.names;
    return has_header_too ? std::nullopt : std::optional(way);
  }
  return std::nullopt;
}

}  // namespace

std::optional<directives> read_directives(std::string_view sample, row_syntax syntax,
                                          bool is_delimiter_given) {
  constexpr std::string_view fields = "#fields";
  if (!syntax.comment.empty() && syntax.comment != "#") return std::nullopt;
  syntax.comment = "#";
  if (sample.starts_with("##gff-version") &&
      (!is_delimiter_given || syntax.dialect.delimiter == '\t'))
    return directives();
  std::uint64_t lines = 0;
  for (std::string_view rest = sample; rest.starts_with('#'); ++lines) {
    const line_extent extent = first_line_of(rest);
    const std::string_view line = rest.substr(0, extent.size);
    rest.remove_prefix(extent.whole_size());
    if (line.size() <= fields.size() || !holds(":\t", line[fields.size()]) ||
        !equal_but_for_case(line.substr(0, fields.size()), fields))
      continue;
    auto found = match_fields(strip_spaces(line.substr(fields.size() + 1)), rest, syntax,
                              is_delimiter_given);
    if (found) found->lines_before_names = lines;
    return found;
  }
  return std::nullopt;
}

}  // namespace twinfold::detail
