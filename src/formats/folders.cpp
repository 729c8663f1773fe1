#include "formats/folders.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "core/interruption.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/detail/number_text.hpp"

namespace twinfold::detail {
namespace {

namespace filesystem = std::filesystem;

constexpr std::string_view hive_null = "__HIVE_DEFAULT_PARTITION__";
constexpr std::string_view endings_of_no_data[] = {".crc",       ".tmp",      ".inprogress",
                                                   "._COPYING_", ".md",       "~",
                                                   "$folder$",   "Thumbs.db", "desktop.ini"};

bool has_path(const source& origin) {
  return !origin.data() && column_source_of(origin) == nullptr;
}

/// With Hive's escapes, like %2F, undone.
std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char byte = 0;
    const char* const digits = text.data() + 1;
    const bool is_escape = text[0] == '%' && text.size() >= 3 &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

/// Calls visit(name, value, offset in the path) for each `name=value` folder, from the outermost.
void for_each_partition(std::string_view path, auto&& visit) {
  if (path.find('=') == std::string_view::npos) return;
  std::vector<std::string_view> folders = split(path, '/');
  folders.pop_back();
  for (const std::string_view folder : folders) {
    const std::size_t sign = folder.find('=');
    if (sign == 0 || sign == std::string_view::npos) continue;
    const std::string_view value = folder.substr(sign + 1);
    visit(unescaped(folder.substr(0, sign)),
          value == hive_null ? partition_value{{}, true} : partition_value{unescaped(value)},
          static_cast<std::size_t>(folder.data() - path.data()));
  }
}

class folder_walker {
 public:
  std::vector<std::string> files;

  void add(const filesystem::path& folder) {
    interruption_scope::poll();
    for (const filesystem::directory_entry& entry : filesystem::directory_iterator(folder)) {
      const std::string name = entry.path().filename().string();
      if (name == "_delta_log" || name == ".hoodie" || name.ends_with(".metadata.json"))
        throw input_error({folder.string()},
                          "this is part of a Delta Lake, Hudi or Iceberg table, whose files also "
                          "hold rows that have been deleted",
                          "Export the table, or name the files that are current.");
      const bool is_folder = entry.is_directory();
      if (name[0] == '.' || (name[0] == '_' && !(is_folder && name.find('=') != std::string::npos)))
        continue;
      if (is_folder && !leads_back(entry)) add(entry.path());
      if (!is_folder && holds_data(entry, name)) files.push_back(entry.path().string());
    }
  }

 private:
  static bool leads_back(const filesystem::directory_entry& folder) {
    if (!folder.is_symlink()) return false;
    for (filesystem::path above = folder.path(); above.has_relative_path();)
      if (above = above.parent_path(); filesystem::equivalent(above / ".", folder.path()))
        return true;
    return false;
  }

  static bool holds_data(const filesystem::directory_entry& file, std::string_view name) {
    if (std::ranges::any_of(endings_of_no_data, [&](auto each) { return name.ends_with(each); }))
      return false;
    // A link to nothing, and Parquet that is empty, are data that is lost, and so get their errors.
    return !file.exists() ||
           (file.is_regular_file() && (name.ends_with(".parquet") || file.file_size() != 0));
  }
};

std::vector<std::string> files_in(const std::string& folder) {
  folder_walker walker;
  try {
    walker.add(folder);
  } catch (const filesystem::filesystem_error& failure) {
    throw input_error({failure.path1().empty() ? folder : failure.path1().string()},
                      "cannot be read: " + system_message(failure.code().value()),
                      "Check its permissions.");
  }
  if (walker.files.empty())
    throw input_error({folder}, "the folder holds no data file",
                      "Check its name. Files that start with . or _ are left out.");
  std::ranges::sort(walker.files);
  return std::move(walker.files);
}

/// Narrows what the values so far could all be.
struct partition_survey {
  std::size_t order;
  bool is_listed = false;
  bool are_numbers = true;
  bool are_integers = true;
  bool are_short = true;

  void add(const partition_value& value) {
    if (value.is_null) return;
    std::int64_t integer = 0;
    std::from_chars(value.text.data(), value.text.data() + value.text.size(), integer);
    are_integers &= std::to_string(integer) == value.text;
    are_short &= integer == static_cast<std::int32_t>(integer);
    are_numbers &= scan_number(value.text).status == number_status::valid;
  }

  partition_column as_column(const std::string& name) const {
    return {{.name = name,
             .values = column_type(!are_integers ? "u"
                                   : are_short   ? "i"
                                                 : "l"),
             .holds_numbers = are_numbers && !are_integers},
            is_listed};
  }
};

}  // namespace

file_list list_files(std::vector<source> sources) {
  file_list listed;
  std::map<std::string, partition_survey> surveys;
  const auto add = [&](source file, std::size_t given_size) {
    if (has_path(file))
      for_each_partition(file.name(), [&](const std::string& name, const partition_value& value,
                                          std::size_t offset) {
        partition_survey& survey =
            surveys.try_emplace(name, partition_survey{surveys.size()}).first->second;
        survey.add(value);
        survey.is_listed |= offset >= given_size;
      });
    listed.files.push_back(std::move(file));
  };
  for (source& given : sources) {
    const std::size_t size = given.name().size();
    if (std::error_code absent;
        has_path(given) && given.name() != "-" && filesystem::is_directory(given.name(), absent))
      for (std::string& path : files_in(given.name())) add(std::move(path), size);
    else
      add(std::move(given), size);
  }

  listed.partitions.resize(surveys.size(), {field{"", column_type()}});
  for (const auto& [name, survey] : surveys)
    listed.partitions[survey.order] = survey.as_column(name);
  std::ranges::stable_partition(listed.partitions, &partition_column::is_listed);
  return listed;
}

std::optional<partition_value> partition_of(const source& file, std::string_view name) {
  std::optional<partition_value> found;
  if (has_path(file))
    for_each_partition(file.name(), [&](const std::string& each, const partition_value& value,
                                        std::size_t /*offset*/) {
      if (each == name) found = value;
    });
  return found;
}

}  // namespace twinfold::detail
