#include "twinfold/core/error.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/text.hpp"

namespace twinfold {
namespace {

std::string describe(const source_position& where) {
  std::string place = detail::printable(where.file);
  if (where.line != 0) place += fmt::format(":{}", where.line);
  if (where.character != 0) place += fmt::format(":{}", where.character);
  return place;
}

}  // namespace

error::error(const std::string& place, const std::string& cause, const std::string& remedy)
    : std::runtime_error((place.empty() ? "" : place + ": ") + cause +
                         (remedy.empty() ? "" : "\n  " + remedy)),
      cause_(cause),
      remedy_(remedy) {}

input_error::input_error(source_position where, const std::string& cause, const std::string& remedy)
    : error(describe(where), cause, remedy), where_(std::move(where)) {}

}  // namespace twinfold
