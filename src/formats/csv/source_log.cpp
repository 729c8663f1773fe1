#include "formats/csv/source_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace twinfold::detail {
namespace {

std::string warning_for(source_log::oddity met, std::uint64_t times) {
  if (met == source_log::oddity::swallowed_rows)
    return "a quoted cell holds both tabs and line breaks, and may have swallowed rows. If quotes "
           "are ordinary text in this file, give --quote none.";
  if (met == source_log::oddity::empty_row)
    return "this row has nothing but delimiters. It is kept, like any others, as a row of missing "
           "values.";
  return fmt::format(
      "skipped {} of the header, as joining files leaves them. With --no-header, such rows are "
      "data.",
      counted(times, "repeat"));
}

}  // namespace

void warn_of_encoding(statistics& stats, const std::string& subject) {
  constexpr std::string_view ending =
      " bytes that are not UTF-8, which are kept as they are. To convert them, name their "
      "encoding, "
      "as in --encoding windows-1252.";
  if (std::ranges::none_of(stats.warnings,
                           [&](const std::string& each) { return each.ends_with(ending); }))
    stats.warnings.push_back(fmt::format("{} holds{}", subject, ending));
}

void source_log::warn(std::uint64_t line, const std::string& text) {
  const std::lock_guard lock(mutex_);
  warnings_.emplace(line, text);
}

void source_log::note(oddity met, std::uint64_t first_line, std::uint64_t times) {
  const std::lock_guard lock(mutex_);
  auto& [line, count] = oddities_.try_emplace(met, first_line, 0).first->second;
  line = std::min(line, first_line);
  count += times;
}

void source_log::count_bad_rows(std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  bad_rows_ += count;
}

void source_log::name_bad_row(const input_error& fault) {
  const std::lock_guard lock(mutex_);
  first_bad_rows_.emplace(fault.where().line, std::pair(fault.where().character, fault.cause()));
  if (first_bad_rows_.size() > most_named) first_bad_rows_.erase(std::prev(first_bad_rows_.end()));
}

void source_log::add_to(statistics& stats) const {
  const std::string name = printable(opened.name);
  if (!opened.detected.empty())
    stats.detected.push_back(fmt::format("{}: {}", name, opened.detected));
  if (!opened.is_utf8) warn_of_encoding(stats, name);
  auto warnings = warnings_;
  for (const auto& [met, seen] : oddities_)
    warnings.emplace(seen.first, warning_for(met, seen.second));
  for (const auto& [line, text] : warnings)
    stats.warnings.push_back(fmt::format("{}:{}: {}", name, line, text));

  stats.bare_rows += opened.bare_rows;
  stats.bad_rows += bad_rows_;
  for (const auto& [line, fault] : first_bad_rows_)
    if (stats.first_bad_rows.size() < most_named)
      stats.first_bad_rows.emplace_back(
          input_error({opened.name, line, fault.first}, fault.second, "").what());
}

void source_log::pack(packer& out) const {
  const auto& [name, detected, bare_rows, is_utf8, is_empty, number_columns, styles] = opened;
  out(name, detected, bare_rows, is_utf8, is_empty, number_columns, styles);
  out(warnings_, first_bad_rows_, bad_rows_, oddities_);
}

void source_log::add_packed(unpacker& in,
                            const std::function<std::uint64_t(std::uint64_t)>& true_line) {
  source_log part;
  auto& [name, detected, bare_rows, is_utf8, is_empty, number_columns, styles] = part.opened;
  in(name, detected, bare_rows, is_utf8, is_empty, number_columns, styles);
  in(part.warnings_, part.first_bad_rows_, part.bad_rows_, part.oddities_);
  if (opened.name.empty()) opened = part.opened;
  for (const auto& [line, text] : part.warnings_) warn(true_line(line), text);
  for (const auto& [line, fault] : part.first_bad_rows_)
    first_bad_rows_.emplace(true_line(line), fault);
  bad_rows_ += part.bad_rows_;
  for (const auto& [met, seen] : part.oddities_) note(met, true_line(seen.first), seen.second);
}

void add_logs(const source_logs& logs, statistics& stats) {
  std::map<std::size_t, const source_log::opening*> first_with_symbol;
  for (const auto& log : logs) {
    const source_log::opening& file = log->opened;
    for (std::size_t column = 0; column < file.styles.size(); ++column) {
      const bytes symbol = file.styles[column].symbol();
      if (symbol.empty()) continue;
      const source_log::opening& first =
          *first_with_symbol.try_emplace(column, &file).first->second;
      if (symbol != first.styles[column].symbol())
        throw input_error(
            {file.name},
            fmt::format("{} has the symbol {}, but in {} it has {}", file.number_columns[column],
                        quote_for_message(symbol), printable(first.name),
                        quote_for_message(first.styles[column].symbol())),
            "Convert the files to one unit.");
    }
    log->add_to(stats);
  }
  if (!logs.empty() && std::ranges::all_of(logs, [](auto& log) { return log->opened.is_empty; }))
    stats.warnings.push_back(logs.size() == 1
                                 ? printable(logs[0]->opened.name) + " is empty: it has no rows."
                                 : "the files are all empty: they have no rows.");
}

}  // namespace twinfold::detail
