// The parts that pictures are made of. Their text goes in as it is, and so must be escaped already.
#pragma once
#include <string_view>
#include <vector>

#include "formats/text_sink.hpp"

namespace twinfold::detail {

class svg_canvas {
 public:
  svg_canvas(text_sink& out, int width, int height, std::string_view title);

  /// `style` is a class of the picture's style sheet.
  void text(double x, double y, std::string_view style, std::string_view words);
  void line(double x1, double y1, double x2, double y2, std::string_view style);
  /// `tip` shows under the pointer.
  void box(double x, double y, double width, double height, std::string_view colour,
           std::string_view tip = {});
  void dot(double x, double y, double radius, std::string_view style);
  void path(std::string_view steps, std::string_view style);
  /// `points` are like "1,2 3,4".
  void polyline(std::string_view points, std::string_view colour, double width);
  void finish();

 private:
  text_sink& out_;
};

/// Round numbers from 0 up to the first that reaches `most`, about `count` of them.
std::vector<double> axis_ticks(double most, int count);

}  // namespace twinfold::detail
