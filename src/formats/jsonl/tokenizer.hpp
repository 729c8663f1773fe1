// Finds JSON's tokens with simdjson's first stage, which also checks strings and UTF-8.
#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace twinfold::jsonl {

struct line_fault {
  std::string cause;
  std::string remedy = "Correct the line, or give --skip-bad-rows.";
};

/// All calls throw `line_fault`, and take padded text. A result lasts until the same call is made
/// again.
class tokenizer {
 public:
  /// The index of so many bytes stays in the core's cache.
  static constexpr std::size_t usual_size = 32 << 10;

  tokenizer();
  ~tokenizer();

  /// Where each bracket, comma, colon and value starts in `lines`, which end with a line feed. Two
  /// more offsets follow these. They are of that line feed, so that a walk needs no other bound.
  std::span<const std::uint32_t> tokens_of(std::string_view lines);
  /// `text` lies between its quotes.
  std::string_view unescaped(std::string_view text);

 private:
  struct parsers;
  std::unique_ptr<parsers> parsers_;
};

}  // namespace twinfold::jsonl
