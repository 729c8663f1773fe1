#include "io/cpu/scanner.hpp"

#include <algorithm>
#include <cstring>

#include "io/cpu/numbers.hpp"
#include "io/faults.hpp"
#include "io/fields.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t window_size = 16 << 10;

template <class T>
T* at_least(std::vector<T>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

/// Whether `rows` rows, which end at the last mark, each have `fields` fields and hold data.
bool rows_are_regular(const char* text, const std::uint32_t* marks, std::size_t rows,
                      std::uint32_t fields) {
  for (; rows > 0; --rows, marks += fields) {
    if (text[marks[fields]] != '\n') return false;
    const bool may_be_blank = marks[fields] - marks[0] <= fields + 1;
    if (may_be_blank && classify_row(text, marks, fields, fields) != row_class::data) return false;
  }
  return true;
}

template <bool EndsRow, bool HasQuotes>
void select_column(const char* text, const std::uint32_t* marks, std::size_t rows,
                   std::size_t fields, field_span* spans, std::size_t width) {
  for (; rows > 0; --rows, marks += fields, spans += width) {
    field_span field = raw_field(text, marks, EndsRow);
    if constexpr (HasQuotes) {
      const std::uint32_t quoted = text[field.begin] == '"' ? 1 : 0;
      field = {field.begin + quoted, field.end - quoted};
    }
    *spans = field;
  }
}

}  // namespace

struct scanner::window {
  const record_layout& layout;
  char* text;
  std::size_t size;
  bool may_have_quotes;

  std::size_t records = 0;
  std::size_t consumed = 0;    // Up to the end of the last whole record, or the start of a bad row.
  std::size_t bad_fields = 0;  // Of that bad row.
};

void scanner::scan(const chunk& part, const consumer& consume) {
  const record_layout& layout = part.origin.source->layout;
  const auto deliver = [&](const record_batch& batch) {
    try {
      consume(batch);
    } catch (const record_fault& fault) {
      throw refused_record(part, batch, fault);
    }
  };
  if (layout.kind == record_kind::items)
    return deliver({.text = part.text.data(),
                    .text_size = part.text.size(),
                    .count = static_cast<std::uint32_t>(part.text.size() / layout.item_size)});

  for (std::size_t done = 0, size = window_size; done < part.text.size();) {
    const std::size_t rest = part.text.size() - done;
    window view{layout, part.text.data() + done, std::min(size, rest), part.may_have_quotes};
    layout.kind == record_kind::words ? find_words(view) : find_rows(view);
    deliver(records_of(view));
    done += view.consumed;
    if (view.bad_fields != 0) throw wrong_width(part, done, view.bad_fields);
    size = view.consumed == 0 ? 2 * size : window_size;
  }
}

record_batch scanner::records_of(const window& view) {
  const std::size_t width = view.layout.selected.size();
  const std::size_t count = view.records == 0 ? 0 : view.layout.number_count;
  fixed_point* numbers = at_least(numbers_, view.records * count);
  for (std::size_t i = 0; i < count; ++i)
    read_numbers(
        {view.text, spans_.data() + width - count + i, width, numbers + i, count, view.records});
  return {view.text,
          view.size,
          spans_.data(),
          static_cast<std::uint32_t>(width),
          static_cast<std::uint32_t>(view.records),
          numbers,
          static_cast<std::uint32_t>(count)};
}

void scanner::find_words(window& view) {
  std::uint32_t* marks = at_least(marks_, view.size + mark_slack);
  const std::size_t count = mark_words({view.text, view.size}, marks);
  view.records = count / 2;
  view.consumed = count % 2 == 0 ? view.size : marks[count - 1];
  std::memcpy(at_least(spans_, view.records + 1), marks, view.records * sizeof(field_span));
}

void scanner::find_rows(window& view) {
  std::uint32_t* marks = at_least(marks_, 1 + view.size + mark_slack);
  marks[0] = ~std::uint32_t{0};
  const dialect rules{view.layout.dialect.delimiter, view.may_have_quotes};
  row_marks found = mark_rows({view.text, view.size}, rules, marks + 1);
  if (found.rows == 0) return;
  while (view.text[marks[found.marks]] != '\n') --found.marks;
  view.consumed = marks[found.marks] + std::size_t{1};

  const std::uint32_t fields = view.layout.field_count;
  at_least(spans_, found.marks / fields * view.layout.selected.size());
  if (view.layout.kind == record_kind::lines ||
      (found.marks == found.rows * fields && !found.has_escapes &&
       rows_are_regular(view.text, marks, found.rows, fields)))
    select_regular_rows(view, found);
  else
    select_rows_one_by_one(view, found);
}

void scanner::select_regular_rows(window& view, const row_marks& found) {
  const std::uint32_t fields = view.layout.field_count;
  const std::size_t width = view.layout.selected.size();
  for (std::size_t i = 0; i < width; ++i) {
    const std::uint32_t field = view.layout.selected[i].field;
    const bool ends_row = field + 1 == fields;
    const auto select = view.may_have_quotes
                            ? (ends_row ? select_column<true, true> : select_column<false, true>)
                            : (ends_row ? select_column<true, false> : select_column<false, false>);
    select(view.text, marks_.data() + field, found.rows, fields, spans_.data() + i, width);
  }
  view.records = found.rows;
}

void scanner::select_rows_one_by_one(window& view, const row_marks& found) {
  const record_layout& layout = view.layout;
  const auto width = static_cast<std::uint32_t>(layout.selected.size());
  const std::uint32_t* marks = marks_.data();
  for (std::size_t row = 0; row < found.rows; ++row) {
    std::uint32_t fields = 1;
    while (view.text[marks[fields]] != '\n') ++fields;
    switch (classify_row(view.text, marks, fields, layout.field_count)) {
      case row_class::data:
        select_fields(view.text, marks, fields, view.may_have_quotes, layout.selected.data(), width,
                      spans_.data() + width * view.records++);
        break;
      case row_class::empty: break;
      case row_class::bare_delimiters: ++bare_rows_; break;
      case row_class::wrong_width:
        view.consumed = static_cast<std::uint32_t>(marks[0] + 1);
        view.bad_fields = fields;
        return;
    }
    marks += fields;
  }
}

}  // namespace twinfold::cpu
