// Times the examples: twinfold_examples cpu|gpu WORDS LOG [NAME]. `cpu` sets our cores against a
// plain loop, and `gpu` the GPU, with its input resident, against our cores. The two take turns,
// and their answers must agree. The arrays are sized to match the file of words.
#include <fmt/format.h>

#include <functional>

#include "core/clock.hpp"
#include "inputs.hpp"
#include "inverted_index.hpp"
#include "page_views.hpp"
#include "plain_loops.hpp"
#include "string_match.hpp"
#include "twinfold/mapreduce/run.hpp"

namespace {

using twinfold::context;
using twinfold::detail::stopwatch;

constexpr int repeats = 5;
constexpr int k_means_rounds = 5;

struct timing {
  double seconds;
  double seconds_to_host;  // With the copy of a result that stayed on the GPU.
  std::uint64_t digest = 0;

  void add(std::uint64_t number) { digest = (digest ^ number) * 0x100000001B3 + 1; }
  void add(std::string_view text) { add(std::hash<std::string_view>()(text)); }
  void add(const similarity::output& best) { add(std::bit_cast<std::uint64_t>(best)); }
};

/// describe(result, timing) adds the result to the digest.
timing timed(auto&& work, auto&& describe) {
  const stopwatch clock;
  const auto found = work();
  timing taken{clock.seconds(), 0};
  static_cast<void>(found.begin());
  taken.seconds_to_host = clock.seconds();
  for (const auto& record : found) describe(record, taken);
  return taken;
}

struct contest {
  bool on_gpu;
  std::string only;
  context cpu{{.device = twinfold::device::cpu}};
  context gpu{{.device = twinfold::device::gpu}};

  void run(const std::string& name, std::size_t bytes, const std::function<timing()>& plain,
           const std::function<timing(const context&)>& ours) const {
    if (!only.empty() && only != name) return;
    if (on_gpu) ours(gpu);  // Uploads the input.
    std::vector<double> before, after, after_to_host;
    for (int turn = 0; turn < repeats; ++turn) {
      const timing baseline = on_gpu ? ours(cpu) : plain();
      const timing tried = ours(on_gpu ? gpu : cpu);
      if (baseline.digest != tried.digest) throw std::runtime_error(name + ": the answers differ");
      before.push_back(baseline.seconds);
      after.push_back(tried.seconds);
      after_to_host.push_back(tried.seconds_to_host);
    }
    fmt::print("| {} | {} MB | {:.1f} ms |", name, bytes / 1'000'000, 1000 * median(before));
    for (const auto& seconds :
         on_gpu ? std::vector{after, after_to_host} : std::vector<std::vector<double>>{after})
      fmt::print(" {:.1f} ms | {:.2f}x |", 1000 * median(seconds),
                 median(before) / median(seconds));
    fmt::print("\n");
    std::fflush(stdout);
  }
};

void match_strings(const contest& race, std::string_view text) {
  const std::string wanted = "ing";
  const twinfold::resident lines(twinfold::lines(twinfold::source::memory(text)));
  race.run(
      "string_match", text.size(),
      [&] {
        return timed([&] { return plain::string_match(text, wanted); },
                     [](auto& found, timing& sum) { sum.add(found.first), sum.add(found.second); });
      },
      [&](const context& ctx) {
        return timed(
            [&] { return twinfold::run(string_match{wanted}, lines, ctx); },
            [](auto& found, timing& sum) { sum.add(found.key.offset()), sum.add(found.value); });
      });
}

void index_words(const contest& race, std::string_view text) {
  const twinfold::resident words(twinfold::words(twinfold::source::memory(text)));
  race.run(
      "inverted_index", text.size(),
      [&] {
        return timed([&] { return plain::inverted_index(text); },
                     [](auto& word, timing& sum) {
                       sum.add(word.first);
                       for (const std::size_t offset : word.second) sum.add(offset);
                     });
      },
      [&](const context& ctx) {
        return timed([&] { return twinfold::run(inverted_index{}, words, ctx); },
                     [](auto& word, timing& sum) {
                       sum.add(word.key);
                       for (const auto at : word.value) sum.add(at.offset());
                     });
      });
}

void rank_views(const contest& race, std::string_view log) {
  const twinfold::resident lines(twinfold::lines(twinfold::source::memory(log)));
  race.run(
      "page_views", log.size(),
      [&] {
        return timed([&] { return plain::page_views(log); },
                     [](auto& page, timing& sum) { sum.add(page.first), sum.add(page.second); });
      },
      [&](const context& ctx) {
        return timed(
            [&] {
              return twinfold::run(rank_pages{}, twinfold::run(count_views{}, lines, ctx), ctx);
            },
            [](auto& tied, timing& sum) {
              for (const twinfold::bytes page : tied.value) sum.add(page), sum.add(tied.key);
            });
      });
}

template <class Row>
std::vector<Row> random_rows(std::size_t count) {
  return random_items<Row>(count, [](std::size_t /*index*/, std::mt19937& random) {
    std::array<float, sizeof(Row) / sizeof(float)> numbers{};
    for (float& number : numbers) number = static_cast<float>(random() >> 8) * 0x1p-23F - 1;
    return std::bit_cast<Row>(numbers);
  });
}

void score_documents(const contest& race, std::size_t bytes) {
  const auto topics = random_rows<embedding>(64);
  const auto documents = random_rows<embedding>(bytes / sizeof(embedding));
  const twinfold::resident kept(twinfold::items(documents));
  const auto describe = [](auto& best, timing& sum) { sum.add(best); };
  race.run(
      "similarity", bytes,
      [&] { return timed([&] { return plain::best_topics(documents, topics); }, describe); },
      [&](const context& ctx) {
        return timed([&] { return twinfold::run(similarity{topics}, kept, ctx); }, describe);
      });
}

void cluster_points(const contest& race, std::size_t bytes) {
  const auto points = random_rows<point>(bytes / sizeof(point));
  const twinfold::resident kept(twinfold::items(points));
  const auto rounds_of = [&](auto&& round) {
    return timed(
        [&] {
          std::vector<point> centres(points.begin(), points.begin() + 64);
          for (int i = 0; i < k_means_rounds; ++i) round(centres);
          return centres;
        },
        [](const point& centre, timing& sum) {
          sum.add({reinterpret_cast<const char*>(&centre), sizeof centre});
        });
  };
  race.run(
      "k_means", bytes,
      [&] { return rounds_of([&](auto& centres) { plain::k_means_round(points, centres); }); },
      [&](const context& ctx) {
        return rounds_of([&](auto& centres) {
          for (const auto [centre, total] : twinfold::run(nearest_centre{centres}, kept, ctx))
            centres[centre] = nearest_centre::mean_of(total);
        });
      });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: twinfold_examples cpu|gpu WORDS LOG [NAME]");
  const contest race{std::string_view(argv[1]) == "gpu", argc > 4 ? argv[4] : ""};
  const std::string words = read_file(argv[2]);
  match_strings(race, words);
  index_words(race, words);
  rank_views(race, read_file(argv[3]));
  score_documents(race, words.size());
  cluster_points(race, words.size() / 4);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
