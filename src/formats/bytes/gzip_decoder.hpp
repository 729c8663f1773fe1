#pragma once
#include "formats/bytes/frame_decoders.hpp"

namespace twinfold::detail {

std::unique_ptr<frame_decoder> make_gzip_decoder();

}  // namespace twinfold::detail
