#include "formats/csv/opening/table_hints.hpp"

#include "core/text.hpp"

namespace twinfold::detail {

void table_hints::add_list(std::string_view list, asked_column::content needs) {
  const auto without_suffix = [](std::string_view text) {
    return std::string(text.substr(0, text.rfind(':')));
  };
  for (const std::string_view item : split(list, ','))
    add({{without_suffix(item), std::string(item), without_suffix(list), std::string(list)},
         needs});
}

}  // namespace twinfold::detail
