#include "query/describe/column_summary.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "query/expr/content_sample.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t commonest_shown = 3;

/// The most frequent first, and ties by their bytes.
bool is_commoner(word count, std::string_view cell, const std::pair<word, std::string>& other) {
  return count != other.first ? count > other.first : cell < other.second;
}

}  // namespace

std::vector<output_column> summary_columns() {
  const auto text = [](const char* name) { return output_column{name, false, column_role::value}; };
  return {text("column"),     text("type"), {"count", true}, {"missing", true},
          {"distinct", true}, text("min"),  text("max"),     {"mean", true, column_role::quotient},
          text("commonest")};
}

void column_summary::values_of_kind::add(std::string_view rank, std::string_view cell,
                                         word more_distinct, word more) {
  using ranked_view = std::pair<std::string_view, std::string_view>;
  const ranked_view offered(rank, cell);
  if (distinct == 0 || offered < ranked_view(least)) least = offered;
  if (distinct == 0 || ranked_view(greatest) < offered) greatest = offered;
  distinct += more_distinct;
  count += more;
}

void column_summary::add_number(const fixed_point& number, bytes text, bytes cell, word count) {
  const sortable_number sortable(number, text);
  vector_writer write{rank_.room_for(sortable.size())};
  sortable(write);
  kinds_[numbers].add({rank_.data(), sortable.size()}, cell, 1, count);
  if (const fixed_point at_home = at_home_if_possible(number); at_home.scale == home_scale) {
    wide_integer<4> all = wide_integer<4>::of(at_home.units());
    multiply_words(all.words, 4, count);
    add_words<4>(home_sum_.words, all.words);
    has_fractions_ = has_fractions_ || at_home.units() % home_unit != 0;
  } else if (number.scale == infinite_scale) {
    has_fractions_ = true;
  } else {
    const decimal exact = to_decimal(number, text.data());
    other_sum_ += exact.times(count);
    has_fractions_ |= exact.exponent() < 0;
  }
}

column_summary::kind column_summary::add_untyped(bytes cell, decimal_rule marks, word count) {
  const bytes bare = strip_spaces(cell);
  const bool has_digits = std::ranges::any_of(bare, is_digit);
  if (has_digits || sign_of_infinity(bare) != 0) {
    column_view reader{.style = {marks}};
    fixed_point number = reader.number_in_text(cell);
    if (number.scale == fixed_point::invalid) {
      const std::string_view symbol = column_.symbol.empty() ? symbol_in(cell) : column_.symbol;
      reader.style.symbol_size = static_cast<std::uint8_t>(
          symbol.copy(reader.style.symbol_bytes, number_style::longest_symbol));
      if (!symbol.empty()) number = reader.number_in_text(cell);
      if (number.scale <= fixed_point::too_long) note_symbol(symbol);
    }
    if (number.scale <= fixed_point::too_long) {
      add_number(number, cell, cell, count);
      has_padding_ |= has_digits && looks_padded(bare);
      return numbers;
    }
  }
  date_time time;
  if (const bool is_date = rules_.read(cell, false, time);
      is_date || (has_digits && read_clock(cell, time))) {
    const word rank = swap_bytes(time.ticks());
    kinds_[is_date ? dates : clocks].add({reinterpret_cast<const char*>(&rank), sizeof rank}, cell,
                                         1, count);
    has_times_ |= is_date && time.has_time;
    return is_date ? dates : clocks;
  }
  if (!equal_but_for_case(bare, "true") && !equal_but_for_case(bare, "false")) return texts;
  kinds_[flags].add(fold_case(bare), cell, 1, count);
  return flags;
}

void column_summary::note_symbol(std::string_view symbol) {
  if (symbol.empty()) return;
  if (least_symbol_.empty() || symbol < least_symbol_) least_symbol_ = symbol;
  if (symbol > greatest_symbol_) greatest_symbol_ = symbol;
}

fixed_point column_summary::mean(finished_groups& rows) const {
  const values_of_kind& own = kinds_[numbers];
  const int lowest = sortable_number::sign_of_infinity(own.least.first);
  const int highest = sortable_number::sign_of_infinity(own.greatest.first);
  if (least_symbol_ != greatest_symbol_ || (lowest < 0 && highest > 0)) return missing_number();
  if (lowest < 0 || highest > 0) return infinity(lowest < 0);
  return rows.texts.add_rounded(sum().divided_by(own.count));
}

column_view column_summary::view_of(bytes cell) const {
  return column_.described.values.view_of(cell.data());
}

void column_summary::add(bytes cell, decimal_rule marks, word count) {
  const column_type& type = column_.described.values;
  kind found = texts;
  if (column_.is_untyped) {
    if (rules_.is_marker(cell)) return add_missing(count);
    found = add_untyped(cell, marks, count);
  } else if (!type.is_text()) {
    const auto ordinal = copy_object<std::int64_t>(cell.data());
    if (type.stored == storage::floats &&
        magnitude_of(ordinal) > column_view::ordinal_of_infinity(type.width))
      return add_missing(count);
    found = numbers;
    cell_store digits;
    const fixed_point number =
        type.stored == storage::floats ? column_view::float_of_ordinal(ordinal, type.width)
        : type.precision > wide_digits
            ? digits.add(from_words(view_of(cell).units(0).words, -type.places))
        : type.stored == storage::bits ? fixed_point_at(ordinal, 0)
                                       : view_of(cell).number(0);
    add_number(number, {digits.text(), 0}, cell, count);
  }
  kinds_[texts].add(cell, {}, 1, count);
  for (std::size_t other = 0; column_.is_untyped && other < texts; ++other)
    if (std::string& stray = first_stray_[other];
        other != found && (stray.empty() || std::string_view(cell) < stray))
      stray = cell;
  offer_common(cell, count);
}

void column_summary::offer_common(bytes cell, word count) {
  if (count < 2 ||
      (commonest_.size() == commonest_shown && !is_commoner(count, cell, commonest_.back())))
    return;
  commonest_.emplace(
      std::ranges::find_if(commonest_,
                           [&](const auto& other) { return is_commoner(count, cell, other); }),
      count, cell);
  commonest_.resize(std::min(commonest_.size(), commonest_shown));
}

decimal column_summary::sum() const {
  return from_words(home_sum_.words, home_scale) += other_sum_;
}

std::string column_summary::packed_form() const {
  packer out;
  const decimal total = sum();
  out(missing_, commonest_, total.is_negative(), total.digits(), total.exponent(), has_fractions_,
      has_padding_, has_times_, least_symbol_, greatest_symbol_);
  for (std::size_t i = 0; i < kind_count; ++i)
    out(kinds_[i].distinct, kinds_[i].count, kinds_[i].least, kinds_[i].greatest, first_stray_[i]);
  return out.bytes();
}

void column_summary::merge(std::string_view packed_summary) {
  column_summary more(column_, rules_);
  unpacker in(packed_summary);
  bool negative = false;
  std::string digits;
  int exponent = 0;
  in(more.missing_, more.commonest_, negative, digits, exponent, more.has_fractions_,
     more.has_padding_, more.has_times_, more.least_symbol_, more.greatest_symbol_);
  missing_ += more.missing_;
  for (const auto& [count, cell] : more.commonest_) offer_common(cell, count);
  other_sum_ += decimal(negative, digits, exponent);
  has_fractions_ |= more.has_fractions_;
  has_padding_ |= more.has_padding_;
  note_symbol(more.least_symbol_);
  note_symbol(more.greatest_symbol_);
  has_times_ |= more.has_times_;
  for (std::size_t i = 0; i < kind_count; ++i) {
    auto& [distinct, count, least, greatest] = more.kinds_[i];
    std::string stray;
    in(distinct, count, least, greatest, stray);
    if (!stray.empty() && (first_stray_[i].empty() || stray < first_stray_[i]))
      first_stray_[i] = stray;
    if (distinct == 0) continue;
    kinds_[i].add(least.first, least.second, distinct, count);
    kinds_[i].add(greatest.first, greatest.second, 0, 0);
  }
}

std::string column_summary::shown(const std::string& cell) const {
  const column_type& type = column_.described.values;
  if (type.is_text()) return cell;
  std::string stored = cell;
  if (type.stored == storage::floats) {
    const std::int64_t bits =
        column_view::flip_sign_form(copy_object<std::int64_t>(cell.data()), type.width);
    std::memcpy(stored.data(), &bits, sizeof bits);
  }
  byte_buffer text;
  value_printer(type, column_.zones).append(view_of(stored), 0, text);
  return std::string(text.view());
}

/// That of most of its different values. A tie goes to numbers, as it does for `--min`.
column_summary::kind column_summary::main_kind() const {
  word others = kinds_[texts].distinct;
  kind best = numbers;
  for (const kind each : {numbers, dates, clocks, flags}) {
    others -= kinds_[each].distinct;
    if (kinds_[each].distinct > kinds_[best].distinct) best = each;
  }
  return others > kinds_[best].distinct || (best == numbers && has_padding_) ? texts : best;
}

std::string column_summary::type_name(kind holds) const {
  constexpr const char* typed_names[] = {"",          "boolean",  "date",  "time",
                                         "timestamp", "duration", "period"};
  const column_type& type = column_.described.values;
  if (type.stored == storage::other) return "other";
  if (type.means != meaning::plain) return typed_names[static_cast<int>(type.means)];
  if (!column_.is_untyped && type.stored != storage::nulls)
    return type.is_text()                                      ? "text"
           : type.stored == storage::floats || type.places > 0 ? "number"
                                                               : "integer";
  if (kinds_[texts].count == 0) return "empty";
  const char* const names[] = {has_fractions_ ? "number" : "integer",
                               has_times_ ? "timestamp" : "date", "time", "boolean", "text"};
  return names[holds];
}

std::string column_summary::finish(finished_groups& rows) const {
  const column_type& type = column_.described.values;
  const kind holds = main_kind();
  const values_of_kind& all = kinds_[texts];
  const values_of_kind& own = kinds_[holds];
  const auto text = [&](const std::string& cell) {
    return cell.empty() ? missing_number() : rows.texts.add_text(cell);
  };
  const auto count = [&](word number) {
    return type.stored == storage::other ? missing_number() : fixed_point{number, 0, 0};
  };
  const auto extreme = [&](const ranked_cell& found) {
    date_time date;
    if (own.count == 0) return missing_number();
    if (holds == texts) return rows.texts.add_text(found.first);
    if (holds == dates && rules_.read(found.second, false, date))
      return text(iso_text(found.second, date));
    const bool is_finite_text = column_.is_untyped && holds == numbers &&
                                sortable_number::sign_of_infinity(found.first) == 0;
    return text(is_finite_text ? from_sortable(found.first).to_string() : shown(found.second));
  };
  std::string commonest;
  for (const auto& [times, cell] : commonest_)
    commonest += fmt::format("{}{} ({})", commonest.empty() ? "" : ", ", shown(cell), times);
  const bool has_mean = holds == numbers && own.count != 0 && type.means == meaning::plain;

  rows.keys.emplace_back();
  std::size_t next = 0;
  for (const fixed_point& cell :
       {rows.texts.add_text(column_.described.name), text(type_name(holds)), count(all.count),
        count(missing_), count(all.distinct), extreme(own.least), extreme(own.greatest),
        has_mean ? mean(rows) : missing_number(), text(commonest)})
    rows.cells[next++].push_back(cell);

  const std::string label = "column " + quote_for_message(column_.described.name);
  if (holds == numbers && least_symbol_ != greatest_symbol_)
    return fmt::format("{} has numbers with both {} and {}, so it has no mean.", label,
                       quote_for_message(least_symbol_), quote_for_message(greatest_symbol_));
  if (holds != texts && own.count != all.count)
    return fmt::format(
        "{} is of the type {}, but for {} like {}. Its least, greatest and mean leave those out.",
        label, type_name(holds), counted(all.count - own.count, "cell"),
        quote_for_message(first_stray_[holds]));
  if (column_.is_untyped && holds == texts && is_other_date(all.least.first))
    return fmt::format("{} seems to hold dates. {}", label,
                       date_remedy(all.least.first, rules_.format()));
  return {};
}

}  // namespace twinfold::detail
