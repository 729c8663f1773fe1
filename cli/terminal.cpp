#include "terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>

namespace twinfold::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void print(std::string_view text) {
  output destination;
  destination.write(text);
  destination.commit();
}

void say(const std::string& message) {
  std::fputs(("twinfold: " + message + "\n").c_str(), stderr);
}

text_style style_for(const output& destination) {
  text_style style;
  if (destination.is_terminal()) {
    style.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0)
      style.width = size.ws_col;
  }
  const std::string_view columns = variable("COLUMNS");
  int width = 0;
  std::from_chars(columns.data(), columns.data() + columns.size(), width);
  if (width > 0) style.width = width;
  return style;
}

}  // namespace twinfold::cli
