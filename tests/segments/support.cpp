#include "segments/support.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <span>

#include "segments/memory.hpp"

namespace test {
namespace {

constexpr std::size_t margin = 256;

using sizes = std::vector<index_t>;

sizes joined(std::initializer_list<sizes> parts) {
  sizes all;
  for (const sizes& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

sizes random_sizes(std::size_t count, index_t least, index_t most, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  sizes all(count);
  for (index_t& size : all) size = least + static_cast<index_t>(random() % (most - least + 1));
  return all;
}

/// `count` segments, of which every `period`th has an item.
sizes sparse(std::size_t count, std::size_t period) {
  sizes all(count);
  for (std::size_t at = period / 2; at < count; at += period) all[at] = 1;
  return all;
}

/// A few stretches, each of empty, tiny, middling or long segments.
sizes any_sizes(unsigned seed) {
  constexpr std::pair<std::size_t, index_t> kinds[] = {
      {20'000, 0}, {3000, 1}, {1000, 7}, {20, 500}, {3, 9000}};
  std::minstd_rand random(seed);
  sizes all;
  for (unsigned stretch = 0; stretch <= seed % 5; ++stretch) {
    const auto [count, most] = kinds[random() % std::size(kinds)];
    all = joined({all, random_sizes(random() % count, 0, most, seed + stretch)});
  }
  return all;
}

struct shape {
  std::string name;
  std::vector<index_t> sizes;
};

const std::vector<shape>& all_shapes() {
  static const std::vector<shape> all = [] {
    std::vector<shape> shapes = {
        {"no segments", {}},
        {"no items", {0, 0, 0}},
        {"one item", {1}},
        {"empty segments at both ends", {0, 0, 2, 0, 3, 0}},
        {"the small shape", random_sizes(1000, 1, 500)},
        {"sizes 0 to 7", random_sizes(40'000, 0, 7)},
        {"a giant among tiny ones",
         joined({random_sizes(5000, 0, 2), {300'001}, random_sizes(5000, 0, 2)})},
        {"more tiles than multiprocessors", {5, 400'000, 0, 290'000, 3}},
        {"few segments, and one over a node's edge",
         joined({random_sizes(99, 0, 300), {230'000}, {7, 5000}})},
        {"few segments, and one past a node", joined({{135'000, 120'000}, random_sizes(99, 0, 9)})},
        {"only empty ones", sizes(70'000)},
        {"a sea of empty ones inside a tile", joined({{5000, 3}, sizes(200'000), {2, 9000}})},
        {"seas at tile edges",
         joined({sizes(30'000), {4096}, sizes(30'000), {4096}, sizes(30'000)})},
        {"few items among many segments", joined({{4100}, sparse(200'000, 37), {4100}})},
    };
    for (index_t edge = 4; edge <= 16'384; edge *= 2) {
      for (const index_t near : {edge - 1, edge, edge + 1}) {
        shapes.push_back({fmt::format("one of {}", near), {near}});
        shapes.push_back({fmt::format("around {}", near), {near, 0, 1, near, 0, 0, edge - 2}});
        // Small inputs have kernels of their own, which enough segments or items rule out.
        shapes.push_back({fmt::format("around {}, with many", near),
                          joined({{near, 0, 1, near, 0, 0, edge - 2}, sizes(8200)})});
        if (edge == 128 || edge == 2048 || edge == 4096)
          shapes.push_back(
              {fmt::format("around {}, with a giant", near), {near, 1, near, edge - 2, 1 << 18}});
        if (edge >= 128)
          shapes.push_back({fmt::format("{} segments", near), random_sizes(near, 0, 1)});
      }
    }
    for (const index_t near : {(1 << 18) - 1, 1 << 18, (1 << 18) + 1})
      shapes.push_back({fmt::format("a node's edge at {}", near), {near, 2}});
    shapes.push_back({"dense runs over many tiles", random_sizes(270'000, 1, 3)});
    for (unsigned seed = 1; seed <= 25; ++seed)
      shapes.push_back({fmt::format("random, seed {}", seed), any_sizes(seed)});
    return shapes;
  }();
  return all;
}

}  // namespace

guarded_bytes::guarded_bytes(bool is_on_gpu, const void* contents, std::size_t size,
                             std::size_t skew)
    : is_on_gpu_(is_on_gpu), start_(margin + skew), size_(size) {
  const std::size_t whole = start_ + size + margin;
  memory_.reset(new char[whole], std::default_delete<char[]>());
  std::memset(memory_.get(), poison, whole);
  if (contents != nullptr) std::memcpy(data(), contents, size);
  if (!is_on_gpu) return;
  const auto staged = std::exchange(memory_, allocate_on_gpu(whole));
  copy_with_gpu(memory_.get(), staged.get(), whole);
}

void guarded_bytes::read(void* to) const {
  std::string whole(start_ + size_ + margin, 0);
  if (is_on_gpu_)
    copy_with_gpu(whole.data(), memory_.get(), whole.size());
  else
    std::memcpy(whole.data(), memory_.get(), whole.size());
  if (size_ > 0) std::memcpy(to, &whole[start_], size_);
  EXPECT_EQ(whole.erase(start_, size_).find_first_not_of(poison), std::string::npos)
      << "a stray write";
}

void on_each_device::SetUp() {
  on_each_backend::SetUp();
  if (is_gpu() && why_no_gpu().empty()) on = twinfold::on_gpu();
}

void on_each_device::for_each_shape(const std::function<void(const sizes&)>& check,
                                    index_t most_items) {
  std::size_t turn = 0;
  for (const shape& each : all_shapes()) {
    SCOPED_TRACE(each.name);
    skew = (turn + turn / 7) % 4 == 3 ? 1 : 0;
    ++turn;
    if (offsets_of(each.sizes).back() <= most_items) check(each.sizes);
    if (HasFailure()) return;
  }
}

std::vector<index_t> offsets_of(const sizes& each) {
  std::vector<index_t> offsets(each.size() + 1);
  std::partial_sum(each.data(), each.data() + each.size(), offsets.data() + 1);
  return offsets;
}

void fill_with_noise(void* bytes, std::size_t size) {
  std::uint64_t state = size;
  for (std::size_t at = 0; at < size; at += 4) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const std::uint64_t upper = state >> 32;
    std::memcpy(static_cast<char*>(bytes) + at, &upper, size - at < 4 ? size - at : 4);
  }
}

testing::AssertionResult same_bytes(const void* actual, std::size_t actual_count,
                                    const void* expected, std::size_t expected_count,
                                    std::size_t item_size) {
  if (actual_count != expected_count)
    return testing::AssertionFailure() << actual_count << " items, not " << expected_count;
  if (actual_count == 0 || std::memcmp(actual, expected, actual_count * item_size) == 0)
    return testing::AssertionSuccess();
  const auto item = [&](const void* items, std::size_t at) {
    return std::span(static_cast<const unsigned char*>(items) + at * item_size, item_size);
  };
  std::size_t at = 0;
  while (std::ranges::equal(item(actual, at), item(expected, at))) ++at;
  return testing::AssertionFailure()
         << fmt::format("item {} of {} has the bytes {:02x}, not {:02x}", at, actual_count,
                        fmt::join(item(actual, at), " "), fmt::join(item(expected, at), " "));
}

}  // namespace test
