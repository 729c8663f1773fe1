#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "columns/number_style.hpp"
#include "core/packing.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/core/statistics.hpp"

namespace twinfold::detail {

/// Adds the warning for bytes that are not UTF-8, unless it is there.
void warn_of_encoding(statistics& stats, const std::string& subject);

/// What reading one source has found that the user should hear of. It comes out the same in
/// whatever order the chunks were read.
class source_log {
 public:
  /// How many bad rows are named.
  static constexpr std::size_t most_named = 5;

  /// Set while the source is opened.
  struct opening {
    std::string name;
    std::string detected;
    std::uint64_t bare_rows = 0;
    bool is_utf8 = true;
    bool is_empty = false;
    std::vector<std::string> number_columns;
    std::vector<number_style> styles;
  } opened;
  /// The line at which the next rank goes on, where one does.
  std::uint64_t line_at_cut = 0;

  /// What may be met many times in a source, and gets one warning.
  enum class oddity : std::uint8_t { swallowed_rows, repeated_header, empty_row };

  // Any thread may call these.
  void warn(std::uint64_t line, const std::string& text);
  void note(oddity met, std::uint64_t first_line, std::uint64_t times = 1);
  void count_bad_rows(std::uint64_t count);
  void name_bad_row(const input_error& fault);

  void add_to(statistics& stats) const;

  void pack(packer& out) const;
  /// Adds what `pack` wrote of the source's next part, with `true_line` of each of its lines.
  void add_packed(unpacker& in, const std::function<std::uint64_t(std::uint64_t)>& true_line);

 private:
  std::mutex mutex_;
  std::multimap<std::uint64_t, std::string> warnings_;  // By line, as is the next.
  std::map<std::uint64_t, std::pair<std::uint64_t, std::string>>
      first_bad_rows_;  // Character, cause.
  std::uint64_t bad_rows_ = 0;
  std::map<oddity, std::pair<std::uint64_t, std::uint64_t>> oddities_;  // First line, times.
};

using source_logs = std::vector<std::shared_ptr<source_log>>;

/// Adds them all to `stats`. Throws input_error where two give a column different symbols.
void add_logs(const source_logs& logs, statistics& stats);

}  // namespace twinfold::detail
