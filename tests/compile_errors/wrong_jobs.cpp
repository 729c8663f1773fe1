#include "twinfold/mapreduce/run.hpp"

template <class Key, class Value>
struct no_combine_of {
  using key = Key;
  using value = Value;
  void map(twinfold::bytes /*word*/, auto& emit) const { emit(key{}, value{}); }
};

template <class Key, class Value>
struct job_of : no_combine_of<Key, Value> {
  Value combine(Value a, Value b) const { return a + b; }
};

struct padded {
  char small;
  int large;
};

using floating_value = job_of<int, double>;
using padded_key = job_of<padded, int>;
using no_combine = no_combine_of<int, int>;

int main() { twinfold::run(JOB{}, twinfold::words("-")); }
