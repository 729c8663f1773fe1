// Lines of the form key=value, and their groups by a plain loop.
#pragma once
#include <map>
#include <random>
#include <string>
#include <vector>

namespace test {

using text_groups = std::vector<std::pair<std::string, std::vector<std::string>>>;

struct grouped_lines {
  std::string text;
  text_groups groups;

  /// key_of(random) gives each line's key. Values differ in size, and some are empty.
  grouped_lines(std::size_t count, auto&& key_of) {
    std::mt19937 random(1);
    std::map<std::string, std::vector<std::string>> by_key;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string key = key_of(random);
      const std::string value = i % 7 == 0 ? "" : std::to_string(i);
      text.append(key).append("=").append(value).append("\n");
      by_key[key].push_back(value);
    }
    groups.assign(by_key.begin(), by_key.end());
  }
};

/// Small numbers far more often than large ones, as words are.
inline std::string skewed_key(std::mt19937& random) {
  const auto bits = random() % 16;
  return std::to_string(random() % (1U << bits));
}

text_groups groups_in(const auto& found) {
  text_groups groups;
  for (const auto [key, values] : found)
    groups.emplace_back(key, std::vector<std::string>(values.begin(), values.end()));
  return groups;
}

}  // namespace test
