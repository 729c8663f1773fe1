// The `main` that the examples share. Each takes a device, and then its own arguments.
#pragma once
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "twinfold/mapreduce/run.hpp"

using arguments = std::vector<std::string>;
using example_body = void (*)(const twinfold::context&, const arguments&);

int run_example(int argc, char** argv, int least_arguments, const char* usage, example_body body);

/// Up to `most` items from the start of a binary file.
template <class Item>
std::vector<Item> read_items(const std::string& path, std::size_t most = ~std::size_t{0}) {
  std::ifstream file(path, std::ios::binary);
  std::vector<Item> items;
  for (Item item; items.size() < most && file.read(reinterpret_cast<char*>(&item), sizeof item);)
    items.push_back(item);
  if (items.empty()) throw std::runtime_error(path + " cannot be read, or holds no item");
  return items;
}
