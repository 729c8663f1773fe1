#include "formats/chart_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "columns/date_time.hpp"
#include "formats/formatting_writer.hpp"
#include "formats/screen_writer.hpp"
#include "formats/svg.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t most_bars = 500, most_lines = 24, most_points = 200'000;
constexpr int chart_width = 880, chart_top = 48;
constexpr double letter_width = 7;
constexpr std::size_t longest_label = 36;
constexpr const char* series_colours[] = {"#4a97dc", "#ec9a2b", "#3fa66b", "#c0392b",
                                          "#8e6bbf", "#8c6d4f", "#d977b5", "#6b7280",
                                          "#b5b531", "#2bb5c0", "#1f4e79", "#7f3f00"};

const char* colour_of(std::size_t series) {
  return series_colours[series % std::size(series_colours)];
}

std::string as_xml(std::string_view text, std::size_t width = longest_label) {
  std::string escaped;
  for (const char byte : shortened(text, width))
    escaped += byte == '&'   ? "&amp;"
               : byte == '<' ? "&lt;"
               : byte == '>' ? "&gt;"
                             : std::string(1, byte);
  return escaped;
}

/// In seconds, for a date, a time, or a key like 2026, 2026-01, 2026-Q1 or 2026-W05.
std::optional<double> time_of_key(const std::string& key, bool may_be_year, bytes format) {
  constexpr std::size_t year_size = 4;
  date_time date;
  if (read_date(key, format, date) || read_date(key + "-01", {}, date) ||
      (may_be_year && read_date(key + "-01-01", {}, date)))
    return static_cast<double>(date.seconds_after_1970());
  const std::string_view rest = std::string_view(key).substr(std::min(key.size(), year_size));
  if (!(rest.starts_with("-Q") || rest.starts_with("-W")) ||
      !read_date(key.substr(0, year_size) + "-01-01", {}, date))
    return std::nullopt;
  const std::optional<double> number = plotted_value(rest.substr(2));
  const double days = rest[1] == 'Q' ? 365.25 / 4 : 7;
  if (!number) return std::nullopt;
  return static_cast<double>(date.seconds_after_1970()) + (*number - 1) * days * seconds_per_day;
}

/// Round numbers that cover 0 and all values.
class value_axis {
 public:
  value_axis(double least, double most) {
    const double step = axis_ticks(most / 2 - least / 2, 3)[1];
    for (auto i = static_cast<int>(std::floor(least / step));
         ticks_.size() < 2 || ticks_.back() < most; ++i)
      ticks_.push_back(i * step);
  }

  const std::vector<double>& ticks() const { return ticks_; }
  /// From 0 to 1.
  double place_of(double value) const {
    return (value / 2 - ticks_.front() / 2) / (ticks_.back() / 2 - ticks_.front() / 2);
  }

 private:
  std::vector<double> ticks_;
};

class chart_writer final : public formatting_writer {
 public:
  chart_writer(const std::vector<output_column>& columns, const zone_rules& zones,
               chart_options options, sink output)
      : formatting_writer(format::table, columns, zones, {}),
        columns_(columns),
        keys_(std::ranges::count_if(columns, &output_column::is_key)),
        options_(std::move(options)),
        output_(std::move(output)) {}

  void write(std::string_view encoded) override {
    for (const std::string_view line : rows_in(encoded)) {
      const std::vector<std::string_view> cells = split(line, '\t');
      row& added = rows_.emplace_back(row{{cells.begin(), cells.begin() + keys_}, {}});
      for (const std::size_t column : options_.drawn)
        added.values.push_back(plotted_value(cells[column]));
      check_at_most(rows_.size() * options_.drawn.size(), most_points, "point");
    }
  }

  void finish() override {
    rows_.resize(rows_.size() - std::min(rows_.size(), options_.total_rows));
    double least = 0;
    double most = 0;
    for (const row& each : rows_) {
      for (const std::optional<double> value : each.values) {
        least = std::min(least, value.value_or(0));
        most = std::max(most, value.value_or(0));
      }
    }
    text_sink picture;
    const value_axis axis(least, most);
    find_times() ? draw_lines(axis, picture) : draw_bars(axis, picture);
    output_(picture.take_text());
  }

 private:
  struct row {
    std::vector<std::string> keys;
    std::vector<std::optional<double>> values;
    std::optional<double> time = {};
  };

  static void check_at_most(std::size_t count, std::size_t most, std::string_view noun) {
    if (count > most)
      throw usage_error(fmt::format("a chart cannot show over {}", counted(most, noun)),
                        "Keep fewer rows with --top or --where, or group by a coarser key.");
  }

  /// Where the first key is time, leaves the rows that have one in its order.
  bool find_times() {
    if (keys_ == 0) return false;
    const bool may_be_year = fold_case(columns_[0].name).find("year") != std::string::npos;
    for (row& each : rows_) {
      each.time = time_of_key(each.keys[0], may_be_year, options_.date_format);
      if (!each.time && !each.keys[0].empty() && each.keys[0] != R"("")") return false;
    }
    if (std::ranges::none_of(rows_, [](const row& each) { return each.time.has_value(); }))
      return false;
    std::erase_if(rows_, [](const row& each) { return !each.time; });
    std::ranges::stable_sort(rows_, {}, &row::time);
    return true;
  }

  /// The keys from `first` on, and the column's name where several are drawn.
  std::string label_of(const row& each, std::size_t first, std::size_t value) const {
    std::string label;
    for (std::size_t i = first; i < keys_; ++i) label += (i != first ? ", " : "") + each.keys[i];
    if (options_.drawn.size() == 1) return label;
    return label + (label.empty() ? "" : ", ") + printable(columns_[options_.drawn[value]].name);
  }

  std::string title() const { return as_xml(printable(options_.title), 3 * longest_label); }

  void draw_bars(const value_axis& axis, text_sink& picture) const {
    constexpr double bar_step = 20, right_margin = 90;
    const std::size_t series = options_.drawn.size();
    check_at_most(rows_.size() * series, most_bars, "bar");
    std::size_t letters = 0;
    for (std::size_t bar = 0; bar < rows_.size() * series; ++bar)
      letters = std::max(letters, display_width(label_of(rows_[bar / series], 0, bar % series)));
    const double left = 28 + letter_width * static_cast<double>(std::min(letters, longest_label));
    const double bottom = chart_top + bar_step * static_cast<double>(rows_.size() * series);
    const auto x_of = [&](double value) {
      return left + axis.place_of(value) * (chart_width - right_margin - left);
    };

    svg_canvas canvas(picture, chart_width, static_cast<int>(bottom) + 32, title());
    for (const double tick : axis.ticks()) {
      canvas.line(x_of(tick), chart_top - 4, x_of(tick), bottom, "grid");
      canvas.text(x_of(tick), bottom + 16, "centre", figure(tick));
    }
    for (std::size_t bar = 0; bar < rows_.size() * series; ++bar) {
      const double y = chart_top + bar_step * static_cast<double>(bar);
      canvas.text(left - 8, y + 12, "right",
                  as_xml(label_of(rows_[bar / series], 0, bar % series)));
      const std::optional<double> value = rows_[bar / series].values[bar % series];
      if (!value) continue;
      const double end = x_of(std::max(*value, 0.0));
      const double start = x_of(std::min(*value, 0.0));
      canvas.box(start, y, end - start, bar_step - 4, colour_of(bar % series));
      canvas.text(end + 6, y + 12, "", figure(*value));
    }
    canvas.finish();
  }

  void draw_lines(const value_axis& axis, text_sink& picture) const {
    constexpr double left = 90, bottom = 420, legend_width = 200;
    std::map<std::string, std::vector<std::pair<double, double>>> lines;
    for (const row& each : rows_)
      for (std::size_t i = 0; i < each.values.size(); ++i)
        if (each.values[i]) lines[label_of(each, 1, i)].emplace_back(*each.time, *each.values[i]);
    check_at_most(lines.size(), most_lines, "line");
    const bool has_legend = keys_ > 1 || options_.drawn.size() > 1;
    const double right = chart_width - (has_legend ? legend_width : 70);
    const double start = *rows_.front().time;
    const double span = *rows_.back().time - start;
    const auto x_of = [&](double time) {
      return left + (right - left) * (span == 0 ? 0.5 : (time - start) / span);
    };
    const auto y_of = [&](double value) {
      return bottom - axis.place_of(value) * (bottom - chart_top);
    };

    svg_canvas canvas(picture, chart_width, static_cast<int>(bottom) + 36, title());
    for (const double tick : axis.ticks()) {
      canvas.line(left, y_of(tick), right, y_of(tick), "grid");
      canvas.text(left - 8, y_of(tick) + 4, "right", figure(tick));
    }
    for (double free_from = 0; const row& each : rows_) {
      const double x = x_of(*each.time);
      const double half = letter_width * static_cast<double>(each.keys[0].size() + 3) / 2;
      if (x - half < free_from) continue;
      canvas.line(x, chart_top, x, bottom + 4, "grid");
      canvas.text(x, bottom + 18, "centre", as_xml(each.keys[0]));
      free_from = x + half;
    }
    for (std::size_t series = 0; const auto& [label, points] : lines) {
      std::string steps;
      for (const auto& [time, value] : points)
        steps += fmt::format("{:.1f},{:.1f} ", x_of(time), y_of(value));
      canvas.polyline(points.size() == 1 ? steps + steps : steps, colour_of(series),
                      points.size() == 1 ? 7 : 2);
      if (const double y = chart_top + 16 * static_cast<double>(series); has_legend) {
        canvas.box(right + 16, y, 10, 10, colour_of(series));
        canvas.text(right + 32, y + 10, "", as_xml(label, 23));
      }
      ++series;
    }
    canvas.finish();
  }

  const std::vector<output_column>& columns_;
  const std::size_t keys_;
  chart_options options_;
  sink output_;
  std::vector<row> rows_;
};

}  // namespace

std::unique_ptr<result_writer> make_chart_writer(const std::vector<output_column>& columns,
                                                 const zone_rules& zones, chart_options options,
                                                 result_writer::sink output) {
  return std::make_unique<chart_writer>(columns, zones, std::move(options), std::move(output));
}

}  // namespace twinfold::detail
