#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace twinfold::detail {

/// A name without its letter case, the spaces or quotes around it, and any `#` in front.
std::string fold_name(std::string_view name);
std::vector<std::string> fold_names(std::span<const std::string> names);

/// Finds a file's columns by name.
class column_index {
 public:
  /// The `header_line` of a table that is not text.
  static constexpr std::uint64_t no_line = ~std::uint64_t{0};

  /// `header_line` is 0 where the names are just numbers.
  column_index(std::vector<std::string> names, std::string file, std::uint64_t header_line);

  const std::vector<std::string>& names() const { return names_; }

  /// The column with exactly this name, or else with it when both are folded. Throws input_error
  /// where there are two.
  std::optional<std::size_t> find(std::string_view name) const;
  bool has(std::string_view name) const { return by_folded_name_.contains(fold_name(name)); }

  /// The error for a name that is not here. It lists the nearest.
  [[noreturn]] void throw_unknown(std::string_view name) const;

 private:
  std::vector<std::string> names_;
  std::string file_;
  std::uint64_t header_line_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_folded_name_;
};

}  // namespace twinfold::detail
