// Writes the benchmarks' inputs: twinfold_generate KIND [--rows] SIZE FILE, where SIZE is bytes or
// else rows. The same arguments give the same file on any machine. docs/benchmarks.md describes the
// kinds.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/process_limits.hpp"
#include "core/threads.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/io/output.hpp"

namespace {

/// SplitMix64. The standard's distributions are slower, and differ from library to library.
class dice {
 public:
  explicit dice(std::uint64_t seed) : state_(scramble(seed)) {}
  std::uint64_t below(std::uint64_t limit) {
    return static_cast<std::uint64_t>(twinfold::detail::uint128{next()} * limit >> 64);
  }
  std::uint64_t one_to(std::uint64_t most) { return 1 + below(most); }
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  static std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  std::uint64_t next() { return scramble(state_ += 0x9E3779B97F4A7C15); }

  std::uint64_t state_;
};

struct file_size {
  std::uint64_t count;
  bool is_in_rows;  // Or else in bytes.
};

struct recipe {
  std::string header;
  std::function<void(dice&, std::string&)> add_record;
};

/// Appends `before`, and then `number` with zeros in front up to `width` digits.
void put(std::string& out, std::string_view before, std::uint64_t number, std::size_t width = 0) {
  const fmt::format_int digits(number);
  for (const char byte : before) out += byte;
  for (; width > digits.size(); --width) out += '0';
  for (const char byte : std::string_view(digits.data(), digits.size())) out += byte;
}

std::vector<std::string> distinct_words(std::size_t count, auto length_of) {
  dice roll(1);
  std::unordered_set<std::string> seen;
  std::vector<std::string> words;
  while (words.size() < count) {
    std::string word(length_of(words.size(), roll), ' ');
    for (char& letter : word) letter = static_cast<char>('a' + roll.below(26));
    if (seen.insert(word).second) words.push_back(word);
  }
  return words;
}

/// From 0 to below `count`, with a chance that falls as one over the rank.
std::size_t zipf_rank(dice& roll, std::size_t count) {
  return static_cast<std::size_t>(std::exp(roll.fraction() * std::log(count))) - 1;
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
            out += names[station];
            put(out, tenths < 0 ? ";-" : ";", std::abs(tenths) / 10);
            put(out, ".", std::abs(tenths) % 10);
            out += '\n';
          }};
}

/// Zipf's law over two million words, the frequent ones short.
recipe zipf_text() {
  constexpr std::size_t vocabulary = 2'000'000;
  const auto words = distinct_words(vocabulary, [](std::size_t rank, dice& roll) {
    return 2 + static_cast<std::size_t>(std::log10(rank + 1)) + roll.below(5);
  });
  return {"", [words](dice& roll, std::string& out) {
            std::array<const std::string*, 32> line{};
            const std::size_t length = roll.one_to(23);
            for (std::size_t i = 0; i < length; ++i) {
              line[i] = &words[zipf_rank(roll, vocabulary)];
              __builtin_prefetch(line[i]);
            }
            for (std::size_t i = 0; i < length; ++i)
              out.append(*line[i]) += i + 1 < length ? ' ' : '\n';
          }};
}

/// A web log in the common format, with Zipf's law over a million pages.
recipe web_log() {
  constexpr std::size_t site = 1'000'000;
  const auto pages =
      distinct_words(site, [](std::size_t, dice& roll) { return 5 + roll.below(20); });
  return {"", [pages](dice& roll, std::string& out) {
            for (const char* dot : {"", ".", ".", "."}) put(out, dot, roll.below(256));
            put(out, " - - [01/Mar/2026:", roll.below(24), 2);
            for (int i = 0; i < 2; ++i) put(out, ":", roll.below(60), 2);
            out += " +0000] \"GET /wiki/";
            out += pages[zipf_rank(roll, site)];
            put(out, " HTTP/1.1\" 200 ", roll.below(100'000));
            out += '\n';
          }};
}

/// Requests to 100,000 addresses of 30 to 130 bytes, by Zipf's law. One address in fifty is
/// missing, and one time in twenty.
recipe skewed_requests() {
  constexpr std::size_t site = 100'000;
  const auto paths =
      distinct_words(site, [](std::size_t, dice& roll) { return 6 + roll.below(101); });
  return {"url,ms,bytes\n", [paths](dice& roll, std::string& out) {
            if (roll.below(50) != 0)
              out.append("https://www.example.com/") += paths[zipf_rank(roll, site)];
            out += ',';
            if (roll.below(20) != 0) {
              put(out, "", roll.below(2000));
              put(out, ".", roll.below(100), 2);
            }
            put(out, ",", roll.below(1'000'000));
            out += '\n';
          }};
}

void add_id1(dice& roll, std::string& out) { put(out, "id", roll.one_to(100), 3); }

void add_v3(dice& roll, std::string& out) {
  put(out, "", roll.below(100));
  put(out, ".", roll.below(1'000'000), 6);
}

/// Seventeen digits, and an exponent from -20 to 20.
void add_float(dice& roll, std::string& out) {
  const bool negative = roll.below(2) == 0;
  put(out, negative ? "-" : "", roll.one_to(9));
  put(out, ".", roll.below(10'000'000'000'000'000), 16);
  const int exponent = static_cast<int>(roll.below(41)) - 20;
  put(out, exponent < 0 ? "e-" : "e", std::abs(exponent));
}

using cell_maker = std::function<void(dice&, std::string&)>;

/// The group-by table of db-benchmark, whose first and last columns some kinds replace.
recipe table(file_size size, const cell_maker& id1 = add_id1, const cell_maker& v3 = add_v3) {
  // A key for each hundred rows, which take about 51 bytes.
  const std::uint64_t many =
      size.is_in_rows ? twinfold::detail::divide_up(size.count, 100) : size.count / 51 / 100 + 1;
  return {"id1,id2,id3,id4,id5,id6,v1,v2,v3\n", [=](dice& roll, std::string& out) {
            id1(roll, out);
            put(out, ",id", roll.one_to(100), 3);
            put(out, ",id", roll.one_to(many), 10);
            for (const std::uint64_t most : {100UL, 100UL, many, 5UL, 15UL})
              put(out, ",", roll.one_to(most));
            out += ',';
            v3(roll, out);
            out += '\n';
          }};
}

void add_quoted_key(dice& roll, std::string& out) {
  const std::uint64_t key = roll.one_to(100);
  put(out, key == 1 ? "\"id\n" : key == 2 ? R"("id"")" : "\"id, ", key, 3);
  out += '"';
}

void add_long_key(dice& roll, std::string& out) {
  add_id1(roll, out);
  out.append(195, 'x');
}

void add_hot_key(dice& roll, std::string& out) {
  put(out, "id", roll.below(100) == 0 ? roll.one_to(100) : 1, 3);
}

void add_half_key(dice& roll, std::string& out) {
  put(out, "id", roll.below(2) == 0 ? roll.one_to(25'000) : 0, 5);
}

void add_prefixed_key(dice& roll, std::string& out) {
  put(out.append(188, '/'), "", roll.below(1'000'000'000'000), 12);
}

const std::map<std::string, std::function<recipe(file_size)>> kinds = {
    {"weather", [](auto) { return weather(); }},
    {"words", [](auto) { return zipf_text(); }},
    {"log", [](auto) { return web_log(); }},
    {"skewed", [](auto) { return skewed_requests(); }},
    {"table", [](auto size) { return table(size); }},
    {"floats", [](auto size) { return table(size, add_id1, add_float); }},
    {"quoted", [](auto size) { return table(size, add_quoted_key); }},
    {"long", [](auto size) { return table(size, add_long_key); }},
    {"hot", [](auto size) { return table(size, add_hot_key); }},
    {"half", [](auto size) { return table(size, add_half_key); }},
    {"prefix", [](auto size) { return table(size, add_prefixed_key); }},
};

void write_file(const recipe& chosen, file_size size, const std::string& path) {
  const std::uint64_t part_size = size.is_in_rows ? 1 << 15 : 1 << 20;
  twinfold::output file(path);
  file.write(chosen.header);
  twinfold::detail::thread_pool threads(twinfold::detail::usable_cores());
  std::vector<std::string> parts(threads.window());
  const auto make_part = [&](std::size_t part, std::size_t /*worker_index*/) {
    dice roll(part + 2);
    std::string text = std::move(parts[part % parts.size()]);
    text.clear();
    const std::uint64_t wanted = std::min(part_size, size.count - part * part_size);
    for (std::uint64_t rows = 0; (size.is_in_rows ? rows : text.size()) < wanted; ++rows)
      chosen.add_record(roll, text);
    parts[part % parts.size()] = std::move(text);
  };
  threads.for_each_in_order(twinfold::detail::divide_up(size.count, part_size), make_part,
                            [&](std::size_t part) { file.write(parts[part % parts.size()]); });
  file.commit();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool is_in_rows = arguments.size() > 1 && arguments[1] == "--rows";
  if (arguments.size() != (is_in_rows ? 4 : 3) || !kinds.contains(arguments[0])) {
    fmt::print(stderr, "usage: twinfold_generate KIND [--rows] SIZE FILE\nkinds:");
    for (const auto& [name, make] : kinds) fmt::print(stderr, " {}", name);
    fmt::print(stderr, "\n");
    return 2;
  }
  const file_size size{static_cast<std::uint64_t>(std::stod(arguments[is_in_rows ? 2 : 1])),
                       is_in_rows};
  write_file(kinds.at(arguments[0])(size), size, arguments.back());
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "twinfold_generate: %s\n", failure.what());
  return 1;
}
