// Picks fields out of JSON lines, and writes them as delimited rows. The scanners of both devices
// take it from there, so a JSON value and a CSV cell with the same text are read alike.
#pragma once
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twinfold::jsonl {

/// A JSON string can hold it only as an escape, so only a string with a backslash may need quotes.
inline constexpr char cell_delimiter = '\x1F';

struct wanted_field {
  std::string name;  ///< With a dot between the keys of nested objects.
  std::string if_absent = {};
  bool takes_nested = false;  ///< As in `table_hints`.

  bool operator==(const wanted_field&) const = default;
};

struct bad_line {
  std::size_t index;
  std::string cause;
  std::string remedy;
};

struct picked_rows {
  struct line {
    std::uint32_t start;
    std::uint32_t row_start;  ///< The next line's too, where this one is blank or bad.
  };

  std::span<char> text;  ///< Followed by `text_padding` bytes.
  std::span<const line> lines;
  bool has_quotes = false;
};

/// Only the values of wanted fields are checked in full; of the others, only their outline.
class field_reader {
 public:
  /// Says whether to go on.
  using bad_line_handler = std::function<bool(const bad_line&)>;

  /// The names must differ. Unless it `lists_all`, it looks into no object that has none of them.
  explicit field_reader(std::vector<wanted_field> wanted, bool lists_all = false);
  ~field_reader();

  const std::vector<wanted_field>& wanted() const;

  /// `lines` ends with a line feed, and is followed by `text_padding` readable bytes. The rows last
  /// until the next call.
  picked_rows read(std::string_view lines, const bad_line_handler& on_bad_line);

  /// The fields that have had a value other than an object, as they first came. Of those that are
  /// not wanted it keeps some, or with `lists_all` just over `most_columns`.
  const std::vector<std::string>& names_met() const;

 private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace twinfold::jsonl
