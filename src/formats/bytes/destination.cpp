#include "formats/bytes/destination.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// The first of a format is the one that a part gets.
constexpr std::pair<std::string_view, format> formats_by_extension[] = {
    {".csv", format::csv},          {".tsv", format::tsv},     {".tab", format::tsv},
    {".json", format::json},        {".jsonl", format::jsonl}, {".ndjson", format::jsonl},
    {".parquet", format::parquet},  {".pq", format::parquet},  {".md", format::markdown},
    {".markdown", format::markdown}};

bool is_among(std::string_view extension, std::initializer_list<std::string_view> extensions) {
  return std::ranges::find(extensions, extension) != extensions.end();
}

/// Takes it from the end of `name`.
std::string take_extension(std::filesystem::path& name) {
  std::string extension = fold_case(name.extension().string());
  name.replace_extension();
  return extension;
}

void refuse_other_formats(const std::string& path, std::string_view extension) {
  const auto refuse = [&](std::initializer_list<std::string_view> extensions, const char* remedy) {
    if (is_among(extension, extensions))
      throw usage_error(
          fmt::format("{} would hold text, which its name belies: {} files cannot be written",
                      printable(path), extension),
          remedy);
  };
  refuse({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"},
         "For a spreadsheet, give --format excel and a name that ends in .csv.");
  refuse({".bz2", ".xz", ".lz4", ".zip", ".7z", ".gz", ".zst"},
         "Give a name that ends in .csv.gz or .csv.zst, or pipe the output through a packer.");
  refuse({".arrow", ".feather", ".orc", ".avro", ".db", ".sqlite", ".duckdb", ".pdf", ".png"},
         "Give a name that ends in .csv, .json or .parquet, and convert that.");
}

std::string extension_of(format chosen) {
  const auto* const found =
      std::ranges::find(formats_by_extension, chosen, &std::pair<std::string_view, format>::second);
  if (found != std::end(formats_by_extension)) return std::string(found->first);
  return chosen == format::table ? ".txt" : ".csv";
}

}  // namespace

destination::destination(const std::string& path, std::optional<twinfold::format> chosen) {
  std::filesystem::path name = path;
  if (names_folder(path)) name = name.parent_path();
  std::string extension = take_extension(name);
  std::string compressed_ending;
  if (is_among(extension, {".gz", ".zst"})) {
    compressor_.emplace(extension == ".gz" ? compression::gzip : compression::zstd,
                        [this](std::string_view bytes) { file().write(bytes); });
    compressed_ending = std::exchange(extension, take_extension(name));
  }
  refuse_other_formats(path, extension_ = extension);
  for (const auto& [each, its_format] : formats_by_extension)
    if (each == extension && !chosen) chosen = its_format;
  if (chosen == format::parquet && compressor_)
    throw usage_error("Parquet is compressed already, and its readers need to seek in it",
                      fmt::format("Leave {} out of the name.", compressed_ending));
  if (!chosen &&
      is_among(extension, {".html", ".htm", ".xml", ".yaml",   ".yml",  ".toml", ".sql",
                           ".tex",  ".svg", ".pkl", ".pickle", ".npy",  ".npz",  ".h5",
                           ".rds",  ".dta", ".sav", ".doc",    ".docx", ".jpg",  ".jpeg"}))
    warning_ = fmt::format(
        "{} holds CSV, since {} files cannot be written. To choose another "
        "format, give --format.",
        printable(path), extension);

  if (names_folder(path)) {
    std::error_code failure;
    std::filesystem::create_directories(folder_ = path, failure);
    if (failure)
      throw output_error(fmt::format("cannot make the folder {}: {}", printable(path),
                                     system_message(failure.value())),
                         "Check that it lies in a folder that you may write to.");
    part_extension_ = extension_of(chosen.value_or(format::csv)) + compressed_ending;
  }
  format_ = chosen.value_or(format::csv);
  has_chosen_format_ = chosen.has_value();
  // A folder's first part too, to show that it can be written.
  file_.emplace(is_folder() ? path_of_part(0) : path);
  if (!chosen && is_terminal()) format_ = format::table;
  if (format_ == format::parquet && is_terminal())
    throw usage_error("Parquet is not for a terminal", "Give -o and a name that ends in .parquet.");
}

std::optional<std::size_t> destination::width() const {
  const char* const columns = std::getenv("COLUMNS");
  if (const long given = columns != nullptr ? std::strtol(columns, nullptr, 10) : 0; given > 0)
    return given;
  if (winsize size{};
      is_terminal() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0)
    return size.ws_col;
  return std::nullopt;
}

std::string destination::path_of_part(std::size_t number) const {
  return fmt::format("{}part-{:05}{}", folder_, number, part_extension_);
}

void destination::use(thread_pool& threads) {
  if (compressor_) compressor_->use(threads);
}

void destination::choose_part(std::size_t number, std::size_t count) {
  part_count_ = count;
  if (number != 0) file_.emplace(path_of_part(number));
}

output_file& destination::file() { return file_.value(); }

void destination::write(std::string_view text) {
  compressor_ ? compressor_->write(text) : file().write(text);
}

void destination::finish() {
  if (std::exchange(is_finished_, true)) return;
  if (compressor_) compressor_->finish();
  if (is_folder()) file().sync();
}

void destination::commit() {
  finish();
  file().commit();
  if (!is_folder()) return;
  // Each rank tries, since they may be on machines with folders of their own.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    const std::string name = entry.path().filename().string();
    const std::size_t number = std::strtoull(name.c_str() + name.find('-') + 1, nullptr, 10);
    if (number >= part_count_ && folder_ + name == path_of_part(number))
      std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace twinfold::detail
