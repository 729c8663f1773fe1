// What both timing programs share. Each takes a file of 32-bit sizes, which compare.py makes, and
// prints lines of "call,contestant,microseconds,bytes that the call must move".
#pragma once
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

inline std::vector<int> read_sizes(const std::string& path) {
  std::vector<int> sizes(std::filesystem::file_size(path) / sizeof(int));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(sizes.data()),
                 static_cast<std::streamsize>(sizes.size() * sizeof(int))))
    throw std::runtime_error("cannot read " + path);
  return sizes;
}

inline void report(const std::string& call, const std::string& contestant, double microseconds,
                   std::size_t bytes) {
  std::printf("%s,%s,%.2f,%zu\n", call.c_str(), contestant.c_str(), microseconds, bytes);
}

}  // namespace bench
