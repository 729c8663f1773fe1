// A vector's lanes are rows. Highway picks its width at run time, and every width gives the same
// bits.
#include <algorithm>
#include <vector>

#include "trees/predict/shap.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trees/predict/cpu/explain.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::trees::HWY_NAMESPACE {

#include "trees/predict/shap_walk.hpp"

constexpr std::size_t lanes = std::clamp<std::size_t>(HWY_MAX_BYTES, 16, 64) / sizeof(float);
using floats = float __attribute__((vector_size(lanes * sizeof(float))));

struct alignas(sizeof(floats)) feature_lanes {
  floats values;
  floats credits;
};

struct row_lanes {
  feature_lanes* features;
  const std::uint32_t* sets;

  HWY_INLINE auto goes_right(const flat_node& test) const {
    const floats values = features[test.feature].values;
    auto is_right = (test.flags & flat_node::missing_goes_right) != 0 ? !(values < test.threshold)
                                                                      : values >= test.threshold;
    if ((test.flags & flat_node::by_category) != 0)
      for (std::size_t lane = 0; lane < lanes; ++lane)
        is_right[lane] = -static_cast<int>(test.side(values[lane], sets));
    return is_right;
  }
  HWY_INLINE void credit(std::uint32_t feature, floats amount) const {
    features[feature].credits += amount;
  }
};

void explain(const shap_call& call) {
  const auto [cells, rows, width] = call.features;
  const std::size_t outputs = call.plan.biases.size();
  const std::size_t used = call.used.size();
  std::vector<feature_lanes> features(used);
  std::vector<shap_level<floats>> path(call.plan.levels);
  for (std::size_t first = 0; first < rows; first += lanes) {
    const std::size_t count = std::min(lanes, rows - first);
    for (std::size_t i = 0; i < used; ++i)
      for (std::size_t lane = 0; lane < count; ++lane)
        features[i].values[lane] =
            cells[(first + lane) * width + (width == used ? i : call.used[i])];
    for (std::size_t output = 0; output < outputs; ++output) {
      const shap_edge* edges = call.plan.edges.data();
      explain_rows(edges + call.plan.output_starts[output],
                   edges + call.plan.output_starts[output + 1], path.data(),
                   row_lanes{features.data(), call.flat.sets.data()});
      for (std::size_t i = 0; i < used; ++i) {
        for (std::size_t lane = 0; lane < count; ++lane)
          call.results[((first + lane) * outputs + output) * (call.model_width + 1) +
                       call.used[i]] = features[i].credits[lane];
        features[i].credits = floats{};
      }
    }
  }
}

}  // namespace twinfold::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::trees {

HWY_EXPORT(explain);

void explain(const shap_call& call) { HWY_DYNAMIC_DISPATCH(explain)(call); }

}  // namespace twinfold::trees
#endif
