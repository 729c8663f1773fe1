#include "trees/train/cpu/vector_loops.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trees/train/cpu/vector_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::trees::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t group_rows = 8;

/// For each mask, the bytes of the rows that it has. Highway's own Compress has such a table, but
/// GCC 12 copies all of it for each call.
[[maybe_unused]] alignas(16) constexpr auto shuffles = [] {
  std::array<std::array<std::uint8_t, 2 * group_rows>, 1 << group_rows> all = {};
  for (unsigned mask = 0; mask < all.size(); ++mask)
    for (std::uint8_t byte = 0, kept = 0; byte < 2 * group_rows; ++byte)
      if ((mask >> byte / 2 & 1) != 0) all[mask][kept++] = byte;
  return all;
}();

// Many rows are looked up before any is moved, so that no look-up waits for a write's address.
std::size_t partition_rows(std::span<std::uint16_t> offsets, const std::uint8_t* column,
                           const sides& goes_right, std::uint16_t* spare) {
  std::uint16_t* rows = offsets.data();
  std::size_t done = 0;
  std::size_t right = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t most_groups = 64;
  constexpr hn::Full128<std::uint16_t> tag;
  while (const std::size_t groups = std::min(most_groups, (offsets.size() - done) / group_rows)) {
    unsigned masks[most_groups];
    for (std::size_t group = 0; group < groups; ++group) {
      unsigned bits = 0;
      for (std::size_t i = group_rows; i-- > 0;)
        bits = 2 * bits + goes_right[column[rows[done + group * group_rows + i]]];
      masks[group] = bits;
    }
    for (std::size_t group = 0; group < groups; ++group, done += group_rows) {
      const unsigned mask = masks[group];
      const auto some = hn::LoadU(tag, rows + done);
      const auto lefts = hn::Load(hn::Full128<std::uint8_t>(), shuffles[mask ^ 0xFF].data());
      const auto rights = hn::Load(hn::Full128<std::uint8_t>(), shuffles[mask].data());
      hn::StoreU(hn::TableLookupBytes(some, hn::BitCast(tag, lefts)), tag, rows + done - right);
      hn::StoreU(hn::TableLookupBytes(some, hn::BitCast(tag, rights)), tag, spare + right);
      right += hwy::PopCount(mask);
    }
  }
#endif
  for (; done < offsets.size(); ++done) {
    const std::uint16_t row = rows[done];
    rows[done - right] = spare[right] = row;
    right += goes_right[column[row]];
  }
  std::copy_n(spare, right, rows + done - right);
  return done - right;
}

/// With all that could branch made constant, the compiler takes several rows at once.
template <objective Goal>
void write_gradients_of(scored_rows rows, output_loss loss, index_range some,
                        gradient* HWY_RESTRICT gradients) {
  rows.goal = Goal;
  const auto write = [&](std::size_t row) __attribute__((always_inline)) {
    const gradient found = gradient_of(rows, row, loss);
    gradients[row].g = found.g;
    gradients[row].h = found.h;
  };
  if (rows.weights == nullptr) {  // NOLINT(bugprone-branch-clone): each copy knows which it is.
    for (std::size_t row = some.begin; row < some.end; ++row) write(row);
  } else {
    for (std::size_t row = some.begin; row < some.end; ++row) write(row);
  }
}

void write_log_totals(const scored_rows rows, index_range some) {
  constexpr std::size_t together = 32;
  std::size_t row = some.begin;
  for (; row + together <= some.end; row += together) find_log_totals<together>(rows, row);
  for (; row < some.end; ++row) find_log_totals<1>(rows, row);
}

void write_gradients(const scored_rows& rows, output_loss loss, index_range some,
                     gradient* gradients) {
  using enum objective;
  if (rows.goal == softmax && loss.output == 0) write_log_totals(rows, some);
  // In the order of the enumeration.
  constexpr std::array writers = {
      write_gradients_of<squared>, write_gradients_of<logistic>, write_gradients_of<softmax>,
      write_gradients_of<poisson>, write_gradients_of<absolute>, write_gradients_of<quantile>,
      write_gradients_of<huber>,   write_gradients_of<gamma>,    write_gradients_of<tweedie>};
  writers.at(static_cast<std::size_t>(rows.goal))(rows, loss, some, gradients);
}

largest_terms sample_gradients(const row_sample& sample, index_range some, gradient* gradients) {
  if (sample.keys != nullptr)
    for (std::size_t row = some.begin; row < some.end; ++row)
      gradients[row] = sample.apply(row, gradients[row]);
  largest_gradient largest;
  for (std::size_t row = some.begin; row < some.end; ++row) largest.include(gradients[row]);
  return largest.as_terms();
}

}  // namespace twinfold::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::trees {

HWY_EXPORT(partition_rows);
HWY_EXPORT(write_gradients);
HWY_EXPORT(sample_gradients);

std::size_t partition_rows(std::span<std::uint16_t> offsets, const std::uint8_t* column,
                           const sides& goes_right, std::uint16_t* spare) {
  return HWY_DYNAMIC_DISPATCH(partition_rows)(offsets, column, goes_right, spare);
}

void write_gradients(const scored_rows& rows, output_loss loss, index_range some,
                     gradient* gradients) {
  HWY_DYNAMIC_DISPATCH(write_gradients)(rows, loss, some, gradients);
}

largest_terms sample_gradients(const row_sample& sample, index_range some, gradient* gradients) {
  return HWY_DYNAMIC_DISPATCH(sample_gradients)(sample, some, gradients);
}

}  // namespace twinfold::trees
#endif
