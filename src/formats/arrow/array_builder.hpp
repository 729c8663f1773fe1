#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/arrow/table.hpp"

namespace twinfold::arrow {

/// Makes arrays of one type out of text.
class array_builder {
 public:
  enum class outcome { added, misfit, too_much_text };

  /// Moments are their stored integers, unless there is a `date_format`, which may be empty.
  explicit array_builder(type values, std::optional<std::string> date_format = {});

  std::size_t size() const { return size_; }

  void add_null();
  /// Rounds only for a float. After any other outcome than `added`, the builder is of no use.
  outcome add(std::string_view text);
  void add_integer(std::uint64_t bits);
  /// The bytes of the last value, for a type that is not text.
  std::string last_value() const;

  /// Leaves the builder empty.
  array finish();

 private:
  struct buffers {
    std::vector<std::uint8_t> validity;
    detail::byte_buffer values;
    detail::byte_buffer text;
    std::int64_t text_size = 0;
  };

  void restart();
  void end_value(bool is_valid);
  outcome add_text(std::string_view text);
  bool add_whole_number(std::string_view text);
  bool add_float(std::string_view text);
  bool add_decimal(std::string_view text);
  bool add_flag(std::string_view text);
  void append(const void* value, std::size_t size);

  type type_;
  std::optional<std::string> date_format_;
  std::shared_ptr<buffers> made_;
  std::size_t size_ = 0;
  std::int64_t nulls_ = 0;
};

}  // namespace twinfold::arrow
