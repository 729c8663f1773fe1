#include "formats/arrow/array_builder.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "core/text.hpp"
#include "formats/arrow/moments.hpp"
#include "formats/arrow/values.hpp"
#include "formats/csv/number_style.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

constexpr std::size_t view_size = 16;
constexpr std::size_t longest_in_view = 12;

template <class Number>
bool read_whole(std::string_view text, Number& value) {
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc{} && end == text.data() + text.size();
}

template <class Float>
bool read_float(std::string_view text, Float& value) {
  if (read_whole(text, value)) return true;
  text = strip_spaces(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  if (read_whole(text, value)) return true;
  // Beyond the type's range, which rounds to an infinity or to zero.
  const auto end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  if (text.empty() || end != text.data() + text.size()) return false;
  const number_text number = scan_number(text);
  const bool is_small = number.status == number_status::valid
                            ? number.exponent + static_cast<int>(number.digit_count) < 0
                            : text.find("e-") != text.npos || text.find("0.") <= 1;
  value = is_small ? 0 : std::numeric_limits<Float>::infinity();
  if (text[0] == '-') value = -value;
  return true;
}

/// `text` in units of 10^-scale, where it has up to `precision` digits as those.
std::optional<wide_integer> units_of(std::string_view text, int scale, int precision) {
  number_text number = scan_number(strip_spaces(text));
  const int zeros = number.digit_count == 0 ? 0 : number.exponent + scale;
  const int digits = static_cast<int>(number.digit_count) + zeros;
  if (number.status != number_status::valid || zeros < 0 || digits > precision) return std::nullopt;
  wide_integer units{};
  for (int i = 0; i < digits; ++i) {
    word carry = number.digit_count != 0 ? number.take_digit() - '0' : 0;
    for (word& each : units) {
      const uint128 product = uint128{each} * 10 + carry;
      each = static_cast<word>(product);
      carry = static_cast<word>(product >> 64);
    }
  }
  if (bool carry = true; number.negative) {
    for (word& each : units) {
      each = ~each + (carry ? 1 : 0);
      carry = carry && each == 0;
    }
  }
  return units;
}

bool is_ascii(std::string_view text) {
  unsigned char all = 0;
  for (const char byte : text) all |= static_cast<unsigned char>(byte);
  return all < 0x80;
}

}  // namespace

array_builder::array_builder(type values, std::optional<std::string> date_format)
    : type_(std::move(values)), date_format_(std::move(date_format)) {
  restart();
}

void array_builder::restart() {
  made_ = std::make_shared<buffers>();
  size_ = 0;
  nulls_ = 0;
  made_->text.room_for(0);  // Readers refuse a null pointer, even to nothing.
  made_->values.room_for(0);
  if (type_.storage == storage::offset_text) append(&made_->text_size, type_.width);
}

void array_builder::append(const void* value, std::size_t size) {
  std::memcpy(made_->values.extend(size), value, size);
}

void array_builder::end_value(bool is_valid) {
  if (size_ % 8 == 0) made_->validity.push_back(0);
  made_->validity.back() |= static_cast<std::uint8_t>((is_valid ? 1 : 0) << (size_++ % 8));
  if (!is_valid) ++nulls_;
}

void array_builder::add_null() {
  if (type_.storage == storage::offset_text || type_.storage == storage::viewed_text)
    add_text("");
  else if (type_.storage == storage::bits)
    add_flag("0");
  else
    std::fill_n(made_->values.extend(type_.width), type_.width, '\0');
  end_value(false);
}

void array_builder::add_integer(std::uint64_t bits) {
  append(&bits, type_.width);
  end_value(true);
}

array_builder::outcome array_builder::add(std::string_view text) {
  bool fits = false;
  switch (type_.storage) {
    case storage::other:
    case storage::nulls: break;
    case storage::bits: fits = add_flag(text); break;
    case storage::signed_integers:
    case storage::unsigned_integers: fits = add_whole_number(text); break;
    case storage::floats: fits = add_float(text); break;
    case storage::decimals: fits = add_decimal(text); break;
    case storage::fixed_text:
      fits = text.size() == type_.width;
      made_->values.append(text);
      break;
    case storage::offset_text:
    case storage::viewed_text:
      if (const outcome found = add_text(text); found != outcome::added) return found;
      fits = true;
  }
  end_value(true);
  return fits ? outcome::added : outcome::misfit;
}

array_builder::outcome array_builder::add_text(std::string_view text) {
  if (type_.is_utf8 && !is_ascii(text) && !is_utf8(text)) return outcome::misfit;
  std::int64_t& total = made_->text_size;
  if (type_.storage == storage::viewed_text) {
    std::uint32_t view[4] = {static_cast<std::uint32_t>(text.size()), 0, 0, 0};
    const bool is_long = text.size() > longest_in_view;
    text.copy(reinterpret_cast<char*>(view + 1), is_long ? 4 : longest_in_view);
    if (is_long) view[3] = static_cast<std::uint32_t>(total);
    append(view, view_size);
    if (!is_long) return outcome::added;
  }
  made_->text.append(text);
  total += std::ssize(text);
  if (type_.storage == storage::offset_text) append(&total, type_.width);
  return type_.width != 8 && total > std::numeric_limits<std::int32_t>::max()
             ? outcome::too_much_text
             : outcome::added;
}

bool array_builder::add_whole_number(std::string_view text) {
  int128 value = 0;
  if (date_format_ && type_.kind() == value_kind::moment) {
    const std::optional<std::int64_t> units = read_moment(text, type_, *date_format_);
    if (!units) return false;
    value = *units;
  } else if (std::int64_t usual = 0; read_whole(text, usual)) {
    value = usual;
  } else if (const auto units = units_of(text, 0, word_digits + 1)) {
    value = static_cast<int128>(uint128{(*units)[1]} << 64 | (*units)[0]);
  } else {
    return false;
  }
  append(&value, type_.width);
  const int128 span = int128{1} << (8 * type_.width);
  const int128 least = type_.storage == storage::signed_integers ? -span / 2 : 0;
  return value >= least && value < least + span;
}

bool array_builder::add_float(std::string_view text) {
  if (double value = 0; type_.width == sizeof value) {
    const bool fits = read_float(text, value);
    append(&value, sizeof value);
    return fits;
  }
  float value = 0;
  const bool fits = read_float(text, value);
  const float16 half(value);
  append(type_.width == sizeof value ? static_cast<const void*>(&value) : &half, type_.width);
  return fits;
}

bool array_builder::add_decimal(std::string_view text) {
  const std::optional<wide_integer> units = units_of(text, type_.scale, type_.precision);
  if (units) append(units->data(), type_.width);
  return units.has_value();
}

bool array_builder::add_flag(std::string_view text) {
  const bool is_set = text == "1" || equal_but_for_case(text, "true");
  if (size_ % 8 == 0) made_->values.push_back(0);
  if (is_set) made_->values.data()[size_ / 8] |= static_cast<char>(1 << (size_ % 8));
  return is_set || text == "0" || equal_but_for_case(text, "false");
}

std::string array_builder::last_value() const {
  const std::size_t last = size_ - 1;
  if ((made_->validity.back() >> (last % 8) & 1) == 0) return "";
  if (type_.storage == storage::bits)
    return std::to_string(made_->values.view().back() >> (last % 8) & 1);
  return std::string(made_->values.view().substr(last * type_.width));
}

array array_builder::finish() {
  array made{.length = size_, .null_count = nulls_, .owner = made_};
  if (type_.storage != storage::nulls)
    made.buffers = {nulls_ != 0 ? made_->validity.data() : nullptr, made_->values.data()};
  if (type_.storage == storage::offset_text || type_.storage == storage::viewed_text)
    made.buffers.push_back(made_->text.data());
  if (type_.storage == storage::viewed_text) made.buffers.push_back(&made_->text_size);
  restart();
  return made;
}

}  // namespace twinfold::arrow
