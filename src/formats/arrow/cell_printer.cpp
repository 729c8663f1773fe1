#include "formats/arrow/cell_printer.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <concepts>
#include <utility>

#include "core/digits.hpp"
#include "formats/arrow/values.hpp"
#include "query/finish/number_forms.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

word size_of(std::int64_t value) {
  return value < 0 ? 0 - static_cast<word>(value) : static_cast<word>(value);
}

/// Each `read` says whether the number is whole without its text.
struct number_reader {
  const type& kind;

  static bool read(bool value, fixed_point& out) { return read(std::int64_t{value}, out); }
  static bool read(std::int64_t value, fixed_point& out) {
    out = fixed_point::of(value < 0, uint128{size_of(value)} * home_unit, home_scale);
    return true;
  }
  static bool read(std::uint64_t value, fixed_point& out) {
    return value >> 63 == 0 && read(static_cast<std::int64_t>(value), out);
  }

  template <std::floating_point Float>
  TWINFOLD_DETAIL_INLINE static bool read(Float value, fixed_point& out) {
    const Float size = std::abs(value);
    if constexpr (std::is_same_v<Float, double>) {
      // No two decimals of up to 15 digits give one double, so this one is also the shortest.
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): the guess is checked, and lround is a call.
      const auto millionths = size < 1e9 ? static_cast<std::int64_t>(size * 1e6 + 0.5) : 0;
      if (static_cast<double>(millionths) / 1e6 == size) {
        out = at_next_scale(value < 0, millionths, -6);
        return true;
      }
    }
    if (!std::isfinite(size) || size == 0) return false;
    const auto shortest = fmt::detail::dragonbox::to_decimal(size);
    out = at_next_scale(value < 0, shortest.significand, shortest.exponent);
    return true;
  }

  bool read(const wide_integer& value, fixed_point& out) const {
    const auto low = static_cast<std::int64_t>(value[0]);
    const word sign = low < 0 ? ~word{0} : 0;
    if (value != wide_integer{value[0], sign, sign, sign}) return false;
    out = at_next_scale(low < 0, size_of(low), -kind.scale);
    return true;
  }
  static bool read(std::string_view /*value*/, fixed_point& /*out*/) { return false; }
};

struct text_printer {
  const type& kind;
  cell_form form;
  const zone_offsets* offsets;
  byte_buffer& text;

  void print(bool value) const {
    text.append(form == cell_form::text ? (value ? "true" : "false") : (value ? "1" : "0"));
  }
  void print(std::uint64_t value) const {
    text.keep_to(print_integer(value, text.room_for(longest_moment)));
  }
  TWINFOLD_DETAIL_INLINE void print(std::int64_t value) const {
    char* out = text.room_for(longest_moment);
    if (form == cell_form::text && kind.kind() == value_kind::moment)
      return text.keep_to(print_moment(value, kind, offsets, out));
    *out = '-';
    text.keep_to(print_integer(size_of(value), out + (value < 0 ? 1 : 0)));
  }

  void print(std::floating_point auto value) const {
    if (std::isnan(value)) return;
    // Keys sort as numbers only if all are such, and these read back as the infinities.
    if (std::isinf(value) && form == cell_form::key)
      return text.append(value < 0 ? "-1e400" : "1e400");
    text.keep_to(
        fmt::format_to(text.room_for(longest_moment), FMT_COMPILE("{}"), value == 0 ? 0 : value));
  }

  void print(const wide_integer& value) const {
    text.append(from_words(value, -kind.scale).to_string());
  }

  TWINFOLD_DETAIL_INLINE void print(std::string_view value) const {
    char* out = text.extend(value.size());
    if (value.size() <= 2 * sizeof(word) && value.size() >= 4) [[likely]] {
      // Copies that overlap, since nothing may be read past the value.
      const std::size_t last = value.size() - 4;
      for (const std::size_t at : {std::size_t{0}, (last + 2) / 3, last - last / 3, last})
        std::memcpy(out + at, value.data() + at, 4);
    } else {
      std::ranges::copy(value, out);
    }
    if (is_all_nuls(value)) [[unlikely]]
      text.push_back('\0');
  }
};

}  // namespace

cell_printer::cell_printer(field column, cell_form form, const zone_rules& zones)
    : column_(std::move(column)), form_(form) {
  if (form == cell_form::text && !column_.values.zone.empty())
    offsets_ = std::make_shared<const zone_offsets>(column_.values.zone, zones);
}

void cell_printer::write(const array& data, std::size_t first, std::size_t count,
                         const cell_target& into) const {
  const value_window values(column_, data, first, count);
  byte_buffer& text = into.text;
  const text_printer printer{column_.values, form_, offsets_.get(), text};
  text.room_for(0);
  const auto end_cell = [&, spans = into.spans, step = into.span_step](std::size_t i,
                                                                       std::size_t begin) {
    spans[i * step] = {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(text.size())};
  };
  if (into.numbers == nullptr)
    return values.visit([&](std::size_t i) { end_cell(i, text.size()); },
                        [&](std::size_t i, const auto& value) {
                          const std::size_t begin = text.size();
                          printer.print(value);
                          end_cell(i, begin);
                        });

  const number_reader reader{column_.values};
  const auto read_as_text = [&](const auto& value, fixed_point& number) __attribute__((noinline)) {
    const std::size_t begin = text.size();
    printer.print(value);
    const bytes cell = text.view().substr(begin);
    number = to_fixed_point(cell, scan_number(cell));
  };
  values.visit(
      [&](std::size_t i) {
        into.numbers[i * into.number_step] = {.scale = fixed_point::missing};
        end_cell(i, text.size());
      },
      [&, numbers = into.numbers, step = into.number_step](std::size_t i, const auto& value) {
        const std::size_t begin = text.size();
        if (!reader.read(value, numbers[i * step])) [[unlikely]]
          read_as_text(value, numbers[i * step]);
        end_cell(i, begin);
      });
}

}  // namespace twinfold::arrow
