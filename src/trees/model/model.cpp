#include <numeric>

#include "formats/bytes/byte_source.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/bytes/destination.hpp"
#include "trees/model/model_body.hpp"
#include "trees/model/ubjson.hpp"

namespace twinfold::trees {

std::string_view name_of(objective goal) {
  switch (goal) {
    case objective::squared: return "squared";
    case objective::logistic: return "logistic";
    case objective::softmax: return "softmax";
    case objective::poisson: break;
  }
  return "poisson";
}

std::vector<std::string> numbered_classes(std::size_t count) {
  std::vector<std::string> labels(count);
  for (std::size_t i = 0; i < count; ++i) labels[i] = std::to_string(i);
  return labels;
}

model make_model(model::body contents) {
  contents.flat = flatten(contents.trees);
  return model(std::make_shared<const model::body>(std::move(contents)));
}

model up_to_best_round(const model& trained) {
  const std::optional<std::size_t> count = body_of(trained).best_tree_count;
  if (!count || *count >= trained.tree_count()) return trained;
  model::body contents = body_of(trained);
  contents.trees.resize(*count);
  return make_model(std::move(contents));
}

model model::load(const source& origin) {
  auto bytes = std::make_shared<detail::byte_source>(origin);
  if (!detail::compression_of(*bytes).empty()) bytes = detail::decompressed(std::move(bytes));
  return make_model(read_model(detail::read_all(*bytes), detail::display_name(origin)));
}

void model::save(output destination) const {
  const bool is_binary = destination_of(destination).extension() == ".ubj";
  destination.write(is_binary ? json_to_ubjson(to_json()) : to_json());
  destination.commit();
}

std::string model::to_json() const { return write_model(*body_); }

objective model::objective() const { return body_->goal; }
const std::vector<feature>& model::features() const { return body_->features; }
const std::vector<std::string>& model::classes() const { return body_->classes; }
std::size_t model::outputs() const { return body_->outputs(); }
std::size_t model::tree_count() const { return body_->trees.size(); }

std::vector<double> model::importance() const {
  std::vector<double> gains(body_->features.size());
  for (const tree& each : body_->trees)
    for (const tree_node& node : each.nodes)
      if (!node.is_leaf()) gains[node.feature] += node.gain;
  const double total = std::accumulate(gains.begin(), gains.end(), 0.0);
  if (total > 0)
    for (double& gain : gains) gain /= total;
  return gains;
}

}  // namespace twinfold::trees
