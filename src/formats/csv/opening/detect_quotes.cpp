// Styles differ only from a backslash or a padded quote on. So they are compared on a few stretches
// of the sample that start at such places, and a sample with none costs two searches.
#include "formats/csv/opening/detect_quotes.hpp"

#include <algorithm>

#include "formats/csv/opening/row_sample.hpp"
#include "formats/csv/quote_styles.hpp"
#include "formats/csv/range_survey.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t most_stretches = 8;
constexpr std::size_t stretch_size = 4 << 10;

/// Where the row starts that holds the byte at `offset`, which two more follow.
std::size_t start_of_row_at(std::string_view rows, std::size_t offset, const row_syntax& syntax) {
  const std::string_view before = rows.substr(0, offset);
  text_state state;
  return range_survey(before, {.kind = record_kind::rows}, syntax, count_text(before))
      .cut(state, {});
}

struct stretch {
  std::size_t size = 0;
  std::size_t faulty_bytes = 0;
};

/// The rows that start in the first `size` bytes. A `width` of 0 allows any.
stretch read_stretch(std::string_view rows, std::size_t size, const row_syntax& syntax,
                     std::size_t width) {
  stretch read;
  while (read.size < std::min(size, rows.size())) {
    const row_shape shape = measure_row(rows.substr(read.size), syntax);
    read.size += shape.size;
    if (shape.stray_quotes != 0 || shape.unclosed_quote) read.faulty_bytes += shape.size;
    if (!shape.is_blank && width != 0 && shape.fields != width) read.faulty_bytes += shape.size;
  }
  return read;
}

class style_judge {
 public:
  style_judge(std::string_view sample, const row_syntax& syntax, const table_options& options)
      : sample_(sample), rest_(sample), syntax_(syntax), checks_widths_(!options.ragged) {
    may_add_.has_backslashes = !options.escape && syntax.dialect.delimiter != '\\';
    may_add_.is_padded = syntax.dialect.delimiter != ' ';
    for (std::size_t i = 0; i < most_stretches && judge_next_stretch(); ++i) continue;
  }

  quote_style best() const { return syntax_.quotes; }
  /// What has been neither taken nor ruled out.
  quote_style open() const { return may_add_; }

 private:
  bool judge_next_stretch() {
    const char delimiter = syntax_.dialect.delimiter;
    const std::size_t place =
        std::min(may_add_.has_backslashes ? find_escaped_separator(rest_, delimiter) : rest_.size(),
                 may_add_.is_padded ? find_padded_quote(rest_, delimiter) : rest_.size());
    if (place >= rest_.size()) return false;
    const std::size_t start = start_of_row_at(rest_, place, syntax_);
    rest_.remove_prefix(start);
    size_ = place - start + stretch_size;

    const std::size_t faults = faults_with({});
    const std::size_t if_escaped = faults_with({.has_backslashes = true});
    const std::size_t if_padded = faults_with({.is_padded = true});
    const std::size_t if_both = faults_with({true, true});
    const std::size_t least = std::min({faults, if_escaped, if_padded, if_both});
    if (least < faults)
      syntax_.quotes = with({if_padded != least, if_escaped != least || if_padded == least});
    may_add_.has_backslashes &= !best().has_backslashes && std::min(if_escaped, if_both) <= least;
    may_add_.is_padded &= !best().is_padded && std::min(if_padded, if_both) == 0;
    rest_.remove_prefix(read_stretch(rest_, size_, syntax_, 0).size);
    return true;
  }

  quote_style with(quote_style more) const {
    return {best().has_backslashes || (more.has_backslashes && may_add_.has_backslashes),
            best().is_padded || (more.is_padded && may_add_.is_padded)};
  }

  std::size_t faults_with(quote_style more) const {
    row_syntax tried = syntax_;
    tried.quotes = with(more);
    std::size_t width = 0;
    std::size_t faults = 0;
    if (checks_widths_) {
      const std::string_view start = sample_.substr(0, stretch_size);
      width = row_sample(start, tried).usual_width();
      // The header has its say, though the stretch starts below it.
      faults = read_stretch(sample_, 1, tried, width).faulty_bytes;
    }
    return faults + read_stretch(rest_, size_, tried, width).faulty_bytes;
  }

  std::string_view sample_;
  std::string_view rest_;  // From the start of the stretch, which has about `size_` bytes.
  std::size_t size_ = 0;
  row_syntax syntax_;
  bool checks_widths_;
  quote_style may_add_;
};

}  // namespace

detected_quotes detect_quotes(std::string_view sample, row_syntax syntax,
                              const table_options& options) {
  if (syntax.splits_at_blanks) return {};
  syntax.quotes = {.has_backslashes = options.escape == escape_style::backslash};
  if (!syntax.dialect.quoting) return {syntax.quotes};
  const style_judge judge(sample, syntax, options);
  quote_style style = judge.best();
  // The first padded quote may come after the sample.
  style.is_padded |=
      judge.open().is_padded && (options.trim || has_spaces_after_delimiters(sample, syntax));
  return {style, judge.open().has_backslashes};
}

}  // namespace twinfold::detail
