#include "segments/user_calls.hpp"

#include "twinfold/segments/segments.hpp"

namespace test {

using twinfold::executor;
using twinfold::index_t;
using twinfold::index_view;

struct in_turn {
  template <class T>
  TWINFOLD_HOST_DEVICE T operator()(const T& first, const T& second) const {
    return first.then(second);
  }
};

template <class T>
void user_folds<T>::reduce(const executor& on, twinfold::matrix_view<const T> values,
                           index_view offsets, twinfold::matrix_view<T> results,
                           const T& if_empty) {
  twinfold::segmented_reduce(on, values, offsets, results, in_turn{}, if_empty);
}

template <class T>
void user_folds<T>::scan(const executor& on, std::span<const T> values, index_view offsets,
                         std::span<T> results, const T* initial) {
  if (initial == nullptr) return twinfold::segmented_scan(on, values, offsets, results, in_turn{});
  twinfold::segmented_exclusive_scan(on, values, offsets, results, in_turn{}, *initial);
}

template struct user_folds<line<std::uint32_t>>;
template struct user_folds<point>;
template struct user_folds<many_lines>;

struct note_visit {
  TWINFOLD_HOST_DEVICE void operator()(index_t segment, index_t rank, index_t index) const {
    visits[index] = {segment, rank, visits[index].times + 1};
  }
  visit* visits;
};

void note_visits(const executor& on, index_view offsets, std::span<visit> visits) {
  twinfold::for_each_item(on, offsets, visits.size(), note_visit{visits.data()});
}

struct add_rank_to_segment {
  TWINFOLD_HOST_DEVICE void operator()(index_t segment, index_t rank, index_t index) const {
    items[index] = static_cast<std::uint32_t>(segment + rank);
  }
  std::uint32_t* items;
};

void add_ranks_to_segments(const executor& on, index_view offsets, std::span<std::uint32_t> items) {
  twinfold::for_each_item(on, offsets, items.size(), add_rank_to_segment{items.data()});
}

struct write_position {
  int* positions;
  TWINFOLD_HOST_DEVICE void operator()(index_t /*segment*/, index_t rank, index_t index) const {
    positions[index] = static_cast<int>(rank);
  }
};

void example_of_for_each_item(const executor& on, index_view offsets, int* positions) {
  twinfold::for_each_item(on, offsets, write_position{positions});
}

struct latest_nonzero {
  TWINFOLD_HOST_DEVICE int operator()(int a, int b) const { return b != 0 ? b : a; }
};

void example_of_an_operation(const executor& on, std::span<const int> values, index_view offsets,
                             std::span<int> filled) {
  twinfold::segmented_scan(on, values, offsets, filled, latest_nonzero{});
}

}  // namespace test
