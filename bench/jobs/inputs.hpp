#pragma once
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "core/process_limits.hpp"
#include "core/threads.hpp"

inline std::string read_file(const std::string& path) {
  std::string text(std::filesystem::file_size(path), '\0');
  std::ifstream(path).read(text.data(), static_cast<std::streamsize>(text.size()));
  return text;
}

/// make(index, random) gives each item. The same on any number of cores.
template <class Item>
std::vector<Item> random_items(std::size_t count, auto make) {
  constexpr std::size_t part = 1 << 16;
  std::vector<Item> items(count);
  twinfold::detail::thread_pool(twinfold::detail::usable_cores())
      .for_each(count / part + 1, [&](std::size_t task) {
        std::mt19937 random(count + task);
        for (std::size_t i = task * part; i < std::min(count, (task + 1) * part); ++i)
          items[i] = static_cast<Item>(make(i, random));
      });
  return items;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}
