#include "terminal.hpp"

#include <cstdio>
#include <cstdlib>

#include "formats/bytes/destination.hpp"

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

text_style style_for(output& destination) {
  text_style style;
  if (destination.is_terminal())
    style.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  if (const auto width = destination_of(destination).width())
    style.width = static_cast<int>(*width);
  return style;
}

}  // namespace twinfold::cli
