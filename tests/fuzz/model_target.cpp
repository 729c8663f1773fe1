#include <algorithm>
#include <cmath>

#include "fuzz/target.hpp"
#include "trees/model/model_body.hpp"
#include "twinfold/trees/trees.hpp"

namespace fuzz {

using namespace twinfold;

// A model is refused with an input_error, or it predicts and comes through saving unchanged.
std::string check_model(settings chosen, const std::string& text) {
  std::optional<trees::model> loaded;
  try {
    // Not `load`, for which a zstd header makes libzstd reserve more than the fuzzer allows.
    loaded = trees::make_model(trees::read_model(text, "model"));
  } catch (const input_error&) {
    return "";
  }
  constexpr float values[] = {0, 1, 2, 31, 32, 70, -1, 1e9, NAN, INFINITY};
  constexpr std::size_t rows = 9;
  const std::size_t width = loaded->features().size();
  if (width > 1000) return "";  // Saving it would only slow the search.
  std::vector<float> cells(rows * width);
  const std::size_t step = 1 + chosen.below(9);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = values[i * step % std::size(values)];

  const auto results_of = [&](const trees::model& trained) {
    std::vector<float> all;
    for (const auto kind :
         {trees::prediction::value, trees::prediction::contributions, trees::prediction::leaves}) {
      const std::size_t count = rows * results_per_row(trained, {kind});
      if (count > 100'000) continue;
      all.resize(all.size() + count);
      trees::predict(on_cpu(context({.threads = 1})), trained, {cells.data(), rows, width},
                     std::span(all).last(count), kind);
    }
    return all;
  };
  const std::string saved = loaded->to_json();
  const trees::model again = trees::model::load(source::memory(saved));
  if (again.to_json() != saved) return "the model changes each time it is saved";
  const auto is_same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  return std::ranges::equal(results_of(*loaded), results_of(again), is_same)
             ? ""
             : "the saved model predicts otherwise";
}

}  // namespace fuzz
