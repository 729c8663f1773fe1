// Writes the benchmarks' inputs: twinfold_generate KIND BYTES FILE. The same arguments give the
// same file on any machine. docs/benchmarks.md describes the kinds.
#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/cpu_limit.hpp"
#include "core/threads.hpp"
#include "twinfold/io/output.hpp"

namespace {

// The standard's distributions differ from library to library; its engines do not.
class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}
  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }
  std::uint64_t one_to(std::uint64_t most) { return 1 + below(most); }
  double fraction() { return std::ldexp(static_cast<double>(engine_() >> 11), -53); }

 private:
  std::mt19937_64 engine_;
};

struct recipe {
  std::string header;
  std::function<void(dice&, std::string&)> add_record;
};

template <class Format, class... Values>
void put(std::string& out, Format format, const Values&... values) {
  char text[512];
  out.append(text, fmt::format_to(text, format, values...));
}

std::vector<std::string> distinct_words(std::size_t count, auto length_of) {
  dice roll(1);
  std::set<std::string> seen;
  std::vector<std::string> words;
  while (words.size() < count) {
    std::string word(length_of(words.size(), roll), ' ');
    for (char& letter : word) letter = static_cast<char>('a' + roll.below(26));
    if (seen.insert(word).second) words.push_back(word);
  }
  return words;
}

/// Names of 3 to 26 bytes, 8 on average, and temperatures with one decimal.
recipe weather() {
  const auto names = distinct_words(413, [](std::size_t, dice& roll) {
    return roll.below(25) == 0 ? 13 + roll.below(14) : 3 + roll.below(6) + roll.below(5);
  });
  return {"station;temperature\n", [names](dice& roll, std::string& out) {
            const std::size_t station = roll.below(names.size());
            const auto spread = roll.below(200) + roll.below(200) + roll.below(200);
            const int tenths = static_cast<int>(station % 300 + spread) - 280;
            put(out, FMT_COMPILE("{};{}{}.{}\n"), names[station], tenths < 0 ? "-" : "",
                std::abs(tenths) / 10, std::abs(tenths) % 10);
          }};
}

/// Zipf's law over two million words, the frequent ones short.
recipe zipf_text() {
  constexpr std::size_t vocabulary = 2'000'000;
  const auto words = distinct_words(vocabulary, [](std::size_t rank, dice& roll) {
    return 2 + static_cast<std::size_t>(std::log10(rank + 1)) + roll.below(5);
  });
  return {"", [words](dice& roll, std::string& out) {
            const auto rank =
                static_cast<std::size_t>(std::exp(roll.fraction() * std::log(vocabulary)));
            out.append(words[rank - 1]).push_back(roll.below(12) == 0 ? '\n' : ' ');
          }};
}

void add_id1(dice& roll, std::string& out) { put(out, FMT_COMPILE("id{:03}"), roll.one_to(100)); }

void add_v3(dice& roll, std::string& out) {
  put(out, FMT_COMPILE("{}.{:06}"), roll.below(100), roll.below(1'000'000));
}

void add_float(dice& roll, std::string& out) {
  put(out, FMT_COMPILE("{}{}.{:016}e{}"), roll.below(2) == 0 ? "-" : "", roll.one_to(9),
      roll.below(10'000'000'000'000'000), static_cast<int>(roll.below(41)) - 20);
}

using cell_maker = std::function<void(dice&, std::string&)>;

/// The group-by table of db-benchmark, whose first and last columns some kinds replace.
recipe table(std::uint64_t bytes, const cell_maker& id1 = add_id1, const cell_maker& v3 = add_v3) {
  const std::uint64_t many = bytes / 51 / 100 + 1;  // A key for each hundred rows of 51 bytes.
  return {"id1,id2,id3,id4,id5,id6,v1,v2,v3\n", [=](dice& roll, std::string& out) {
            id1(roll, out);
            put(out, FMT_COMPILE(",id{:03}"), roll.one_to(100));
            put(out, FMT_COMPILE(",id{:010}"), roll.one_to(many));
            for (const std::uint64_t most : {100UL, 100UL, many, 5UL, 15UL})
              put(out, FMT_COMPILE(",{}"), roll.one_to(most));
            out += ',';
            v3(roll, out);
            out += '\n';
          }};
}

void add_quoted_key(dice& roll, std::string& out) {
  const std::uint64_t key = roll.one_to(100);
  put(out, FMT_COMPILE("\"id{}{:03}\""), key == 1 ? "\n" : key == 2 ? "\"\"" : ", ", key);
}

void add_long_key(dice& roll, std::string& out) {
  put(out, FMT_COMPILE("{:x<200}"), roll.one_to(100));
}

void add_hot_key(dice& roll, std::string& out) {
  put(out, FMT_COMPILE("id{:03}"), roll.below(100) == 0 ? roll.one_to(100) : 1);
}

void add_prefixed_key(dice& roll, std::string& out) {
  put(out, FMT_COMPILE("{:/>200}"), roll.below(1'000'000'000'000));
}

const std::map<std::string, std::function<recipe(std::uint64_t)>> kinds = {
    {"weather", [](auto) { return weather(); }},
    {"words", [](auto) { return zipf_text(); }},
    {"table", [](auto bytes) { return table(bytes); }},
    {"floats", [](auto bytes) { return table(bytes, add_id1, add_float); }},
    {"quoted", [](auto bytes) { return table(bytes, add_quoted_key); }},
    {"long", [](auto bytes) { return table(bytes, add_long_key); }},
    {"hot", [](auto bytes) { return table(bytes, add_hot_key); }},
    {"prefix", [](auto bytes) { return table(bytes, add_prefixed_key); }},
};

void write_file(const recipe& chosen, std::uint64_t bytes, const std::string& path) {
  constexpr std::uint64_t part_size = 1 << 20;
  twinfold::output file(path);
  file.write(chosen.header);
  twinfold::detail::thread_pool threads(twinfold::detail::usable_cores());
  std::vector<std::string> parts(threads.window());
  threads.for_each_in_order((bytes + part_size - 1) / part_size,
                            [&](std::size_t part) {
                              dice roll(part + 2);
                              std::string text = std::move(parts[part % parts.size()]);
                              text.clear();
                              while (text.size() < std::min(part_size, bytes - part * part_size))
                                chosen.add_record(roll, text);
                              parts[part % parts.size()] = std::move(text);
                            },
                            [&](std::size_t part) { file.write(parts[part % parts.size()]); });
  file.commit();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 3 || !kinds.contains(arguments[0])) {
    fmt::print(stderr, "usage: twinfold_generate KIND BYTES FILE\nkinds:");
    for (const auto& [name, make] : kinds) fmt::print(stderr, " {}", name);
    fmt::print(stderr, "\n");
    return 2;
  }
  const auto bytes = static_cast<std::uint64_t>(std::stod(arguments[1]));
  write_file(kinds.at(arguments[0])(bytes), bytes, arguments[2]);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "twinfold_generate: %s\n", failure.what());
  return 1;
}
