#pragma once
#include <memory>

#include "engine/scan/split_source.hpp"

namespace twinfold::detail {

/// For a plan whose one source is a `typed_source`. Its lines and words are the first column's.
std::unique_ptr<split_source> splits_of_frame(const input_plan& plan);

}  // namespace twinfold::detail
