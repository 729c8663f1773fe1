#include "twinfold/io/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "formats/bytes/output_file.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold {
namespace {

std::string extension_of(const std::string& path) {
  return detail::fold_case(std::filesystem::path(path).extension().string());
}

std::string checked_name(const std::string& path) {
  const std::string extension = extension_of(path);
  const auto refuse = [&](std::initializer_list<std::string_view> extensions, const char* remedy) {
    if (std::ranges::find(extensions, extension) != extensions.end())
      throw usage_error(
          fmt::format("{} would hold text, which its name belies: {} files cannot be written",
                      detail::printable(path), extension),
          remedy);
  };
  refuse({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"},
         "For a spreadsheet, give --format excel and a name that ends in .csv.");
  refuse({".gz", ".zst", ".bz2", ".xz", ".lz4", ".zip", ".7z"},
         "Leave -o out and pipe the output through a packer, as in | gzip > out.csv.gz");
  refuse({".parquet", ".pq", ".arrow", ".feather", ".orc", ".avro", ".db", ".sqlite", ".duckdb",
          ".pdf", ".png"},
         "Give a name that ends in .csv, .tsv or .json, and convert that.");
  return path;
}

format usual_format(const std::string& path, bool is_terminal) {
  const std::string extension = extension_of(path);
  if (extension == ".tsv" || extension == ".tab") return format::tsv;
  if (extension == ".json") return format::json;
  return is_terminal ? format::table : format::csv;
}

}  // namespace

output::output(const std::string& path, std::optional<twinfold::format> chosen)
    : file_(std::make_unique<detail::output_file>(checked_name(path))),
      format_(chosen.value_or(usual_format(path, file_->is_terminal()))) {}

output::output(output&&) noexcept = default;
output& output::operator=(output&&) noexcept = default;
output::~output() = default;

bool output::is_terminal() const { return file_->is_terminal(); }
void output::write(std::string_view text) { file_->write(text); }
void output::commit() { file_->commit(); }

void remove_unfinished_outputs() noexcept { detail::temporary_name::remove_all(); }

}  // namespace twinfold
