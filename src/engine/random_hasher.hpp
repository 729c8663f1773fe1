#pragma once
#include "columns/hashes.hpp"
#include "twinfold/mapreduce/detail/entry.hpp"

namespace twinfold::detail {

inline key_hasher random_hasher() {
  key_hasher hasher;
  for (word& secret : hasher.secret) secret = random_seed();
  return hasher;
}

}  // namespace twinfold::detail
