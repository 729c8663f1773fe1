#pragma once
#include <string_view>

namespace twinfold::detail {

inline constexpr std::string_view json_plan_format = "twinfold-plan";

/// Readers pass over fields that they do not know, so this rises only when a meaning changes. All
/// earlier versions must still be read.
inline constexpr int json_version = 1;

}  // namespace twinfold::detail
