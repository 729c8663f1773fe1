#pragma once
#include <string_view>

namespace twinfold::detail {

inline constexpr std::string_view json_plan_format = "twinfold-plan";

/// Readers pass over fields that they do not know, so this rises only when a meaning changes. All
/// earlier versions must still be read. Version 2 adds layers, delays by link and overlaps, and
/// only a plan with one of those is written as such.
inline constexpr int json_version = 2;

}  // namespace twinfold::detail
