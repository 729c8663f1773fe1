#include "formats/jsonl/field_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/text.hpp"
#include "formats/csv/layout.hpp"
#include "formats/jsonl/key_tree.hpp"
#include "formats/jsonl/tokenizer.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::jsonl {
namespace {

using detail::quote_for_message;
using detail::text_padding;

constexpr std::size_t deepest_listed = 64;
// Objects that serve as maps have ever new keys.
constexpr std::size_t most_unwanted_keys = 1 << 14;
constexpr std::size_t short_cell = 32;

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

[[noreturn]] void throw_out_of_place() {
  throw line_fault{"the line is not JSON: a comma, colon, quote or bracket is out of place"};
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
      const std::size_t whole_lines = rest.substr(0, tokenizer::usual_size).rfind('\n') + 1;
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

  using token_pointer = const std::uint32_t*;

  /// Leaves no trace unless each line is blank or one good object.
  bool read_together(std::string_view window) {
    const std::pair before(lines_.size(), written_);
    const std::size_t names_before = names_met.size();
    try {
      token_pointer token = tokenize(window);
      for (std::string_view rest = window; !rest.empty();)
        token = read_line(without_space(start_line(rest)), token);
      return true;
    } catch (const line_fault&) {
      lines_.resize(before.first);
      written_ = before.second;
      if (names_met.size() != names_before) keys_.clear();
      for (; names_met.size() != names_before; names_met.pop_back()) met_.erase(names_met.back());
      return false;
    }
  }

  bool read_one_by_one(std::string_view window, const bad_line_handler& on_bad_line) {
    for (std::string_view rest = window; !rest.empty();) {
      const std::string_view line = start_line(rest);
      const std::size_t before = written_;
      try {
        check_ends(without_space(line));  // That cause is the plainer, where there are two.
        read_line(without_space(line), tokenize(line));
      } catch (const line_fault& fault) {
        written_ = before;
        if (!on_bad_line({lines_.size() - 1, fault.cause, fault.remedy})) return false;
      }
    }
    return true;
  }

  token_pointer tokenize(std::string_view lines) {
    const std::span tokens = tokenizer_.tokens_of(lines);
    tokenized_ = lines.data();
    tokens_end_ = tokens.data() + tokens.size();
    return tokens.data();
  }

  /// Takes the first line off `rest`, with its line feed.
  std::string_view start_line(std::string_view& rest) {
    lines_.push_back({static_cast<std::uint32_t>(rest.data() - text_.data()),
                      static_cast<std::uint32_t>(written_)});
    const std::string_view line(rest.data(), rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    return line;
  }

  static void check_ends(std::string_view line) {
    if (line.empty()) return;
    if (line[0] != '{')
      throw line_fault{"the line is not a JSON object: " + quote_for_message(line)};
    if (line.back() != '}') throw line_fault{"the line does not end with its object's }"};
  }

  /// This and the calls below it return the token after what they have read.
  token_pointer read_line(std::string_view line, token_pointer token) {
    if (line.empty()) return token;
    if (line[0] != '{') throw_out_of_place();
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i] = absent_cells_[i];
    token = read_object(token + 1, keys_.root(), 0);
    if (tokenized_ + token[-1] != &line.back())
      throw line_fault{"the line goes on after its object"};
    write_row(line.size());
    return token;
  }

  void write_row(std::size_t line_size) {
    make_room(2 * line_size);
    char* const start = rows_.data() + written_;
    char* out = start;
    for (const cell& each : cells_) {
      if (each.form != cell_form::plain) {
        out = write_quoted(
            each.form == cell_form::escaped ? tokenizer_.unescaped(each.text) : each.text, out);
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

  /// `token` follows the object's `{`.
  token_pointer read_object(token_pointer token, key& parent, std::size_t depth) {
    const char* const text = tokenized_;
    const char* const text_end = text_.data() + text_.size();
    if (text[*token] == '}') return token + 1;
    for (key** expected = &parent.first;;) {
      if (text[token[0]] != '"' || text[token[1]] != ':') throw_out_of_place();
      const char* const name = text + token[0] + 1;
      if (!(*expected)->starts(name, text_end)) [[unlikely]]
        *expected = &find_key(parent, name);
      key& own = **expected;
      expected = &own.next;

      const char* const value = text + token[2];
      token += 3;
      if (*value == '{' && own.cell == key::no_cell) {
        const bool is_entered = own.leads_to_wanted || (lists_all_ && depth < deepest_listed);
        token = is_entered ? read_object(token, own, depth + 1) : skip_nested(token);
      } else {
        if (!own.was_met) [[unlikely]]
          meet(own);
        if (own.cell != key::no_cell) {
          if (!read_cell(without_end_space({value, text + *token}), own))
            token = skip_nested(token);
        } else if (*value == '[') {
          token = skip_nested(token);
        } else if (!may_start_value(*value)) {
          throw not_a_value({value, text + *token}, own);
        }
      }
      if (text[*token++] != ',') break;
    }
    if (text[token[-1]] != '}') throw_out_of_place();
    return token;
  }

  /// `token` follows the opening bracket.
  token_pointer skip_nested(token_pointer token) const {
    constexpr char curly_bit = '{' ^ '[';
    for (std::size_t depth = 1; depth != 0; ++token) {
      if (token == tokens_end_) throw_out_of_place();
      const int mark = tokenized_[*token] | curly_bit;
      depth += mark == '{' ? 1 : 0;
      depth -= mark == '}' ? 1 : 0;
    }
    return token;
  }

  [[gnu::noinline]] key& find_key(key& parent, const char* name) {
    return keys_.find(parent, name,
                      [&](std::string_view text) { return tokenizer_.unescaped(text); });
  }

  /// Returns false where the token opens a list or an object.
  bool read_cell(std::string_view token, const key& own) {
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
    } else if ((token == "[" || token == "{") && wanted[own.cell].takes_nested) {
      static constexpr char padded[2][detail::text_padding] = {"[...]", "{...}"};
      into.text = padded[token == "[" ? 0 : 1];
      return false;
    } else {
      refuse_cell(token, own);
    }
    return true;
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
  tokenizer tokenizer_;
  key_tree keys_;
  std::unordered_set<std::string> met_;
  std::vector<cell> absent_cells_;
  std::size_t row_margin_ = 1 + short_cell + text_padding;

  std::string_view text_;
  const char* tokenized_ = nullptr;  // Where the tokens count from.
  token_pointer tokens_end_ = nullptr;
  bool has_backslashes_ = false;  // The window does.
  std::vector<cell> cells_;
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
