#include "formats/jsonl/tokenizer.hpp"

#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::jsonl {
namespace {

static_assert(simdjson::SIMDJSON_PADDING <= detail::text_padding);

void check(simdjson::error_code code) {
  switch (code) {
    case simdjson::SUCCESS:
    case simdjson::EMPTY: return;
    case simdjson::UTF8_ERROR:
      throw line_fault{"the line is not UTF-8",
                       "Name its encoding, as in --encoding windows-1252."};
    case simdjson::UNCLOSED_STRING:
      throw line_fault{"the line is not JSON: a string is never closed"};
    case simdjson::UNESCAPED_CHARS:
      throw line_fault{"the line is not JSON: a string holds a control character"};
    case simdjson::STRING_ERROR:
      throw line_fault{"the line is not JSON: a string has a bad escape"};
    case simdjson::MEMALLOC: throw std::bad_alloc();
    default: throw line_fault{std::string("the line is not JSON: ") + error_message(code)};
  }
}

}  // namespace

struct tokenizer::parsers {
  simdjson::dom::parser of_tokens;
  simdjson::ondemand::parser of_escapes;
  std::vector<std::uint8_t> unescaped;
};

tokenizer::tokenizer() : parsers_(std::make_unique<parsers>()) {
  check(parsers_->of_escapes.allocate(simdjson::SIMDJSON_PADDING));
}

tokenizer::~tokenizer() = default;

std::span<const std::uint32_t> tokenizer::tokens_of(std::string_view lines) {
  simdjson::dom::parser& parser = parsers_->of_tokens;
  // A long line's room is not kept.
  if (const std::size_t room = std::max(lines.size(), usual_size); room != parser.capacity())
    check(parser.allocate(room));
  auto& stage = *parser.implementation;
  check(stage.stage1(reinterpret_cast<const std::uint8_t*>(lines.data()), lines.size(),
                     simdjson::stage1_mode::regular));
  const std::span tokens(stage.structural_indexes.get(), stage.n_structural_indexes);
  std::fill_n(tokens.data() + tokens.size(), 2, lines.size() - 1);
  return tokens;
}

std::string_view tokenizer::unescaped(std::string_view text) {
  std::vector<std::uint8_t>& room = parsers_->unescaped;
  room.resize(std::max(room.size(), text.size() + detail::text_padding));
  std::uint8_t* out = room.data();
  std::string_view plain;
  check(parsers_->of_escapes.unescape(reinterpret_cast<const std::uint8_t*>(text.data()), out)
            .get(plain));
  return plain;
}

}  // namespace twinfold::jsonl
