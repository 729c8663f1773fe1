#pragma once
#include <random>

#include "twinfold/mapreduce/detail/entry.hpp"

namespace twinfold::detail {

inline key_hasher random_hasher() {
  std::random_device random;
  key_hasher hasher;
  for (word& secret : hasher.secret) secret = word{random()} << 32 | random();
  return hasher;
}

}  // namespace twinfold::detail
