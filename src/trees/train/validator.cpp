#include "trees/train/validator.hpp"

#include "cluster/collectives.hpp"
#include "trees/predict/forest.hpp"
#include "trees/train/means.hpp"

namespace twinfold::trees {

validator::validator(const executor& host, array_reader& reader, const examples& rows,
                     objective goal, std::uint32_t outputs, communicator& ranks)
    : host_(host),
      ranks_(ranks),
      rows_{rows.features, reader.on_host(rows.targets, targets_copy_),
            reader.on_host(rows.weights, weights_copy_)},
      all_rows_(detail::reduced(ranks, std::ssize(rows.targets), communicator::operation::sum)),
      scores_(workers(host), rows_, goal, outputs) {
  const auto [cells, count, width] = rows.features;
  rows_.features.data = reader.on_host({cells, count * width}, features_copy_).data();
}

double validator::add(std::span<const tree> trees) {
  const forest flat = flatten(trees);
  const scored_rows& scored = scores_.rows();
  const std::size_t width = rows_.features.width;
  detail::for_each_range(host_, scored.count, 4096, [&](std::size_t begin, std::size_t end) {
    add_leaves(flat, scored.outputs, {rows_.features.data + begin * width, end - begin, width},
               scored.margins + begin * scored.outputs);
  });
  return mean_of({.is_loss = true}, scores_, all_rows_, "validation", ranks_);
}

}  // namespace twinfold::trees
