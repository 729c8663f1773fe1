#include "formats/jsonl/object_lines.hpp"

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::jsonl {
namespace {

class object_splitter final : public detail::byte_filter {
 public:
  using byte_filter::byte_filter;

  std::size_t produce(std::span<char> into) override {
    while (given_ == made_.size()) {
      made_.clear();
      given_ = 0;
      if (input().empty() && !fetch()) return finish();
      for (const char byte : input()) take(byte);
      consume(input().size());
    }
    const std::size_t size = made_.copy(into.data(), into.size(), given_);
    given_ += size;
    return size;
  }

 private:
  std::size_t finish() const {
    if (is_in_array_)
      throw input_error({inner().name()}, "the array is never closed",
                        "Check that the file is whole.");
    return 0;
  }

  void take(char byte) {
    if (byte == '\n') ++lines_owed_;
    if (byte == '\n' || byte == '\r') {
      // No string may hold one, so a stray quote spoils only its own object.
      if (std::exchange(is_in_string_, false)) made_ += '\x01';
      if (depth_ != 0) made_ += ' ';
    } else if (is_in_string_) {
      is_in_string_ = is_escaped_ || byte != '"';
      is_escaped_ = !is_escaped_ && byte == '\\';
      made_ += byte;
    } else if (depth_ != 0 || !takes_between_objects(byte)) {
      take_in_object(byte);
    }
  }

  bool takes_between_objects(char byte) {
    if (byte == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
      has_ended_ = true;
      return true;
    }
    if (byte == ',' && is_in_array_) return has_ended_ = true;
    return byte == ' ' || byte == '\t';
  }

  void take_in_object(char byte) {
    if (std::exchange(has_ended_, false)) {
      const std::int64_t lines = std::max<std::int64_t>(lines_owed_, is_first_ ? 0 : 1);
      made_.append(static_cast<std::size_t>(lines), '\n');
      lines_owed_ = 0;
      is_first_ = false;
    }
    made_ += byte;
    is_in_string_ = byte == '"';
    if (byte == '{' || byte == '[') ++depth_;
    if ((byte == '}' || byte == ']') && depth_ != 0 && --depth_ == 0) has_ended_ = !is_in_array_;
  }

  std::string made_;
  std::size_t given_ = 0;
  std::uint64_t depth_ = 0;
  std::int64_t lines_owed_ = 0;
  bool is_in_array_ = false;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool has_ended_ = true;  // The object before.
  bool is_first_ = true;
};

}  // namespace

std::shared_ptr<detail::byte_source> one_object_a_line(std::shared_ptr<detail::byte_source> json,
                                                       std::uint64_t offset) {
  return std::make_shared<detail::byte_source>(
      std::make_unique<object_splitter>(std::move(json), offset));
}

}  // namespace twinfold::jsonl
