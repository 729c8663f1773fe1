#include "formats/csv/cpu/scanner.hpp"

#include <algorithm>
#include <cstring>

#include "columns/cpu/numbers.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/fields.hpp"
#include "formats/csv/plain_rows.hpp"
#include "formats/good_records.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t window_size = 16 << 10;
// Structurals take four times the size of a window, so a longer record is walked instead.
constexpr std::size_t largest_window = 4 << 20;

template <class T>
T* at_least(std::vector<T>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

/// Whether `rows` rows, which end at the last structural, each have the usual width and hold data.
bool rows_are_regular(const char* text, const std::uint32_t* structurals, std::size_t rows,
                      row_widths widths) {
  const std::uint32_t fields = widths.usual;
  // Any longer row holds more than delimiters.
  const std::uint32_t longest_doubtful = widths.widest_ends_empty ? ~std::uint32_t{0} : fields + 1;
  for (; rows > 0; --rows, structurals += fields) {
    if (text[structurals[fields]] != '\n') return false;
    if (structurals[fields] - structurals[0] <= longest_doubtful &&
        classify_row(text, structurals, fields, widths) != row_class::data)
      return false;
  }
  return true;
}

template <bool EndsRow, bool HasQuotes>
void select_column(const char* text, const std::uint32_t* structurals, std::size_t rows,
                   std::size_t fields, field_span* spans, std::size_t width) {
  if constexpr (!EndsRow && !HasQuotes) {
    // Both ends in one addition, which only the first row's -1 would carry out of.
    *spans = raw_field(text, structurals, false);
#pragma GCC unroll 4
    for (std::size_t row = 1; row < rows; ++row)
      spans[row * width] = same_bits<field_span>(copy_object<word>(structurals + row * fields) + 1);
    return;
  }
  for (; rows > 0; --rows, structurals += fields, spans += width) {
    field_span field = raw_field(text, structurals, EndsRow);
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
  bool stops_at_bad_row;
  record_origins origins = {};
  std::uint32_t to_constants = static_cast<std::uint32_t>(size);

  std::size_t records = 0;
  std::size_t consumed = 0;  // Up to the end of the last whole record.
};

/// Calls `visit` with the records of each window, and that window's offset.
void scanner::for_each_window(const window all, auto&& visit) {
  for (std::size_t done = 0, size = window_size; done < all.size;) {
    window view = all;
    view.text += done;
    view.to_constants -= static_cast<std::uint32_t>(done);
    view.origins.start = static_cast<std::uint32_t>(done);
    view.size = size > largest_window ? all.size - done : std::min(size, all.size - done);
    misshapen_.clear();
    misquoted_.reset();
    all.layout.kind == record_kind::words ? find_words(view) : find_rows(view);
    visit(records_of(view), done);
    if (view.consumed == 0 && done + view.size == all.size) return;
    done += view.consumed;
    size = view.consumed == 0 ? 2 * size : window_size;
  }
}

std::span<char> scanner::with_constants(std::span<char> text, const record_layout& layout) {
  if (layout.constants.empty()) return text;
  copied_.assign(text.data(), text.size()).append(layout.constants).append(text_padding, '\0');
  return {copied_.data(), text.size()};
}

void scanner::scan(const chunk& part, const consumer& consume, const consumer& try_out) {
  const record_layout& layout = part.origin.source->layout;
  if (layout.constants.empty()) return scan_in_place(part, consume, try_out);
  scan_in_place({part.origin, with_constants(part.text, layout), part.may_have_quotes}, consume,
                try_out);
}

void scanner::scan_in_place(const chunk& part, const consumer& consume, const consumer& try_out) {
  const open_source& source = *part.origin.source;
  const record_layout& layout = source.layout;
  const auto deliver = [&](const record_batch& batch) {
    try {
      consume(batch);
    } catch (const record_fault& fault) {
      std::rethrow_exception(with_cause(refused_record(part, batch, fault), fault));
    }
  };
  const record_origins origins{part.origin.anchors.data(),
                               static_cast<std::uint32_t>(part.origin.anchors.size())};
  if (layout.kind == record_kind::items)
    return deliver({.text = part.text.data(),
                    .text_size = part.text.size(),
                    .count = static_cast<std::uint32_t>(part.text.size() / layout.item_size),
                    .origins = origins});

  const window all{
      layout, part.text.data(), part.text.size(), part.may_have_quotes, !source.skips_bad_rows,
      origins};
  if (!source.skips_bad_rows)
    return for_each_window(all, [&](const record_batch& batch, std::size_t offset) {
      deliver(batch);
      if (!misshapen_.empty())
        throw wrong_width(part, offset + misshapen_[0].offset, misshapen_[0].fields);
      if (misquoted_) throw misquoted_row(part, offset + *misquoted_);
    });

  std::size_t misshapen = 0;
  std::size_t refused = 0;
  for_each_window(all, [&](const record_batch& batch, std::size_t offset) {
    for (const misshapen_row& row : misshapen_)
      if (misshapen++ < source_log::most_named)
        source.log->name_bad_row(wrong_width(part, offset + row.offset, row.fields));
    consume_good_records(batch, deliver, try_out,
                         [&](const record_batch& rest, const record_fault& fault) {
                           if (is_ambiguous_number(layout, rest, fault))
                             throw refused_record(part, rest, fault);
                           if (refused++ < source_log::most_named)
                             source.log->name_bad_row(refused_record(part, rest, fault));
                         });
    if (misquoted_) throw misquoted_row(part, offset + *misquoted_);
  });
  source.log->count_bad_rows(misshapen + refused);
}

void scanner::scan_good_rows(std::span<char> text, const record_layout& layout,
                             const consumer& consume) {
  text = with_constants(text, layout);
  for_each_window({layout, text.data(), text.size(), layout.dialect.quoting, false},
                  [&](const record_batch& batch, std::size_t /*offset*/) { consume(batch); });
}

record_batch scanner::records_of(const window& view) {
  const record_layout& layout = view.layout;
  const std::size_t width = layout.selected.size();
  for (std::size_t i = 0; i < width; ++i)
    if (const field_part part = layout.selected[i].part; part != field_part::whole)
      for (std::size_t at = i; at < view.records * width; at += width)
        spans_[at] = part_of(view.text, spans_[at], part);
  if (layout.trims)
    for (field_span& span : std::span(spans_).first(view.records * width))
      span = trimmed(view.text, span);

  const std::size_t count = view.records == 0 ? 0 : layout.numbers_to_read();
  fixed_point* numbers = at_least(numbers_, view.records * count);
  record_batch batch{
      view.text,
      layout.constants.empty() ? view.size : view.to_constants + layout.constants.size(),
      spans_.data(),
      static_cast<std::uint32_t>(width),
      static_cast<std::uint32_t>(view.records),
      numbers,
      static_cast<std::uint32_t>(count),
      view.origins};
  batch.layout = &layout;
  for (std::size_t i = 0; i < count; ++i) {
    read_numbers({view.text, spans_.data() + width - count + i, width, numbers + i, count,
                  batch.count, layout.styles[i]});
    if (!layout.missing.empty())
      for (std::size_t record = 0; record < batch.count; ++record)
        if (is_among_markers(batch.get<row>(record)[width - count + i], layout.missing))
          numbers[record * count + i] = {.scale = fixed_point::missing};
  }
  return batch;
}

// Left unset, since a long record touches few of the structurals that it could need.
std::uint32_t* scanner::room_for_structurals(std::size_t count) {
  return reinterpret_cast<std::uint32_t*>(structurals_.room_for(count * sizeof(std::uint32_t)));
}

void scanner::find_words(window& view) {
  if (view.size > largest_window) {
    const char* end = std::find_if(view.text, view.text + view.size, is_white_space);
    view.consumed = static_cast<std::size_t>(end - view.text);
    view.records = 1;
    *at_least(spans_, 1) = {0, static_cast<std::uint32_t>(view.consumed)};
    return;
  }
  std::uint32_t* structurals = room_for_structurals(view.size + structural_slack);
  const std::size_t count = index_words({view.text, view.size}, structurals);
  view.records = count / 2;
  view.consumed = count % 2 == 0 ? view.size : structurals[count - 1];
  std::memcpy(at_least(spans_, view.records + 1), structurals, view.records * sizeof(field_span));
}

/// Indexes the first row alone. One with too many fields gets a structural too many.
row_structurals scanner::index_long_row(window& view) {
  const std::string_view text(view.text, view.size);
  const dialect rules{view.layout.dialect.delimiter, view.may_have_quotes};
  const row_shape shape = measure_row(text, {rules});
  if (shape.end_size == 0) return {};
  std::vector<std::size_t> found = find_delimiters(text, rules);
  found.push_back(shape.size - 1);
  std::ranges::transform(found, room_for_structurals(1 + found.size()) + 1,
                         [](std::size_t at) { return static_cast<std::uint32_t>(at); });
  return {found.size(), 1, true};
}

void scanner::find_rows(window& view) {
  const dialect rules{view.layout.dialect.delimiter, view.may_have_quotes};
  row_structurals found =
      view.size > largest_window
          ? index_long_row(view)
          : index_rows({view.text, view.size}, rules,
                       room_for_structurals(1 + view.size + structural_slack) + 1);
  if (found.rows == 0) return;
  std::uint32_t* structurals = room_for_structurals(0);
  structurals[0] = ~std::uint32_t{0};
  while (view.text[structurals[found.structurals]] != '\n') --found.structurals;
  view.consumed = structurals[found.structurals] + std::size_t{1};

  const row_widths widths = view.layout.widths;
  at_least(spans_,
           std::min(found.rows, found.structurals / widths.least) * view.layout.selected.size());
  if (view.layout.kind == record_kind::lines ||
      (found.structurals == found.rows * widths.usual && !found.has_escapes &&
       rows_are_regular(view.text, structurals, found.rows, widths)))
    select_regular_rows(view, found);
  else
    select_rows_one_by_one(view, found);
}

void scanner::select_regular_rows(window& view, const row_structurals& found) {
  const std::uint32_t fields = view.layout.widths.usual;
  const std::size_t width = view.layout.selected.size();
  for (std::size_t i = 0; i < width; ++i) {
    if (const selected_column& column = view.layout.selected[i]; column.is_constant()) {
      for (std::size_t row = 0; row < found.rows; ++row)
        spans_[row * width + i] = constant_field(column, view.to_constants);
      continue;
    }
    const std::uint32_t field = view.layout.selected[i].field;
    const bool ends_row = field + 1 == fields && found.may_have_returns;
    const auto select = view.may_have_quotes
                            ? (ends_row ? select_column<true, true> : select_column<false, true>)
                            : (ends_row ? select_column<true, false> : select_column<false, false>);
    select(view.text, room_for_structurals(0) + field, found.rows, fields, spans_.data() + i,
           width);
  }
  view.records = found.rows;
  view.origins.before_rows = room_for_structurals(0);
  view.origins.row_step = fields;
}

void scanner::select_rows_one_by_one(window& view, const row_structurals& found) {
  const record_layout& layout = view.layout;
  const auto width = static_cast<std::uint32_t>(layout.selected.size());
  const std::uint32_t* structurals = room_for_structurals(0);
  view.origins.before_rows = at_least(before_rows_, found.rows);
  view.origins.row_step = 1;
  for (std::size_t row = 0; row < found.rows; ++row) {
    std::uint32_t fields = 1;
    while (view.text[structurals[fields]] != '\n') ++fields;
    if (found.has_text_after_quote && view.may_have_quotes &&
        has_misquoted_field(view.text, structurals, fields, layout.doubts_backslashes)) {
      misquoted_ = static_cast<std::uint32_t>(structurals[0] + 1);
      return;
    }
    switch (classify_row(view.text, structurals, fields, layout.widths)) {
      case row_class::data:
        before_rows_[view.records] = structurals[0];
        select_fields(view.text, view.to_constants, structurals, fields, view.may_have_quotes,
                      layout.selected.data(), width, spans_.data() + width * view.records++);
        break;
      case row_class::empty: break;
      case row_class::bare_delimiters: ++bare_rows_; break;
      case row_class::wrong_width:
        misshapen_.push_back({static_cast<std::uint32_t>(structurals[0] + 1), fields});
        if (view.stops_at_bad_row) return;
    }
    structurals += fields;
  }
}

}  // namespace twinfold::cpu
