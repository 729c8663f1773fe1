#include "formats/svg.hpp"

#include <cmath>
#include <limits>

namespace twinfold::detail {

svg_canvas::svg_canvas(text_sink& out, int width, int height, std::string_view title) : out_(out) {
  // A notebook shares styles among all its pictures, so these apply only within one of ours.
  constexpr std::string_view style_sheet = R"(
.twinfold text{font-family:sans-serif;font-size:12px;fill:#222}
.twinfold .heading{font-size:15px;font-weight:bold}
.twinfold .right{text-anchor:end}
.twinfold .centre{text-anchor:middle}
.twinfold .number{text-anchor:middle;font-size:8px;pointer-events:none}
.twinfold .note{text-anchor:end;font-size:10px;fill:#666}
.twinfold .strong{font-weight:bold}
.twinfold .grid{stroke:#e2e2e2}
.twinfold .limit{stroke:#c0392b;stroke-dasharray:4 3;stroke-width:.7}
.twinfold .memory{fill:#c9ccd3}
.twinfold .searched{fill:#ec9a2b;stroke:#222}
.twinfold .fits{fill:#4a97dc}
.twinfold .over{fill:#fff;stroke:#4a97dc;stroke-width:1.5}
)";
  out_.print(R"(<svg xmlns="http://www.w3.org/2000/svg" class="twinfold" width="{0}" height="{1}" )"
             R"(viewBox="0 0 {0} {1}">
<title>{2}</title>
<style>{3}</style>
)",
             width, height, title, style_sheet);
  box(0, 0, width, height, "#fff");
  text(16, 26, "heading", title);
}

void svg_canvas::text(double x, double y, std::string_view style, std::string_view words) {
  out_.print(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>{})", x, y, style, words, '\n');
}

void svg_canvas::line(double x1, double y1, double x2, double y2, std::string_view style) {
  path(fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x1, y1, x2, y2), style);
}

void svg_canvas::box(double x, double y, double width, double height, std::string_view colour,
                     std::string_view tip) {
  out_.print(R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" fill="{}")", x, y, width, height,
             colour);
  if (tip.empty())
    out_.print("/>\n");
  else
    out_.print("><title>{}</title></rect>\n", tip);
}

void svg_canvas::dot(double x, double y, double radius, std::string_view style) {
  out_.print(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" class="{}"/>{})", x, y, radius, style, '\n');
}

void svg_canvas::path(std::string_view steps, std::string_view style) {
  out_.print(R"(<path d="{}" class="{}"/>{})", steps, style, '\n');
}

void svg_canvas::polyline(std::string_view points, std::string_view colour, double width) {
  out_.print(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}" )"
             R"(stroke-linecap="round" stroke-linejoin="round"/>{})",
             points, colour, width, '\n');
}

void svg_canvas::finish() { out_.print("</svg>\n"); }

std::vector<double> axis_ticks(double most, int count) {
  const double rough = most / count;
  if (rough < std::numeric_limits<double>::min()) return {0, 1};
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= 1.5 * power ? 1
                               : rough <= 3 * power ? 2
                               : rough <= 7 * power ? 5
                                                    : 10);
  std::vector<double> ticks{0};
  while (ticks.back() < most) ticks.push_back(step * static_cast<double>(ticks.size()));
  return ticks;
}

}  // namespace twinfold::detail
