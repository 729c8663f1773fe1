// The table of layers goes through the reader of all tables, so it may be saved in any of its ways.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "schedule/formats/layer_size.hpp"
#include "schedule/model/layer_stack.hpp"
#include "schedule/settle_options.hpp"
#include "twinfold/mapreduce/run.hpp"

namespace twinfold::detail {
namespace {

/// The columns of numbers. The times follow `count`, and the sizes start at `activation`.
constexpr std::array<std::string_view, 9> figure_names = {
    "count", "forward", "backward_input", "backward_weight", "activation",
    "kept",  "input",   "weights",        "workspace"};
constexpr std::size_t first_size = 4;
constexpr bool is_needed(std::size_t figure) { return figure >= 1 && figure <= first_size; }

constexpr double blank = -1;
using layer_figures = std::array<double, figure_names.size()>;

/// Nothing for a cell that is no number, or one below 0.
std::optional<double> amount_in(const number& cell) {
  const fixed_point& exact = fixed_point_of(cell);
  if (exact.scale >= fixed_point::too_long || exact.units() < 0) return {};
  const std::string text = fmt::format("{}e{}", exact.units(), exact.scale);
  double value = 0;
  const auto failure = std::from_chars(text.data(), text.data() + text.size(), value).ec;
  return failure == std::errc{} ? std::optional(value) : std::nullopt;
}

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Its rows have the name, where the table has one, and then the figures that it has.
struct layer_reader {
  using output = keyed<bytes, layer_figures>;

  void map(row cells, auto& emit) const {
    const bytes name = has_name ? bytes(without_spaces(cells[0])) : bytes("layer");
    if (fold_case(name) == "total")
      return emit.fail(name, "this row is a total, and not a layer", "Remove it.");
    if (std::string_view(name).starts_with('#'))
      return emit.fail(name, "this row may be commented out", "Remove the row, or the #.");
    layer_figures figures{};
    for (std::size_t i = 0, present = 0; i < figures.size(); ++i) {
      figures[i] = blank;
      if (!has_figure[i]) continue;
      const number cell = cells.number(present);
      const bytes text = cells[(has_name ? 1 : 0) + present++];
      if (cell.is_missing() && !is_needed(i)) continue;
      std::optional<double> amount = amount_in(cell);
      if (!amount && i >= first_size) amount = parse_layer_size(without_spaces(text));
      if (!amount || !is_in_range(i, *amount)) return refuse(i, text, emit);
      figures[i] = *amount;
    }
    emit(name, figures);
  }

  static bool is_in_range(std::size_t figure, double amount) {
    if (figure == 0) return amount >= 1 && amount <= most_layers && amount == std::floor(amount);
    return amount <= (figure < first_size ? highest_cost : static_cast<double>(largest_size));
  }

  static void refuse(std::size_t figure, bytes cell, auto& emit) {
    if (figure == 0)
      emit.fail(cell, "that is no count of layers", "Give it a whole number from 1 to 1024.");
    else if (figure < first_size)
      emit.fail(cell, "that is no time", "Give it a number from 0, with no unit.");
    else
      emit.fail(cell, "that is no size of a layer",
                "Give it bytes from 0 to 1T, like 4096 or 1.5G.");
  }

  bool has_name = false;
  std::array<bool, figure_names.size()> has_figure{};
};

/// "Backward input" is "backward_input".
std::string column_key(std::string_view header) {
  if (header.starts_with('#')) header.remove_prefix(1);
  std::string key = fold_case(without_spaces(header));
  std::ranges::replace_if(
      key, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return key;
}

/// Whether a column named `key` may have been meant as the column `name`.
bool resembles(std::string_view key, std::string_view name) {
  if (key.starts_with(name.substr(0, 4))) return true;
  if (name == "weights") return key.starts_with("param");
  return name == "count" && (key == "n" || key.ends_with("layers") || key.starts_with("num") ||
                             key.starts_with("repeat"));
}

class layer_columns {
 public:
  layer_columns(const table_input& table, const std::string& file) : file_(file) {
    for (const std::string& header : table.columns()) keys_.push_back(column_key(header));
  }

  std::optional<std::size_t> find(std::string_view name, bool is_required) const {
    if (std::ranges::count(keys_, name) > 1)
      throw input_error({file_}, fmt::format("two columns are named \"{}\"", name),
                        "Keep only one.");
    if (const auto found = std::ranges::find(keys_, name); found != keys_.end())
      return found - keys_.begin();
    // Other columns are passed over, but a misspelt one would leave memory uncounted.
    for (const std::string& key : keys_)
      if (resembles(key, name) && std::ranges::count(figure_names, key) == 0)
        throw input_error(
            {file_}, fmt::format("it has a column {}, but no \"{}\"", quote_for_message(key), name),
            fmt::format("Name it \"{}\", or something unlike that.", name));
    if (!is_required) return {};
    throw input_error({file_}, fmt::format("it has no column \"{}\"", name),
                      "Give it a header with at least forward, backward_input, "
                      "backward_weight and activation.");
  }

 private:
  const std::string& file_;
  std::vector<std::string> keys_;
};

layer_kind kind_of_row(std::string_view name, const layer_figures& figures) {
  const auto size = [&](std::size_t i) {
    return static_cast<std::uint64_t>(std::ceil(std::max(figures[first_size + i], 0.0)));
  };
  return {.name = std::string(name),
          .count = figures[0] == blank ? 1 : static_cast<int>(figures[0]),
          .forward = figures[1],
          .backward_input = figures[2],
          .backward_weight = figures[3],
          .activation = size(0),
          .kept = size(figures[first_size + 1] == blank ? 0 : 1),
          .input = size(2),
          .weights = size(3),
          .workspace = size(4)};
}

std::vector<layer_kind> read_layer_table(const source& file) {
  const table_input table = rows(file);
  const layer_columns columns(table, file.name());
  layer_reader reader;
  std::vector<std::size_t> figures;
  for (std::size_t i = 0; i < figure_names.size(); ++i)
    if (const auto place = columns.find(figure_names[i], is_needed(i))) {
      reader.has_figure[i] = true;
      figures.push_back(*place);
    }
  std::vector<std::size_t> texts;
  if (const auto place = columns.find("name", false)) texts.push_back(*place);
  reader.has_name = !texts.empty();

  std::vector<layer_kind> layers;
  const context one_core({.device = device::cpu, .threads = 1});
  for (const auto& [name, found] : run(reader, table.select(texts, figures), one_core))
    layers.push_back(kind_of_row(name, found));
  if (layers.empty())
    throw input_error({file.name()}, "it has no layers", "Add a row for each kind of layer.");
  return layers;
}

}  // namespace
}  // namespace twinfold::detail

namespace twinfold {

std::vector<layer_kind> read_layers(const source& file) try {
  return detail::read_layer_table(file);
} catch (const input_error& fault) {
  // The reader's own remedies name its flags, which the planner does not take.
  if (fault.remedy().find("--") == std::string::npos) throw;
  throw input_error(fault.where(), fault.cause(),
                    "Save it as UTF-8 with commas between cells: a header, and then only a whole "
                    "row for each kind of layer, with figures like 9.45 and 1.5G.");
}

}  // namespace twinfold
