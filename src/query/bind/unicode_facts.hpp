#pragma once
#include "query/map/count_job.hpp"

namespace twinfold::detail {

/// From utf8proc. It is built at the first call, and lasts.
character_table unicode_facts();

}  // namespace twinfold::detail
