#include <vector>

#include "twinfold/mapreduce/run.hpp"

struct no_types {
  void map(twinfold::bytes /*word*/, auto& /*emit*/) const {}
};

template <class Key, class Value>
struct grouping : no_types {
  using key = Key;
  using value = Value;
};

template <class Key, class Value>
struct combining : grouping<Key, Value> {
  Value combine(Value a, Value /*b*/) const { return a; }
};

struct padded {
  char small;
  int large;
};

using floating_value = combining<int, double>;
using padded_key = grouping<padded, int>;

struct wrong_record {
  using output = int;
  void map(twinfold::row /*cells*/, auto& /*emit*/) const {}
};

struct wrong_combine : grouping<int, int> {
  void combine(int& a, int b) const { a += b; }
};

struct no_output : grouping<int, int> {
  void reduce(int /*key*/, twinfold::column<int> /*values*/, auto& /*emit*/) const {}
};

struct no_reduce : grouping<int, int> {
  using output = int;
};

struct wrong_order : grouping<int, int> {
  bool before(int a, int b) { return a > b; }
};

struct holds_vector : grouping<int, int> {
  std::vector<int> table;
};

int main() { twinfold::run(JOB{}, twinfold::words("-")); }
