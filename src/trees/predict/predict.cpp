#include "twinfold/trees/predict.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "trees/model/model_body.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {

void predict(const executor& on, const model& trained, matrix_view<const float> features,
             std::span<float> results, prediction kind) {
  const model::body& body = body_of(trained);
  const std::uint32_t outputs = body.outputs();
  if (features.width != body.features.size())
    throw usage_error(fmt::format("the rows have {}, but the model has {}",
                                  detail::counted(features.width, "feature"), body.features.size()),
                      "Give the columns that it was trained on, in their order.");
  if (results.size() != features.rows * outputs)
    throw usage_error(
        fmt::format("{} have {} results, not {}", detail::counted(features.rows, "row"),
                    features.rows * outputs, results.size()),
        "Make room for model::outputs() results for each row.");

  const objective link = kind == prediction::margin ? objective::squared : body.goal;
  if (on.is_gpu())
    return predict_on_gpu({body.flat, outputs, link, features, results.data()}, on.stream());
  detail::for_each_range(on, features.rows, 1024, [&](std::size_t begin, std::size_t end) {
    predict_on_this_thread({body.flat,
                            outputs,
                            link,
                            {features.data + begin * features.width, end - begin, features.width},
                            &results[begin * outputs]});
  });
}

}  // namespace twinfold::trees
