// The examples as one would write them with no framework: one thread, standard containers, and
// views into text that is already in memory.
#pragma once
#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "k_means.hpp"
#include "similarity.hpp"

namespace plain {

using std::string_view;

void for_each_line(string_view text, auto&& visit) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    visit(start, text.substr(start, end - start));
    start = end + 1;
  }
}

inline auto string_match(string_view text, string_view wanted) {
  std::vector<std::pair<std::size_t, string_view>> found;
  for_each_line(text, [&](std::size_t start, string_view line) {
    if (line.find(wanted) != string_view::npos) found.emplace_back(start, line);
  });
  return found;
}

inline auto inverted_index(string_view text) {
  std::unordered_map<string_view, std::vector<std::size_t>> places;
  for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && text[end] != ' ' && text[end] != '\n') ++end;
    if (end != start) places[text.substr(start, end - start)].push_back(start);
  }
  std::vector<std::pair<string_view, std::vector<std::size_t>>> index(
      std::make_move_iterator(places.begin()), std::make_move_iterator(places.end()));
  std::ranges::sort(index, {}, [](const auto& word) { return word.first; });
  return index;
}

inline auto page_views(string_view log) {
  std::unordered_map<string_view, std::uint64_t> views;
  for_each_line(log, [&](std::size_t /*start*/, string_view line) {
    const std::size_t page = line.find(' ', line.find('"')) + 1;
    ++views[line.substr(page, line.find(' ', page) - page)];
  });
  std::vector<std::pair<string_view, std::uint64_t>> ranked(views.begin(), views.end());
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
  return ranked;
}

inline auto best_topics(std::span<const embedding> documents, std::span<const embedding> topics) {
  std::vector<similarity::output> found;
  found.reserve(documents.size());
  for (const embedding& document : documents) {
    similarity::output best{0, similarity::score(document, topics[0])};
    for (std::uint32_t topic = 1; topic < topics.size(); ++topic)
      if (const float score = similarity::score(document, topics[topic]); score > best.score)
        best = {topic, score};
    found.push_back(best);
  }
  return found;
}

inline void k_means_round(std::span<const point> points, std::vector<point>& centres) {
  std::vector<nearest_centre::value> totals(centres.size());
  for (const point& own : points) {
    std::size_t nearest = 0;
    float least = nearest_centre::distance(own, centres[0]);
    for (std::size_t centre = 1; centre < centres.size(); ++centre) {
      const float found = nearest_centre::distance(own, centres[centre]);
      nearest = found < least ? centre : nearest;
      least = found < least ? found : least;
    }
    for (int i = 0; i < dimensions; ++i)
      totals[nearest].sums[i] += static_cast<std::int64_t>(own.at[i] * nearest_centre::unit);
    ++totals[nearest].count;
  }
  for (std::size_t i = 0; i < centres.size(); ++i)
    if (totals[i].count != 0) centres[i] = nearest_centre::mean_of(totals[i]);
}

}  // namespace plain
