#pragma once
#include "cluster/lockstep.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// Calls `work` with `options`, but for ranks that all fail where one does.
train_result in_lockstep(const train_options& options, auto&& work) {
  if (options.ranks == nullptr || dynamic_cast<detail::lockstep*>(options.ranks) != nullptr)
    return work(options);
  detail::lockstep ranks(*options.ranks);
  return ranks.together([&] {
    train_options shared = options;
    shared.ranks = &ranks;
    return work(shared);
  });
}

}  // namespace twinfold::trees
