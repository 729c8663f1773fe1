#include "formats/jsonl/field_reader.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <unordered_set>

#include "core/text.hpp"
#include "formats/csv/layout.hpp"
#include "formats/jsonl/key_tree.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::jsonl {
namespace {

namespace ondemand = simdjson::ondemand;
using detail::quote_for_message;
using detail::text_padding;

static_assert(simdjson::SIMDJSON_PADDING <= text_padding);

// The index of a window's tokens stays in the core's cache.
constexpr std::size_t json_window = 32 << 10;
constexpr std::size_t deepest_listed = 64;
// Objects that serve as maps have ever new keys.
constexpr std::size_t most_unwanted_keys = 1 << 14;
constexpr std::size_t short_cell = 32;

constexpr const char* line_remedy = "Correct the line, or give --skip-bad-rows.";

struct line_fault {
  std::string cause;
  std::string remedy = line_remedy;
};

bool is_json_space(char byte) {
  return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

std::string_view without_end_space(std::string_view text) {
  while (!text.empty() && is_json_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view without_space(std::string_view text) {
  while (!text.empty() && is_json_space(text[0])) text.remove_prefix(1);
  return without_end_space(text);
}

/// `token` is followed by a byte that is no part of a number.
bool is_json_number(std::string_view token) {
  const char* at = token.data() + (token[0] == '-' ? 1 : 0);
  const auto digits = [&] {
    const char* const start = at;
    while (detail::is_digit(*at)) ++at;
    return at != start;
  };
  if (!digits()) return false;
  if (*at == '.' && (++at, !digits())) return false;
  if (*at == 'e' || *at == 'E') {
    at += at[1] == '-' || at[1] == '+' ? 2 : 1;
    if (!digits()) return false;
  }
  return at == token.data() + token.size();
}

bool is_json_word(std::string_view token) {
  return token == "true" || token == "false" || token == "NaN" || token == "Infinity" ||
         token == "-Infinity";
}

bool may_start_value(char byte) {
  constexpr auto table = [] {
    std::array<bool, 256> starts{};
    for (const char each : std::string_view("\"[{-0123456789tfnNI"))
      starts[static_cast<unsigned char>(each)] = true;
    return starts;
  };
  static constexpr std::array starts = table();
  return starts[static_cast<unsigned char>(byte)];
}

line_fault fault_for(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR:
      return {"the line is not UTF-8", "Name its encoding, as in --encoding windows-1252."};
    case simdjson::UNCLOSED_STRING: return {"the line is not JSON: a string is never closed"};
    case simdjson::UNESCAPED_CHARS:
      return {"the line is not JSON: a string holds a control character"};
    case simdjson::STRING_ERROR: return {"the line is not JSON: a string has a bad escape"};
    case simdjson::MEMALLOC: throw std::bad_alloc();
    default: return {"the line is not JSON: a comma, colon, quote or bracket is out of place"};
  }
}

std::map<std::string, std::size_t> cells_of(const std::vector<wanted_field>& wanted) {
  std::map<std::string, std::size_t> cells;
  for (const wanted_field& each : wanted) cells.emplace(each.name, cells.size());
  return cells;
}

}  // namespace

class field_reader::state {
 public:
  state(std::vector<wanted_field> fields, bool lists_all)
      : wanted(std::move(fields)), lists_all_(lists_all), keys_(cells_of(wanted)) {
    for (const wanted_field& each : wanted) {
      absent_cells_.push_back(
          {each.if_absent, each.if_absent.empty() ? cell_form::plain : cell_form::if_absent});
      row_margin_ += 2 * each.if_absent.size() + 3;
    }
    cells_ = absent_cells_;
    if (parser_.allocate(json_window) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  const std::vector<wanted_field> wanted;
  std::vector<std::string> names_met;

  picked_rows read(std::string_view text, const bad_line_handler& on_bad_line) {
    text_ = text;
    lines_.clear();
    written_ = 0;
    has_quotes_ = false;
    make_room(0);
    for (std::string_view rest = text; !rest.empty();) {
      if (keys_.size() > most_unwanted_keys + 2 * wanted.size()) keys_.clear();
      const std::size_t whole_lines = rest.substr(0, json_window).rfind('\n') + 1;
      const std::string_view window =
          rest.substr(0, whole_lines != 0 ? whole_lines : rest.find('\n') + 1);
      rest.remove_prefix(window.size());
      has_backslashes_ = window.find('\\') != std::string_view::npos;
      if (whole_lines != 0 && read_together(window)) continue;
      if (!read_one_by_one(window, on_bad_line)) break;
    }
    return {{rows_.data(), written_}, lines_, has_quotes_};
  }

 private:
  enum class cell_form : std::uint8_t { plain, escaped, if_absent };

  struct cell {
    std::string_view text;
    cell_form form;
  };

  /// Takes the first line off `rest`, and returns it without its white space.
  std::string_view start_line(std::string_view& rest) {
    lines_.push_back({static_cast<std::uint32_t>(rest.data() - text_.data()),
                      static_cast<std::uint32_t>(written_)});
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    return without_space(line);
  }

  /// Leaves no trace unless each line is blank or one good object.
  bool read_together(std::string_view window) {
    const std::pair before(lines_.size(), written_);
    try {
      if (read_stream(window)) return true;
    } catch (const simdjson::simdjson_error&) {  // NOLINT(bugprone-empty-catch): it comes again.
    } catch (const line_fault&) {                // NOLINT(bugprone-empty-catch)
    }
    lines_.resize(before.first);
    written_ = before.second;
    return false;
  }

  bool read_stream(std::string_view window) {
    ondemand::document_stream documents =
        parser_.iterate_many(window.data(), window.size(), json_window);
    auto next = documents.begin();
    for (std::string_view rest = window; !rest.empty();) {
      const std::string_view line = start_line(rest);
      if (line.empty()) continue;
      if (!(next != documents.end()) || line.back() != '}') return false;
      ondemand::document_reference document = *next;
      if (window.data() + next.current_index() != line.data()) return false;
      read_row(document.get_object(), line.size());
      ++next;
    }
    return !(next != documents.end()) && documents.truncated_bytes() == 0;
  }

  bool read_one_by_one(std::string_view window, const bad_line_handler& on_bad_line) {
    for (std::string_view rest = window; !rest.empty();) {
      const std::string_view line = start_line(rest);
      const std::size_t before = written_;
      line_fault fault;
      try {
        if (!line.empty()) read_line(line);
        continue;
      } catch (const simdjson::simdjson_error& refusal) {
        fault = fault_for(refusal.error());
      } catch (const line_fault& refusal) {
        fault = refusal;
      }
      written_ = before;
      if (!on_bad_line({lines_.size() - 1, fault.cause, fault.remedy})) return false;
    }
    return true;
  }

  void read_line(std::string_view line) {
    if (line[0] != '{')
      throw line_fault{"the line is not a JSON object: " + quote_for_message(line)};
    if (line.back() != '}') throw line_fault{"the line does not end with its object's }"};
    // A long line's index is not kept.
    ondemand::parser for_long_line;
    ondemand::document document =
        (line.size() > json_window ? for_long_line : parser_)
            .iterate(line.data(), line.size(), line.size() + text_padding);
    read_row(document.get_object(), line.size());
    if (document.current_location().error() == simdjson::SUCCESS)
      throw line_fault{"the line goes on after its object"};
  }

  void read_row(ondemand::object object, std::size_t line_size) {
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i] = absent_cells_[i];
    read_object(object, keys_.root(), 0);
    make_room(2 * line_size);
    char* const start = rows_.data() + written_;
    char* out = start;
    for (const cell& each : cells_) {
      if (each.form != cell_form::plain) {
        out = write_quoted(each.form == cell_form::escaped ? unescaped(each.text) : each.text, out);
      } else {
        if (each.text.size() > short_cell)
          std::memcpy(out, each.text.data(), each.text.size());
        else if (!each.text.empty())
          std::memcpy(out, each.text.data(), short_cell);
        out += each.text.size();
      }
      *out++ = cell_delimiter;
    }
    if (out == start) ++out;
    out[-1] = '\n';
    written_ += static_cast<std::size_t>(out - start);
  }

  char* write_quoted(std::string_view text, char* out) {
    has_quotes_ = true;
    *out++ = '"';
    for (const char byte : text) {
      if (byte == '"') *out++ = '"';
      *out++ = byte;
    }
    *out++ = '"';
    return out;
  }

  void make_room(std::size_t for_cells) {
    const std::size_t needed = written_ + for_cells + row_margin_;
    if (rows_.size() < needed) rows_.resize(needed + needed / 4);
  }

  // Nothing takes the address of a field, or the compiler copies it through memory at great cost.
  void read_object(ondemand::object object, key& parent, std::size_t depth) {
    key** expected = &parent.first;
    for (auto result : object) {
      ondemand::field field;
      if (const simdjson::error_code failure = std::move(result).get(field))
        throw simdjson::simdjson_error(failure);
      const char* const name = field.key().raw();
      if (!(*expected)->starts(name, text_.data() + text_.size())) [[unlikely]]
        *expected = &find_key(parent, name);
      key& own = **expected;
      expected = &own.next;

      const std::string_view token = field.value().raw_json_token();
      if (token.data()[0] == '{' && own.cell == key::no_cell) {
        if (own.leads_to_wanted || (lists_all_ && depth < deepest_listed))
          read_object(field.value().get_object(), own, depth + 1);
        continue;
      }
      if (!own.was_met) [[unlikely]]
        meet(own);
      if (own.cell != key::no_cell)
        read_cell(without_end_space(token), own);
      else if (!may_start_value(token.data()[0]))
        throw not_a_value(token, own);
    }
  }

  [[gnu::noinline]] key& find_key(key& parent, const char* name) {
    return keys_.find(parent, name, [&](std::string_view text) { return unescaped(text); });
  }

  /// `text` lies between its quotes. The result lasts until the next call.
  std::string_view unescaped(std::string_view text) {
    if (unescaped_.size() < text.size() + text_padding)
      unescaped_.resize(text.size() + text_padding);
    std::uint8_t* out = unescaped_.data();
    return parser_.unescape(reinterpret_cast<const std::uint8_t*>(text.data()), out);
  }

  void read_cell(std::string_view token, const key& own) {
    cell& into = cells_[own.cell];
    into.form = cell_form::plain;
    if (token.starts_with('"')) {
      into.text = {token.data() + 1, token.size() - 2};
      if (has_backslashes_ && into.text.find('\\') != std::string_view::npos)
        into.form = cell_form::escaped;
    } else if (!token.empty() && (is_json_number(token) || is_json_word(token))) {
      into.text = token;
    } else if (token == "null") {
      into.text = {};
    } else {
      refuse_cell(token, own);
    }
  }

  [[noreturn]] static void refuse_cell(std::string_view token, const key& own) {
    const std::string name = quote_for_message(own.path);
    if (token == "[")
      throw line_fault{fmt::format("field {} holds a list, which has no one value", name),
                       "Use another field."};
    if (token == "{")
      throw line_fault{
          fmt::format("field {} holds an object, which has no one value", name),
          fmt::format("Name a field inside it, as in {}.", quote_for_message(own.path + ".NAME"))};
    throw not_a_value(token, own);
  }

  static line_fault not_a_value(std::string_view token, const key& own) {
    return {fmt::format("the line is not JSON: field {} holds {}", quote_for_message(own.path),
                        quote_for_message(without_end_space(token)))};
  }

  void meet(key& own) {
    own.was_met = true;
    const std::size_t most = lists_all_ ? detail::most_columns : most_unwanted_keys / 16;
    if ((own.cell != key::no_cell || names_met.size() <= most) && met_.insert(own.path).second)
      names_met.push_back(own.path);
  }

  const bool lists_all_;
  ondemand::parser parser_;
  key_tree keys_;
  std::unordered_set<std::string> met_;
  std::vector<cell> absent_cells_;
  std::size_t row_margin_ = 1 + short_cell + text_padding;

  std::string_view text_;
  bool has_backslashes_ = false;  // The window does.
  std::vector<cell> cells_;
  std::vector<std::uint8_t> unescaped_;
  std::vector<char> rows_;
  std::size_t written_ = 0;
  std::vector<picked_rows::line> lines_;
  bool has_quotes_ = false;
};

field_reader::field_reader(std::vector<wanted_field> wanted, bool lists_all)
    : state_(std::make_unique<state>(std::move(wanted), lists_all)) {}

field_reader::~field_reader() = default;

const std::vector<wanted_field>& field_reader::wanted() const { return state_->wanted; }

picked_rows field_reader::read(std::string_view lines, const bad_line_handler& on_bad_line) {
  return state_->read(lines, on_bad_line);
}

const std::vector<std::string>& field_reader::names_met() const { return state_->names_met; }

}  // namespace twinfold::jsonl
