#include "formats/csv/opening/column_index.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "columns/number_style.hpp"
#include "core/text.hpp"
#include "formats/csv/remedies.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

std::string fold_name(std::string_view name) {
  bytes bare = strip_spaces(name);
  if (const bytes rest = strip_spaces(strip_front(bare, '#')); !rest.empty()) bare = rest;
  if (bare.size() > 2 && bare[0] == '"' && bare[bare.size() - 1] == '"')
    bare = bare.substr(1, bare.size() - 2);
  return fold_case(bare);
}

std::vector<std::string> fold_names(std::span<const std::string> names) {
  std::vector<std::string> folded(names.size());
  std::ranges::transform(names, folded.begin(), fold_name);
  return folded;
}

column_index::column_index(std::vector<std::string> names, std::string file,
                           std::uint64_t header_line)
    : names_(std::move(names)), file_(std::move(file)), header_line_(header_line) {
  for (std::size_t i = 0; i < names_.size(); ++i)
    by_folded_name_[fold_name(names_[i])].push_back(i);
}

std::optional<std::size_t> column_index::find(std::string_view name) const {
  const auto alike = by_folded_name_.find(fold_name(name));
  if (alike == by_folded_name_.end()) return std::nullopt;
  std::vector<std::size_t> found = alike->second;
  std::erase_if(found, [&](std::size_t column) { return names_[column] != name; });
  if (found.empty()) found = alike->second;
  if (found.size() > 1)
    throw input_error({file_},
                      fmt::format("columns {} and {} are both called {}", found[0] + 1,
                                  found[1] + 1, quote_for_message(name)),
                      "Give the column's number instead, or rename one.");
  return found[0];
}

void column_index::throw_unknown(std::string_view name) const {
  const std::string cause = "there is no column " + quote_for_message(name);
  if (names_.empty())
    throw input_error({file_}, cause, "The input has no rows; check that it is the right one.");
  if (header_line_ == 0)
    throw input_error({file_}, cause,
                      fmt::format("With --no-header, give a number from 1 to {}.", names_.size()) +
                          (names_.size() <= 3 ? std::string(" ") + blanks_remedy : ""));
  if (header_line_ != no_line && !std::ranges::all_of(names_, is_utf8) && is_utf8(name) &&
      std::ranges::any_of(name, [](char byte) { return (byte & 0x80) != 0; }))
    throw input_error({file_}, cause + ", and the header is not UTF-8", encoding_remedy);
  if (names_.size() == 1 && header_line_ != no_line)
    throw input_error({file_}, cause,
                      fmt::format("The header, on line {}, has the one field {}. {}", header_line_,
                                  quote_for_message(names_[0]),
                                  holds(strip_spaces(names_[0]), ' ')
                                      ? std::string(blanks_remedy) + " Or check --skip."
                                      : "Check --delimiter and --skip."));

  std::size_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  if (const std::string all = fmt::format("{}", fmt::join(names_, ""));
      header_line_ != no_line && number > 2 && split(all, ' ').size() >= number)
    throw input_error({file_}, cause,
                      fmt::format("Line {} has {}. {}", header_line_,
                                  counted(names_.size(), "field"), blanks_remedy));

  constexpr std::size_t most_listed = 8;
  const std::string nearest = nearest_names(fold_name(name), names_, most_listed);
  if (header_line_ == no_line)
    throw input_error({file_}, cause, fmt::format("The nearest names are {}.", nearest));
  throw input_error({file_}, cause,
                    fmt::format("The nearest names on line {} are {}. If that is not the header, "
                                "give --skip or --no-header.",
                                header_line_, nearest));
}

}  // namespace twinfold::detail
