#include "formats/csv/opening/row_sample.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "formats/csv/opening/open_source.hpp"

namespace twinfold::detail {

bool is_ruled_line(std::string_view row, char delimiter, std::size_t least) {
  std::size_t run = 0;
  std::size_t longest = 0;
  for (const char byte : row) {
    run = byte == '-' || byte == '=' ? run + 1 : 0;
    if (run == 0 && byte != delimiter && !holds("+:| \t\"", byte)) return false;
    longest = std::max(longest, run);
  }
  return longest >= least;
}

std::size_t count_sure_delimiters(std::string_view row, dialect rules) {
  const auto has_digit = [&](std::size_t at) { return at < row.size() && is_digit(row[at]); };
  const auto may_be_text = [&](std::size_t at) {
    return rules.delimiter == ',' &&
           ((has_digit(at - 1) && has_digit(at + 1)) || row.substr(at + 1, 1) == " ");
  };
  const std::vector<std::size_t> delimiters = find_delimiters(row, rules);
  return delimiters.size() -
         static_cast<std::size_t>(std::ranges::count_if(delimiters, may_be_text));
}

bool has_spaces_after_delimiters(std::string_view text, const row_syntax& syntax) {
  const std::vector<std::size_t> delimiters = find_delimiters(text, syntax.dialect, syntax.quotes);
  const auto is_spaced = [&](std::size_t at) {
    return at + 1 == text.size() || text[at + 1] == ' ';
  };
  return syntax.dialect.delimiter != ' ' && !delimiters.empty() &&
         delimiters[0] + 1 < text.size() && std::ranges::all_of(delimiters, is_spaced);
}

row_sample::row_sample(std::string_view text, const row_syntax& syntax, std::string_view missing)
    : text_(text), syntax_(syntax), missing_(missing) {
  // Files of genes and the like start with thousands of lines like "##contig=...".
  constexpr std::size_t most_hashed = 16 << 10;
  std::size_t hashed = 0;
  std::map<std::size_t, std::size_t> counts = {{1, 0}};
  for (bool follows_blank = false; !text.empty() && rows_.size() < hashed + most_rows;) {
    if (text[0] == '\n' || text[0] == '\r') {
      text.remove_prefix(1);
      follows_blank = true;
      continue;
    }
    const row_shape shape = measure_row(text, syntax);
    const std::string_view own = text.substr(0, shape.size - shape.end_size);
    text.remove_prefix(shape.size);
    if (!rows_.empty() && is_ruled_line(own, syntax.dialect.delimiter)) continue;
    const bool may_be_cut_off =
        shape.end_size == 0 && rows_.size() > 1 && shape.fields < usual_width_;
    if (!shape.is_blank && !may_be_cut_off) {
      if (hashed == rows_.size() && hashed < most_hashed && own.starts_with("##"))
        ++hashed;
      else if (shape.fields > 1 && ++counts[shape.fields] >= counts[usual_width_])
        usual_width_ = shape.fields;
      rows_.push_back({own, shape, follows_blank});
    }
    follows_blank = shape.is_blank && !syntax.is_comment(own);
  }
  split_.resize(rows_.size());
}

std::size_t row_sample::count_of_width(std::size_t width, std::size_t first) const {
  return static_cast<std::size_t>(std::ranges::count(rows().subspan(first), width, &row::width));
}

std::string_view row_sample::last_text_from(std::size_t index) const {
  if (text_.size() >= sample_size) return {};
  return text_.substr(static_cast<std::size_t>(rows_[index].text.data() - text_.data()));
}

bool row_sample::ends_in_delimiter(std::size_t index) const {
  return rows_[index].text.ends_with(syntax_.dialect.delimiter);
}

bool row_sample::end_in_extra_delimiter(std::size_t header) const {
  std::size_t ending_so = 0;
  for (std::size_t index = header + 1; index < size(); ++index)
    if (rows_[index].width() == rows_[header].width() + 1 && ends_in_delimiter(index)) ++ending_so;
  return ending_so != 0 && 2 * ending_so >= size() - header;
}

std::vector<column_kind> row_sample::columns_from(std::size_t first, std::size_t width) const {
  constexpr std::size_t rows_typed = 16;
  std::vector<std::span<const cell_kind>> typed;
  for (std::size_t index = first; index < size() && typed.size() < rows_typed; ++index) {
    const row& each = rows_[index];
    const bool repeats_header = first != 0 && without_mark(each.text) == rows_[first - 1].text;
    if (each.width() + 1 >= width && each.width() <= width + 1 && !repeats_header)
      typed.push_back(kinds(index));
  }
  if (typed.empty() && first < size()) typed.push_back(kinds(first));
  return kinds_of_columns(typed, width);
}

const row_sample::split_cells& row_sample::split(std::size_t index) const {
  split_cells& made = split_[index];
  if (!made.cells.empty() || rows_[index].shape.unclosed_quote) return made;
  made.cells = split_row(rows_[index].text, syntax_);
  made.kinds.reserve(made.cells.size());
  for (const std::string& cell : made.cells) made.kinds.push_back(kind_of(cell));
  return made;
}

}  // namespace twinfold::detail
