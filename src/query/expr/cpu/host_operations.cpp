#include "query/expr/cpu/host_operations.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include <algorithm>

#include "columns/normalised_key.hpp"
#include "core/text.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::expr {
namespace {

void append_in_case(std::string_view text, bool is_upper, std::string& out) {
  while (!text.empty()) {
    const auto [code_point, size] = first_character(text);
    if (code_point < 0x80) {
      const char byte = text[0];
      const bool changes = is_upper ? byte >= 'a' && byte <= 'z' : byte >= 'A' && byte <= 'Z';
      out += changes ? static_cast<char>(byte ^ 0x20) : byte;
    } else {
      utf8proc_uint8_t encoded[4];
      const auto changed = is_upper ? utf8proc_toupper(code_point) : utf8proc_tolower(code_point);
      out.append(encoded, encoded + utf8proc_encode_char(changed, encoded));
    }
    text.remove_prefix(size);
  }
}

/// Plain digits as `decimal::to_string` writes them, of any length.
std::optional<decimal> read_plain_digits(bytes text) {
  const bool negative = take_char(text, '-');
  std::string digits(take_digits(text));
  const bytes fraction = take_char(text, '.') ? take_digits(text) : bytes();
  if (!text.empty()) return std::nullopt;
  return decimal(negative, digits.append(fraction), -static_cast<int>(fraction.size()));
}

}  // namespace

int compare_exactly(const value& a, const char* digits_of_a, const value& b,
                    const char* digits_of_b) {
  if (const value side = compare_values(a, b); !is_fault(side)) return sign_of(side);
  const auto order = to_decimal(a, digits_of_a) <=> to_decimal(b, digits_of_b);
  return std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0;
}

refusal explain_fault(const node& step, const value& fault, const cell_rules& rules,
                      const value& first) {
  const std::string_view text = first.scale == text_scale ? text_in(first) : bytes();
  const std::string subject = step.reads_column() ? "that" : quote_for_message(text);
  const std::string other_type =
      "Correct the cell, or declare it with --missing. If the column holds something else, say "
      "what "
      "with a cast, like name::text or name::date.";
  if (step.does == op::number_column || step.does == op::parse_number) {
    if (fault.scale == fixed_point::invalid) return {subject + " is not a number", other_type};
    return {"that number is out of range",
            "A number may have up to 1000 digits, and an exponent from -400 to 400."};
  }
  if (step.does == op::parse_flag) return {subject + " is neither true nor false", other_type};
  if (step.does == op::time_column || step.does == op::parse_time) {
    if (static_cast<time_reading>(step.parameter) == time_reading::clock)
      return {subject + " is not a time of day, like 9:30", other_type};
    if (step.input.units_per_day != 0) return {"its year is not from 0 to 9999", ""};
    if (date_time date; rules.read(text, false, date))
      return {subject + " has a time of day, where the first rows had only dates",
              "Say which is meant, with name::timestamp or name::date."};
    return {subject + (rules.format().empty() ? " is not an ISO date, like 2026-01-31"
                                              : " is not a date in the form of --date-format"),
            date_remedy(text, rules.format())};
  }
  if ((step.does >= op::part_of_date && step.does <= op::to_instant) || step.does == op::print)
    return {"the expression comes to a time that is not in the years 0 to 9999",
            "Leave such rows out with --where."};
  if (step.does == op::round || step.does == op::substring || step.does == op::split_part)
    return {"a function needs a whole number of usual size, and gets another",
            "Round that argument."};
  return {fmt::format("the expression comes to a number with digits over {} places from its point",
                      host_operations::farthest_digit),
          "Round its parts, or leave such rows out with --where."};
}

value host_operations::keep(const decimal& number) {
  const bool is_too_far =
      number.magnitude() > farthest_digit || number.exponent() < -farthest_digit;
  return is_too_far ? out_of_range() : store_.add(number);
}

value host_operations::finish_arithmetic(const node& step, const value& a, const value& b,
                                         const value& c) {
  const char* const digits = store_.digits();
  if (step.does == op::ln || step.does == op::exp || step.does == op::pow)
    return apply_elementary(step.does, to_double(a, digits), to_double(b, digits));
  decimal x = to_decimal(a, digits);
  const decimal y = to_decimal(b, digits);
  switch (step.does) {
    case op::add: return keep(x += y);
    case op::subtract: return keep(x += -y);
    case op::multiply: return keep(x * y);
    case op::divide: return keep(x.rounded_quotient(y));
    case op::sqrt: return keep(x.rounded_quotient(decimal(false, "1", 0), true));
    case op::correlation: {
      const decimal size = (x * x).rounded_quotient(y * to_decimal(c, digits), true);
      return keep(x.is_negative() ? -size : size);
    }
    case op::round: {
      constexpr double farthest = 2 * farthest_digit;
      return keep(x.rounded(static_cast<int>(std::clamp(y.to_double(), -farthest, farthest))));
    }
    default: break;
  }
  const decimal quotient = x.whole_quotient(y);
  const auto part = static_cast<division_part>(step.parameter);
  if (part == division_part::quotient) return keep(quotient);
  decimal multiple = quotient * y;
  if (part == division_part::remainder) return keep(x += -multiple);
  return keep(multiple > x ? multiple += -y : multiple);
}

void host_operations::check_room(std::size_t more_bytes) const {
  constexpr std::size_t most_bytes = 256 << 20;
  if (store_.text_bytes() + more_bytes > most_bytes)
    throw input_error({}, "the expressions make over 256 MiB of text from a few rows",
                      "Shorten the cells first, as with substr.");
}

value host_operations::apply_pattern(const node& step, bytes text, const value& b) {
  const RE2& pattern = program_.pattern(step.low_parameter());
  const re2::StringPiece subject(text.data(), text.size());
  if (step.does == op::regexp_matches) return flag(RE2::PartialMatch(subject, pattern));
  if (step.does == op::regexp_extract) {
    re2::StringPiece groups[10];
    if (!pattern.Match(subject, 0, text.size(), RE2::UNANCHORED, groups,
                       static_cast<int>(b.low) + 1) ||
        groups[b.low].empty())
      return text_value({});
    return text_value({groups[b.low].data(), groups[b.low].size()});
  }
  const re2::StringPiece rewrite(text_in(b).data(), text_in(b).size());
  check_room((text.size() + 1) * (1 + 2 * rewrite.size()));
  made_ = text;
  step.high_parameter() != 0 ? void(RE2::GlobalReplace(&made_, pattern, rewrite))
                             : void(RE2::Replace(&made_, pattern, rewrite));
  return store_.add(made_);
}

// A letter in front keeps it from being taken for a missing value, and the text's size ends it.
value host_operations::rank_text(const value& rank, bool is_reversed, const value& position,
                                 bytes text) {
  const auto write_rank = [&](auto& write) {
    rank.scale == text_scale ? write_text(text_in(rank), write)
                             : sortable_number(rank, {store_.digits(), 0})(write);
  };
  byte_counter rank_bytes;
  write_rank(rank_bytes);
  const std::size_t size = 1 + rank_bytes.size + sizeof(word) + text.size() + sizeof(std::uint32_t);
  check_room(size);
  char* const start = store_.allocate(size + sizeof(byte_vector));
  byte_writer write_start{start};
  write_start('r');
  write_rank(write_start);
  if (is_reversed) std::for_each(start + 1, write_start.out, [](char& byte) { byte ^= -1; });
  vector_writer write{write_start.out};
  write(swap_bytes(position.low), sizeof(word));
  write(text);
  write(text.size(), sizeof(std::uint32_t));
  return text_value({start, size});
}

value host_operations::make_text(const node& step, bytes text, const value& b, const value& c) {
  check_room(text.size() + b.high);
  made_.clear();
  if (step.does == op::change_case) {
    append_in_case(text, step.parameter != 0, made_);
  } else if (step.does == op::concat) {
    made_.append(text).append(text_in(b));
  } else {
    const bytes old = text_in(b);
    for (std::size_t at = 0; !old.empty() && (at = find_text(text, old)) < text.size();) {
      check_room(made_.size() + at + c.high);
      made_.append(text.substr(0, at)).append(text_in(c));
      text = text.substr(at + old.size());
    }
    made_.append(text);
  }
  return store_.add(made_);
}

value host_operations::finish(const node& step, const value& a, const value& b, const value& c) {
  const char* const digits = store_.digits();
  switch (step.does) {
    case op::compare:
      return accepts(step.parameter, integer(compare_exactly(a, digits, b, digits)));
    case op::extreme: return compare_exactly(a, digits, b, digits) * step.parameter >= 0 ? a : b;
    case op::is_among:
      return flag(std::ranges::any_of(
          program_.constants().subspan(step.low_parameter(), step.high_parameter()),
          [&](const value& each) {
            return compare_exactly(a, digits, each, program_.digits()) == 0;
          }));
    case op::parse_number: {
      const bytes text = strip_spaces(text_in(a));
      if (const auto plain = read_plain_digits(text)) return keep(*plain);
      return scan_number(text).status == number_status::valid ? keep(from_text(text))
                                                              : out_of_range();
    }
    case op::print: return store_.add(to_decimal(a, digits).to_string());
    case op::change_case:
    case op::concat:
    case op::replace: return make_text(step, text_in(a), b, c);
    case op::regexp_matches:
    case op::regexp_extract:
    case op::regexp_replace: return apply_pattern(step, text_in(a), b);
    case op::rank_text: return rank_text(a, step.parameter != 0, b, text_in(c));
    case op::ranked_text: return text_value(text_of_ranked(text_in(a)));
    default: return finish_arithmetic(step, a, b, c);
  }
}

}  // namespace twinfold::expr
