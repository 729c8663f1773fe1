#include <array>

#include "segments/support.hpp"
#include "segments/user_calls.hpp"

namespace {

using test::as;
using test::same_bytes;
using test::size_list;
using twinfold::index_t;

size_list plain_ids(const size_list& each) {
  size_list ids;
  for (std::size_t segment = 0; segment < each.size(); ++segment)
    if (each[segment] > 0) ids.resize(ids.size() + each[segment], static_cast<index_t>(segment));
  return ids;
}

class Expand : public test::on_each_device {
 protected:
  template <class Size, class Id>
  void check_ids() {
    for_each_shape([&](const size_list& each) {
      const std::vector<Id> expected = as<Id>(plain_ids(each));
      const auto given = upload(as<Size>(each));
      EXPECT_EQ(twinfold::total_size(on, given), expected.size());

      const auto ids = poisoned<Id>(expected.size());
      twinfold::segment_ids(on, given, ids);
      EXPECT_TRUE(same_bytes(ids.read(), expected));

      const auto offsets = poisoned<Size>(each.size() + 1);
      twinfold::offsets_from_sizes(on, given, offsets);
      EXPECT_TRUE(same_bytes(offsets.read(), as<Size>(test::offsets_of(each))));

      const auto again = poisoned<Id>(expected.size());
      twinfold::segment_ids_from_offsets(on.checked(), offsets, again);
      EXPECT_TRUE(same_bytes(again.read(), expected));
    });
  }

  template <class T>
  void check_repeat(const size_list& counts, std::size_t width) {
    SCOPED_TRACE(testing::Message() << width << " of " << sizeof(T) << " bytes");
    const std::vector<T> values = test::noise<T>(counts.size() * width);
    const size_list ids = plain_ids(counts);
    std::vector<T> expected(ids.size() * width);
    T* to = expected.data();
    for (const index_t id : ids)
      std::memcpy(std::exchange(to, to + width), values.data() + id * width, width * sizeof(T));

    const auto repeated = poisoned<T>(expected.size());
    twinfold::repeat(on, upload(values).rows(width), upload(as<int>(counts)), repeated.rows(width));
    EXPECT_TRUE(same_bytes(repeated.read(), expected));
  }
};

TEST_P(Expand, GivesNarrowIds) { check_ids<std::int32_t, std::int32_t>(); }
TEST_P(Expand, GivesWideIds) { check_ids<std::uint64_t, std::int64_t>(); }

TEST_P(Expand, RepeatsWordsOfEachSize) {
  struct alignas(16) pair_of_words {
    std::uint64_t a, b;
  };
  for_each_shape([&](const size_list& counts) { check_repeat<float>(counts, 1); });
  for_each_shape(
      [&](const size_list& counts) {
        check_repeat<char>(counts, 1);
        check_repeat<twinfold::bfloat16>(counts, 1);
        check_repeat<double>(counts, 1);
        check_repeat<pair_of_words>(counts, 1);
      },
      20'000);
}

TEST_P(Expand, RepeatsRowsAndOddTypes) {
  for_each_shape(
      [&](const size_list& counts) {
        check_repeat<std::array<char, 7>>(counts, 1);
        check_repeat<float>(counts, 3);
        check_repeat<twinfold::float16>(counts, counts.size() < 5000 ? 64 : 5);
      },
      20'000);
  for (const std::size_t width : {255, 256, 257, 1024, 16'383, 16'384, 16'385, 70'000})
    check_repeat<float>({2, 0, 1, 17}, width);
}

TEST_P(Expand, VisitsEachItemOnce) {
  for_each_shape([&](const size_list& each) {
    std::vector<test::visit> expected;
    for (std::size_t segment = 0; segment < each.size(); ++segment)
      for (index_t rank = 0; rank < each[segment]; ++rank)
        expected.push_back({static_cast<index_t>(segment), rank, 1});
    const auto visits = upload(std::vector<test::visit>(expected.size()));
    test::note_visits(on, upload(test::offsets_of(each)), visits.span());
    EXPECT_TRUE(same_bytes(visits.read(), expected));
  });
}

TEST_ON_EACH_DEVICE(Expand);

}  // namespace
