#include "query/finish/aggregate_reader.hpp"

#include <algorithm>

#include "engine/sort/sort_key.hpp"
#include "query/finish/number_forms.hpp"

namespace twinfold::detail {
namespace {

constexpr unsigned most_places = 2000;  // More than any value has.

bool is_usual(group_entries group) { return group.size() == 1 && entry_format::tag(group[0]) == 0; }

/// So that a vector can be read after it.
std::string_view padded(std::string& text) {
  text.append(sizeof(byte_vector), '\0');
  return {text.data(), text.size() - sizeof(byte_vector)};
}

[[gnu::noinline]] void add_value(aggregate_value value, std::optional<unsigned> places,
                                 row_buffer& out) {
  if (value.text) return out.add_text(padded(*value.text));
  if (value.number && places)
    value.number = value.number->rounded(static_cast<int>(std::min(*places, most_places)));
  out.add_number(value.number ? value.number->to_string() : "");
}

}  // namespace

void aggregate_reader::add_cell(group_entries group, std::optional<unsigned> places,
                                row_buffer& out) const {
  std::string_view unrounded;
  const auto print_unless_rounded = [&](char* digits) -> char* {
    char* end = print_usual(entry_format::value(group[0]), digits);
    if (end == nullptr || !places || std::find(digits, end, '.') == end) return end;
    unrounded = {digits, end};
    return nullptr;
  };
  if (is_usual(group) && out.print_number(print_unless_rounded)) return;
  add_value(unrounded.empty() ? value(group) : aggregate_value{from_text(unrounded)}, places, out);
}

// A column of picks may mix them: numbers come first, then dates, then other texts.
bool aggregate_reader::append_sortable(group_entries group, byte_buffer& key) const {
  enum : char { number_mark, date_mark, text_mark };
  const buffer_appender append{key};
  char digits[row_buffer::longest_printed];
  if (char* end = is_usual(group) ? print_usual(entry_format::value(group[0]), digits) : nullptr) {
    if (end == digits) return false;
    append(number_mark);
    sortable_number(scan_number({digits, static_cast<std::size_t>(end - digits)}))(append);
    return true;
  }
  aggregate_value found = value(group);
  if (found.number) {
    append(number_mark);
    to_sortable (*found.number)(append);
  } else if (found.ticks) {
    append(date_mark);
    detail::append_sortable(key, *found.ticks);
  } else if (found.text) {
    append(text_mark);
    detail::append_sortable(key, padded(*found.text));
  }
  return found.number || found.text;
}

}  // namespace twinfold::detail
