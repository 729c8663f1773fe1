#include "formats/screen_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <deque>

#include "formats/formatting_writer.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t rows_at_each_end = 20;
constexpr std::size_t column_gap = 2;
constexpr std::size_t widest_bar = 40, narrowest_bar = 10;
// A column is cut no further than this, before whole columns are left out.
constexpr std::size_t narrowest_text = 10, narrowest_fraction = 5;

/// A number is its whole part and its fraction with the point. Text is all in the first.
struct screen_column {
  std::string name;
  bool is_number = false;
  std::size_t name_width = 0;
  std::size_t whole = 0;
  std::size_t fraction = 0;

  std::size_t width() const { return std::max(name_width, whole + fraction); }
  std::size_t point_in(std::string_view cell) const {
    return is_number ? std::min(cell.find('.'), cell.size()) : cell.size();
  }

  void widen_for(std::string_view cell) {
    whole = std::max(whole, display_width(cell.substr(0, point_in(cell))));
    fraction = std::max(fraction, cell.size() - point_in(cell));
  }

  /// The digits before a point are never cut.
  std::size_t least_width() const {
    const std::size_t cells = is_number ? whole + std::min(fraction, narrowest_fraction) : 0;
    return std::min(width(), std::max(cells, narrowest_text));
  }
  void narrow_to(std::size_t most) {
    name_width = std::min(name_width, most);
    if (is_number)
      fraction = std::min(fraction, most - whole);
    else
      whole = std::min(whole, most);
  }

  std::string padded(const std::string& text) const {
    const std::string padding(width() - display_width(text), ' ');
    return is_number ? padding + text : text + padding;
  }
  std::string show(std::string_view cell) const {
    if (!is_number) return padded(shortened(cell, width()));
    const std::string places = shortened(cell.substr(point_in(cell)), fraction);
    return padded(std::string(cell.substr(0, point_in(cell))) + places +
                  std::string(fraction - display_width(places), ' '));
  }
};

/// Bars from a common zero, in eighths of a cell.
class bar_scale {
 public:
  void cover(double value) {
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
  }

  std::string bar(double value, std::size_t width) const {
    constexpr const char* eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    if (value == 0) return {};
    const auto cells_for = [&](double size) {
      return size / 2 / (most_ / 2 - least_ / 2) * static_cast<double>(width);
    };
    const auto zero = static_cast<std::size_t>(std::lround(cells_for(-least_)));
    const auto size = static_cast<std::size_t>(std::lround(8 * cells_for(std::abs(value))));
    const std::size_t whole = value < 0 ? std::min((size + 4) / 8, zero) : size / 8;
    std::string drawn(value < 0 ? zero - whole : zero, ' ');
    for (std::size_t i = 0; i < whole; ++i) drawn += value < 0 ? "▒" : "█";
    return value < 0 || zero + whole >= width ? drawn : drawn + eighths[size % 8];
  }

 private:
  double least_ = 0;
  double most_ = 0;
};

class screen_writer final : public formatting_writer {
 public:
  screen_writer(const std::vector<output_column>& columns, const zone_rules& zones,
                screen_options options, sink output)
      : formatting_writer(format::table, columns, zones, {}),
        options_(options),
        output_(std::move(output)) {
    for (const output_column& column : columns) {
      const std::string name = printable(column.name);
      columns_.push_back({name, column.is_number, display_width(name)});
    }
  }

  void write(std::string_view encoded) override {
    for (const std::string_view row : rows_in(encoded)) {
      rows_.emplace_back(row);
      if (++row_count_ > 2 * rows_at_each_end && !options_.shows_all_rows)
        rows_.erase(rows_.begin() + rows_at_each_end);
    }
  }

  void finish() override {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::vector<std::string_view> cells = split(rows_[i], '\t');
      for (std::size_t column = 0; column < cells.size(); ++column)
        columns_[column].widen_for(cells[column]);
      if (const auto value = value_to_draw(i)) bars_.cover(*value);
    }
    const std::size_t all_columns = columns_.size();
    fit_columns();
    write_line([](const screen_column& each, std::size_t) {
      return each.padded(shortened(each.name, each.width()));
    });
    write_line(
        [](const screen_column& each, std::size_t) { return std::string(each.width(), '-'); });
    for (std::size_t i = 0; i < rows_.size(); ++i) write_row(i);
    if (rows_.size() != row_count_ || columns_.size() != all_columns)
      output_(fmt::format("({} and {}; --format table shows all)\n", counted(row_count_, "row"),
                          counted(all_columns, "column")));
  }

 private:
  std::optional<double> value_to_draw(std::size_t row) const {
    if (!options_.bar_column || row + options_.total_rows >= rows_.size()) return std::nullopt;
    return plotted_value(split(rows_[row], '\t')[*options_.bar_column]);
  }

  /// With a gap after each column.
  std::size_t total_width(std::size_t (screen_column::*width_of)() const) const {
    std::size_t total = 0;
    for (const screen_column& each : columns_) total += (each.*width_of)() + column_gap;
    return total;
  }

  /// Leaves out the last columns that can never fit, and then takes cells from the widest.
  void fit_columns() {
    if (!options_.width) return;
    const std::size_t all = *options_.width;
    const std::size_t room =
        options_.bar_column ? all - std::min(all, narrowest_bar) : all + column_gap;
    while (columns_.size() > 1 && total_width(&screen_column::least_width) > room)
      columns_.pop_back();
    for (screen_column& each : columns_) each.narrow_to(std::max(all, each.least_width()));
    const auto slack = [](const screen_column& each) { return each.width() - each.least_width(); };
    while (total_width(&screen_column::width) > room) {
      screen_column& widest = *std::ranges::max_element(columns_, {}, slack);
      if (slack(widest) == 0) break;
      widest.narrow_to(widest.width() - 1);
    }
    bar_width_ = std::min(widest_bar, all - std::min(all, total_width(&screen_column::width)));
  }

  void write_line(auto&& cell_of, const std::string& bar = {}) {
    std::string line;
    for (std::size_t i = 0; i < columns_.size(); ++i)
      line.append(cell_of(columns_[i], i)).append(column_gap, ' ');
    line += bar;
    output_(line.erase(line.find_last_not_of(' ') + 1) += '\n');
  }

  void write_row(std::size_t row) {
    if (row == rows_at_each_end && rows_.size() != row_count_)
      write_line([](const screen_column& each, std::size_t) {
        return each.width() != 0 ? each.padded("…") : "";
      });
    const std::vector<std::string_view> cells = split(rows_[row], '\t');
    write_line([&](const screen_column& each, std::size_t i) { return each.show(cells[i]); },
               bars_.bar(value_to_draw(row).value_or(0), bar_width_));
  }

  screen_options options_;
  sink output_;
  std::vector<screen_column> columns_;
  std::deque<std::string> rows_;  // Those that are shown.
  std::uint64_t row_count_ = 0;
  bar_scale bars_;
  std::size_t bar_width_ = widest_bar;
};

}  // namespace

std::unique_ptr<result_writer> make_screen_writer(const std::vector<output_column>& columns,
                                                  const zone_rules& zones, screen_options options,
                                                  result_writer::sink output) {
  return std::make_unique<screen_writer>(columns, zones, options, std::move(output));
}

std::optional<double> plotted_value(std::string_view cell) {
  double value = 0;
  const auto [end, failure] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  const bool is_number = failure == std::errc{} && end == cell.data() + cell.size();
  return is_number && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace twinfold::detail
