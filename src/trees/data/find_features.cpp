#include "trees/data/find_features.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/input_plan.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {

std::vector<std::size_t> find_features(const table_input& table, std::span<const feature> features,
                                       std::span<const std::size_t> others) {
  const detail::column_index& index = *plan_of(table).selected_names;
  const bool has_names = std::ranges::any_of(features, [](auto& f) { return !f.name.empty(); });
  std::vector<std::size_t> positions;
  if (!has_names && !index.has("f0")) {
    for (std::size_t i = 0; i < index.names().size(); ++i)
      if (std::ranges::find(others, i) == others.end()) positions.push_back(i);
    if (positions.size() != features.size())
      throw input_error({detail::display_name(plan_of(table).sources[0])},
                        fmt::format("the table has {}, and the model {} with no names",
                                    detail::counted(positions.size(), "column"),
                                    detail::counted(features.size(), "feature")),
                        "Give just those columns in their order, or name them f0, f1 and so on.");
    return positions;
  }
  for (std::size_t i = 0; i < features.size(); ++i) {
    const std::string name = has_names ? features[i].name : fmt::format("f{}", i);
    const std::optional<std::size_t> found = plan_of(table).find_name(name);
    if (!found) index.throw_unknown(name);
    positions.push_back(*found);
  }
  return positions;
}

}  // namespace twinfold::trees
