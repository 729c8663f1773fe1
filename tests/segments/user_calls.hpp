// Calls with a user's own code. nvcc compiles them where there is one, apart from the tests, which
// it would be slow to read.
#pragma once
#include <cstdint>
#include <span>

#include "twinfold/core/executor.hpp"
#include "twinfold/core/view.hpp"

namespace test {

/// x -> a x + b, wrapping. Composing these is associative and does not commute.
template <class Word>
struct line {
  Word a = 1;
  Word b = 0;

  TWINFOLD_HOST_DEVICE line then(const line& next) const {
    return {a * next.a, b * next.a + next.b};
  }
};

/// A size that no vector load fits, and brackets that show in the bits.
struct point {
  float x, y, z;

  TWINFOLD_HOST_DEVICE point then(const point& next) const {
    return {x + next.x, y + next.y, z + next.z};
  }
};

/// As large as the GPU takes.
struct many_lines {
  line<std::uint64_t> each[4];

  TWINFOLD_HOST_DEVICE many_lines then(const many_lines& next) const {
    return {{each[0].then(next.each[0]), each[1].then(next.each[1]), each[2].then(next.each[2]),
             each[3].then(next.each[3])}};
  }
};

/// Folds with `then`.
template <class T>
struct user_folds {
  static void reduce(const twinfold::executor& on, twinfold::matrix_view<const T> values,
                     twinfold::index_view offsets, twinfold::matrix_view<T> results,
                     const T& if_empty);
  /// Exclusive where there is an `initial`.
  static void scan(const twinfold::executor& on, std::span<const T> values,
                   twinfold::index_view offsets, std::span<T> results, const T* initial);
};

struct visit {
  twinfold::index_t segment, rank, times;
};

/// Notes each visit at its index, and adds one to `times`.
void note_visits(const twinfold::executor& on, twinfold::index_view offsets,
                 std::span<visit> visits);

/// Sets each item to its rank plus its segment's number, wrapping.
void add_ranks_to_segments(const twinfold::executor& on, twinfold::index_view offsets,
                           std::span<std::uint32_t> items);

void example_of_for_each_item(const twinfold::executor& on, twinfold::index_view offsets,
                              int* positions);
void example_of_an_operation(const twinfold::executor& on, std::span<const int> values,
                             twinfold::index_view offsets, std::span<int> filled);

}  // namespace test
