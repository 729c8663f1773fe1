#include <gmock/gmock.h>

#include <numeric>

#include "support/backends.hpp"
#include "support/collecting_jobs.hpp"
#include "support/grouped_lines.hpp"

namespace {

using twinfold::device;
using twinfold::source;

using Chains = test::on_each_backend;
TEST_ON_EACH_BACKEND(Chains);

TEST_P(Chains, FeedEachKindOfResultToTheNextJob) {
  const test::grouped_lines lines(30'000, test::skewed_key);
  std::map<std::string, std::size_t> pairs_by_key;
  for (const auto& [key, values] : lines.groups)
    if (values.size() > 1) pairs_by_key[key] = values.size() - 1;
  std::map<std::uint64_t, std::uint64_t, std::greater<>> pairs_by_size;
  for (const auto& [key, pairs] : pairs_by_key) pairs_by_size[pairs] += pairs;

  const twinfold::context ctx = make_context(700);
  const auto reduced =
      twinfold::run(test::neighbours{}, twinfold::lines(source::memory(lines.text)), ctx);
  const auto grouped = twinfold::run(test::split_lines{}, reduced, ctx);
  const auto combined = twinfold::run(test::sizes_of_groups{}, grouped, ctx);
  const auto mapped = twinfold::run(test::products{}, combined, ctx);
  for (const bool is_on_host :
       {reduced.is_on_host(), grouped.is_on_host(), combined.is_on_host(), mapped.is_on_host()})
    EXPECT_EQ(is_on_host, GetParam() != device::gpu);
  expect_work_on_own_devices(grouped.stats());

  ASSERT_EQ(mapped.size(), pairs_by_size.size());
  for (std::size_t i = 0; const auto& [size, pairs] : pairs_by_size) EXPECT_EQ(mapped[i++], pairs);
  EXPECT_TRUE(mapped.is_on_host());

  const twinfold::context on_cpu({.device = device::cpu});
  EXPECT_TRUE(std::ranges::equal(twinfold::run(test::products{}, combined, on_cpu), mapped));
}

TEST_P(Chains, TakeAResultFromTheHostOrAnEmptyOne) {
  const twinfold::context on_cpu({.device = device::cpu});
  const auto sizes_in = [&](const char* text, const twinfold::context& first) {
    const auto found = twinfold::run(
        test::sizes_of_groups{},
        twinfold::run(test::split_lines{}, twinfold::lines(source::memory(text)), first),
        make_context(3));
    return std::vector(found.keys().begin(), found.keys().end());
  };
  EXPECT_THAT(sizes_in("a=1\nb=2\nb=3\nc=4\nb=5", on_cpu), testing::ElementsAre(3, 1));
  EXPECT_THAT(sizes_in("", make_context()), testing::IsEmpty());
  EXPECT_EQ(test::message_of([&] { sizes_in("z=1\nbad=2\na=3", make_context()); }),
            "<result>: the record at index 1: it is bad\n  Mend it.");
}

TEST_P(Chains, UploadAResidentInputOnce) {
  const std::vector<std::uint16_t> once(10, 1);
  std::vector<std::int64_t> items(50'000);
  std::iota(items.begin(), items.end(), 0);
  const std::vector<std::int64_t> at_first = items;
  const twinfold::resident kept(twinfold::items(items));
  const auto copy = [&] {
    return twinfold::run(test::repeat_by_digit{0, {once}}, kept, make_context(999));
  };
  EXPECT_TRUE(std::ranges::equal(copy(), at_first));
  std::ranges::reverse(items);  // Only a run that reads the source again can see this.
  EXPECT_TRUE(std::ranges::equal(copy(), GetParam() == device::gpu ? at_first : items));
}

TEST_P(Chains, NameThePlaceOfAFaultInAResidentInput) {
  const twinfold::resident kept(twinfold::lines(source::memory("1\n2\n\n4\n", "numbers")));
  EXPECT_EQ(twinfold::run(test::placed_text{}, kept, make_context(2)).size(), 4);
  EXPECT_EQ(test::message_of([&] { twinfold::run(test::no_empty_lines{}, kept, make_context(2)); }),
            "numbers:3: the line: it is empty\n  Take it out.");
}

}  // namespace
