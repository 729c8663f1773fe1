// Universal Binary JSON, in which XGBoost saves models by default.
#pragma once
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twinfold::trees {

/// With floats, since a number that is rounded to a double first may end as another float.
using model_json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                        std::uint64_t, float>;

/// Whether it starts as an object does, with the type of its first key's length.
bool looks_like_ubjson(std::string_view bytes);
/// Nothing where it is damaged.
std::optional<model_json> parse_ubjson(std::string_view bytes);
std::string json_to_ubjson(std::string_view json);

}  // namespace twinfold::trees
