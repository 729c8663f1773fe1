#pragma once
#include <fmt/core.h>

#include <string>
#include <utility>

#include "twinfold/io/output.hpp"

namespace twinfold::detail {

/// Gathers text. With a destination it passes it on in pieces, so a large plan's is never whole.
class text_sink {
 public:
  text_sink() = default;
  explicit text_sink(output& destination) : destination_(&destination) {}

  template <class... Values>
  void print(fmt::format_string<Values...> pattern, Values&&... values) {
    append(pattern, fmt::make_format_args(values...));
  }

  /// Needs a destination.
  void commit();
  /// Needs none.
  std::string take_text() { return std::move(buffer_); }

 private:
  void append(fmt::string_view pattern, fmt::format_args values);
  void flush();

  output* destination_ = nullptr;
  std::string buffer_;
};

/// A time or an amount of memory for a person: up to eight digits, without the noise of rounding.
std::string figure(double value);

/// Any bytes as a quoted string that JSON and TOML both read.
std::string string_literal(std::string_view text);

/// Bytes for a person: "79.52 GiB", "300 B".
std::string size_figure(double bytes);

/// The same as a flag takes them, and rounded up: "79.53G".
std::string size_to_fit(double bytes);

}  // namespace twinfold::detail
