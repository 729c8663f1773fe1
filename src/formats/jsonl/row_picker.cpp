#include "formats/jsonl/row_picker.hpp"

#include <algorithm>

#include "formats/jsonl/open_lines.hpp"

namespace twinfold::jsonl {

std::exception_ptr row_picker::pick(detail::chunk& part) {
  const std::shared_ptr<const picking> picked = part.origin.source->json;
  const detail::open_source& source = picked->rows;
  if (!reader_ || reader_->wanted() != picked->fields) {
    if (reader_) earlier_names_.insert(reader_->names_met().begin(), reader_->names_met().end());
    reader_ = std::make_unique<field_reader>(picked->fields);
  }

  std::exception_ptr failure;
  std::size_t skipped = 0;
  const picked_rows rows =
      reader_->read({part.text.data(), part.text.size()}, [&](const bad_line& bad) {
        const input_error error({source.bytes->name(), part.origin.first_line + bad.index},
                                bad.cause, bad.remedy);
        if (!source.skips_bad_rows)
          failure = std::make_exception_ptr(error);
        else if (skipped++ < detail::source_log::most_named)
          source.log->name_bad_row(error);
        return source.skips_bad_rows;
      });
  if (skipped != 0) source.log->count_bad_rows(skipped);

  std::vector<detail::anchor> anchors(rows.lines.size());
  auto moved = part.origin.anchors.begin();
  std::ranges::transform(rows.lines, anchors.begin(), [&](picked_rows::line line) {
    while (moved + 1 != part.origin.anchors.end() && moved[1].offset <= line.start) ++moved;
    return detail::anchor{line.row_start, {0, moved->at.bits() + (line.start - moved->offset)}};
  });
  part.origin.anchors = std::move(anchors);
  part.origin.source = {picked, &source};
  part.text = rows.text;
  part.may_have_quotes = rows.has_quotes;
  return failure;
}

void row_picker::add_names_met(std::set<std::string>& names) const {
  names.insert(earlier_names_.begin(), earlier_names_.end());
  if (reader_) names.insert(reader_->names_met().begin(), reader_->names_met().end());
}

}  // namespace twinfold::jsonl
