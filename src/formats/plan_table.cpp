#include "formats/plan_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/bytes/decode.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/csv/opening/access_log.hpp"
#include "formats/parquet/footer.hpp"
#include "formats/parquet/table.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/record_position.hpp"

namespace twinfold::detail {
namespace {

bool has_line_end(std::string_view text) {
  return text.find_first_of("\r\n") != std::string_view::npos;
}

void check(const table_options& options) {
  detail::check_encoding(options.encoding);
  const char delimiter = options.delimiter.value_or(',');
  if (has_line_end({&delimiter, 1}) || (delimiter == '"' && options.quoting))
    throw usage_error("a line end or a quote cannot be the delimiter",
                      "Give --delimiter another character.");
  if (options.delimiter && options.split_at_blanks)
    throw usage_error("rows cannot be split both at a delimiter and at blanks",
                      "Ask for one of the two.");
  if (options.split_at_blanks && options.escape == escape_style::none)
    throw usage_error(R"(rows that are split at blanks always have \" for a quote)",
                      "Leave --escape out, or give --delimiter ' '.");
  if (has_line_end(options.comment) || std::ranges::any_of(options.missing, has_line_end))
    throw usage_error("a comment prefix or a missing marker cannot hold a line end",
                      "Give --comment and --missing text of one line.");
  if (options.symbol.size() > detail::number_style::longest_symbol ||
      options.symbol.find_first_of("0123456789+-()") != std::string::npos ||
      options.symbol == "." || options.symbol == ",")
    throw usage_error(
        "the symbol cannot be " + detail::quote_for_message(options.symbol),
        fmt::format("Give --symbol up to {} bytes with no digit or sign, like $ or CHF.",
                    detail::number_style::longest_symbol));
}

void refuse_options_for_text(const table_options& options, const std::string& file) {
  const std::pair<const char*, bool> given[] = {
      {"--log", options.log.has_value()},
      {"--names", !options.names.empty()},
      {"--delimiter", options.delimiter || options.split_at_blanks},
      {"--quote", !options.quoting},
      {"--escape", options.escape.has_value()},
      {"--no-header", !options.header},
      {"--unnamed", options.unnamed.has_value()},
      {"--encoding", !options.encoding.empty()},
      {"--skip", options.skip.value_or(0) != 0},
      {"--skip-footer", options.skip_footer != 0},
      {"--comment", !options.comment.empty()},
      {"--ragged", options.ragged},
      {"--trim", options.trim},
      {"--decimal", options.decimal.has_value()},
      {"--symbol", !options.symbol.empty()},
      {"--missing", !options.missing.empty()}};
  for (const auto& [flag, is_given] : given)
    if (is_given)
      throw usage_error(fmt::format("{} is for text, and {} is Parquet", flag, printable(file)),
                        "Leave it out.");
}

/// Null for any other file, and for a pipe, which cannot be looked at twice.
std::shared_ptr<byte_source> open_if_parquet(const source& file) {
  try {
    if (!probe_size(file)) return nullptr;
    auto bytes = std::make_shared<byte_source>(file);
    if (bytes->size() == 0U && file.name().ends_with(".parquet")) return bytes;
    if (!compression_of(*bytes).empty()) bytes = decompressed(std::move(bytes));
    return parquet::is_parquet(*bytes) ? bytes : nullptr;
  } catch (const input_error&) {
    return nullptr;  // It is reported in its turn, once the other sources have been checked.
  }
}

void read_as_parquet(input_plan& plan, byte_source& first, const opening_means& means) {
  const std::string name = display_name(plan.sources[0]);
  refuse_options_for_text(plan.table, name);
  const auto files = std::make_shared<parquet::table>(
      file_list{std::move(plan.sources), plan.partitions}, first,
      parquet::table::settings{plan.table.allow_missing_columns, means.most_bytes, means.threads});
  plan.sources = {source(files, name)};
}

void list_typed_columns(input_plan& plan) {
  plan.first = {.bytes = {},
                .columns = plan.all_columns = plan.typed()->names(),
                .has_header = true,
                .header_line = column_index::no_line};
  const auto* const files = dynamic_cast<parquet::table*>(plan.typed());
  plan.select_listed(files != nullptr ? files->listed_columns() : plan.all_columns.size());
}

void add_if_new(std::vector<std::string>& columns, const std::string& name) {
  if (std::ranges::find(columns, fold_name(name), fold_name) == columns.end())
    columns.push_back(name);
}

void list_first_fields(input_plan& plan) {
  plan.all_columns = plan.first.columns;
  for (const auto& [described, is_listed] : plan.partitions)
    if (is_listed) add_if_new(plan.all_columns, described.name);
  plan.select_listed(plan.all_columns.size());
  plan.unlisted_fields = std::make_shared<jsonl::field_names>();
}

void list_text_columns(input_plan& plan, const opening_means& means) {
  plan.all_columns = plan.first.columns;
  for (std::size_t i = 1; plan.table.allow_missing_columns && i < plan.sources.size(); ++i) {
    if (!probe_size(plan.sources[i])) continue;
    const open_source later =
        open_table(plan.sources[i], plan.table, plan.hints, means.most_bytes, &plan.first);
    if (later.columns != plan.all_columns)
      for (const std::string& name : later.columns) add_if_new(plan.all_columns, name);
  }
  std::size_t listed = plan.all_columns.size();
  for (const auto& [described, is_listed] : plan.partitions) {
    if (!plan.first.columns.empty()) add_if_new(plan.all_columns, described.name);
    if (is_listed) listed = plan.all_columns.size();
  }
  plan.select_listed(listed);
}

}  // namespace

shared_plan share(input_plan plan) {
  if (plan.dropped_sources + plan.sources.size() > record_position::most_sources)
    throw usage_error(fmt::format("there are over {} sources", record_position::most_sources),
                      "Join some of the files.");
  if (plan.sources.size() > 1 && std::ranges::any_of(plan.sources, [](const source& each) {
        return column_source_of(each) != nullptr;
      }))
    throw usage_error("a frame cannot be read together with other sources",
                      "Join them into one frame first.");
  return std::make_shared<const input_plan>(std::move(plan));
}

table_input plan_rows(file_list list, const table_options& given, const table_hints& hints,
                      const opening_means& means) {
  table_options options = with_log_options(given);
  options.header = options.header && options.names.empty();
  check(options);
  input_plan plan{.sources = std::move(list.files),
                  .kind = record_kind::rows,
                  .table = options,
                  .hints = hints,
                  .partitions = std::move(list.partitions)};
  while (!plan.sources.empty() && plan.typed() == nullptr) {
    const source& first = plan.sources[0];
    if (const std::shared_ptr<byte_source> bytes = open_if_parquet(first)) {
      read_as_parquet(plan, *bytes, means);
      break;
    }
    plan.first = means.open ? means.open(first, options)
                            : open_table(first, options, hints, means.most_bytes);
    if (plan.first.layout.kind == record_kind::items) {
      read_as_parquet(plan, *plan.first.bytes, means);
      break;
    }
    if (probe_size(first)) plan.first.bytes.reset();
    if (!plan.first.columns.empty() || plan.is_json() || plan.sources.size() == 1) break;
    plan.sources.erase(plan.sources.begin());
    ++plan.dropped_sources;
  }
  if (plan.is_json() && !options.names.empty())
    throw usage_error("--names is for delimited text, and JSON has names of its own",
                      "Leave it out.");
  if (plan.typed() != nullptr)
    list_typed_columns(plan);
  else
    plan.is_json() ? list_first_fields(plan) : list_text_columns(plan, means);
  return table_input(share(std::move(plan)));
}

input<bytes> plan_text(std::vector<source> sources, record_kind kind, const text_options& options) {
  check_encoding(options.encoding);
  input_plan plan{.sources = list_files(std::move(sources)).files,
                  .kind = kind,
                  .table = {.encoding = options.encoding}};
  if (!plan.sources.empty())
    if (const std::shared_ptr<byte_source> bytes = open_if_parquet(plan.sources[0]))
      read_as_parquet(plan, *bytes, {});
  if (plan.typed() != nullptr) list_typed_columns(plan);
  return input<bytes>(share(std::move(plan)));
}

}  // namespace twinfold::detail
