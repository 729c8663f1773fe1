// The targets for Parquet and for JSON.
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "formats/jsonl/field_reader.hpp"
#include "fuzz/target.hpp"

namespace fuzz {
namespace {

/// Compares the cell that is picked for "k" with what another parser finds, where that takes it.
std::string check_line(const std::string& line) {
  // That parser steps over a byte order mark, and ends at a null byte.
  if (line.starts_with('\xEF') || line.find('\0') < line.size()) return "";
  const auto object = nlohmann::json::parse(line, nullptr, false);
  if (!object.is_object() || !object.contains("k") || !object["k"].is_string()) return "";

  const std::string padded = line + '\n' + std::string(twinfold::detail::text_padding, '\0');
  twinfold::jsonl::field_reader reader({{"k"}});
  std::string cause;
  const auto rows = reader.read({padded.data(), line.size() + 1}, [&](const auto& bad) {
    cause = bad.cause;
    return true;
  });
  // The other parser has kept only the last of several.
  if (!cause.empty()) return cause.starts_with("field") ? "" : cause + ": " + line;
  std::string quoted = "\"";
  for (const char byte : object["k"].get<std::string>()) quoted.append(byte == '"' ? 2 : 1, byte);
  const std::string row(rows.text.begin(), rows.text.end());
  return row == quoted + "\"\n" || row == quoted.substr(1) + '\n' ? "" : "it misreads " + line;
}

}  // namespace

std::string check_parquet(settings chosen, const std::string& text) {
  if (!text.starts_with("PAR1\x15")) return "";
  // Runs are so compact that a small file may rightly have too many rows to wait for.
  const std::string counted = grouped(text, {}, in_chunks_of(1 << 14));
  if (counted.size() > std::string_view("count\n99999\n").size()) return "";

  const auto column = [&] { return std::to_string(1 + chosen.below(12)); };
  twinfold::group_options options{.by = {column()}};
  const std::string other = column();
  using enum twinfold::aggregate_kind;
  options.aggregates = {{std::array{sum, max, count_distinct, last}[chosen.below(4)], other}};
  if (const unsigned test = chosen.below(4); test != 0)
    options.where = {other + std::array{" > 3", " is missing", " = 'b'"}[test - 1]};
  const std::string whole = grouped(text, options, in_chunks_of(1 << 20));
  const std::string in_chunks = grouped(text, options, in_chunks_of(64));
  // Pages are skipped where no row of a chunk is wanted, and their damage with them.
  return whole == in_chunks || whole == "refused" || in_chunks == "refused"
             ? ""
             : "in chunks it gives " + in_chunks + "\nbut whole " + whole;
}

std::string check_json(settings chosen, const std::string& text) {
  for (const std::string_view line : twinfold::detail::split(text, '\n'))
    if (std::string fault = check_line(std::string(line)); !fault.empty()) return fault;

  const std::string data = (chosen.flag() ? "{\"k\":1,\"o\":{\"v\":2}}\n" : "[{}") + text;
  const twinfold::group_options options{.by = {"k"},
                                        .aggregates = {{twinfold::aggregate_kind::sum, "o.v"}},
                                        .table = {.skip_bad_rows = chosen.below(4) != 0}};
  const std::string whole = grouped(data, options, in_chunks_of(1 << 14));
  const std::string in_chunks = grouped(data, options, in_chunks_of(1 + chosen.below(9)));
  return whole == in_chunks ? "" : "in chunks it gives " + in_chunks + "\nbut whole " + whole;
}

}  // namespace fuzz
