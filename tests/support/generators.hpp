#pragma once
#include <rapidcheck.h>

#include <numeric>
#include <string>
#include <vector>

namespace test {

/// Text made of `pieces`, in any order and number.
inline rc::Gen<std::string> text_of(const std::vector<std::string>& pieces) {
  return rc::gen::map(rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)),
                      [](const std::vector<std::string>& chosen) {
                        return std::accumulate(chosen.begin(), chosen.end(), std::string());
                      });
}

/// From one byte to more than a vector's block, and 0 for the usual size.
inline rc::Gen<std::size_t> chunk_sizes() {
  return rc::gen::element<std::size_t>(0, 1, 2, 3, 5, 17, 64, 200);
}

/// Any value from `least` to `most`, however early in the run.
template <class Number>
Number any_from(Number least, Number most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(least, most + 1));
}

}  // namespace test
