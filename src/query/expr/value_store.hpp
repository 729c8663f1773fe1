#pragma once
#include <memory>
#include <memory_resource>
#include <utility>

#include "columns/number_forms.hpp"
#include "query/expr/values.hpp"

namespace twinfold::expr {

/// Holds what values refer to: texts, which stay where they are, and the digits of long numbers.
class value_store {
 public:
  const char* digits() const { return digits_.text(); }
  std::size_t text_bytes() const { return text_bytes_; }

  char* allocate(std::size_t size) {
    text_bytes_ += size;
    return static_cast<char*>(texts_->allocate(std::max(size, std::size_t{1}), 1));
  }
  value add(std::string_view text) {
    char* const copy = allocate(text.size());
    std::ranges::copy(text, copy);
    return text_value({copy, text.size()});
  }
  value add(const decimal& number) { return digits_.add(number); }

  /// A value of its own for one whose long digits are at `digits`. A text is not copied.
  value adopt_number(const value& any, const char* digits) {
    return any.scale == fixed_point::too_long ? add(to_decimal(any, digits)) : any;
  }
  /// The same with a copy of a text.
  value adopt(const value& any, const char* digits) {
    return any.scale == text_scale ? add(text_in(any)) : adopt_number(any, digits);
  }

  void clear() {
    digits_.clear();
    if (std::exchange(text_bytes_, 0) != 0) texts_->release();
  }

 private:
  static constexpr std::size_t first_block = 32 << 10;

  cell_store digits_;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> texts_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>(first_block);
  std::size_t text_bytes_ = 0;
};

}  // namespace twinfold::expr
