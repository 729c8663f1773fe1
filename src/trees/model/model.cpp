#include <algorithm>
#include <charconv>
#include <numeric>

#include "formats/bytes/byte_source.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/bytes/destination.hpp"
#include "trees/model/model_body.hpp"
#include "trees/model/ubjson.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::trees {

std::string_view name_of(objective goal) { return names_of(goal).ours; }

bool is_integer_name(const std::string& name) {
  std::int64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return std::to_string(number) == name;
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

model first_rounds(const model& trained, std::size_t rounds) {
  if (rounds >= trained.rounds()) return trained;
  model::body contents = body_of(trained);
  contents.trees.resize(rounds * contents.trees_per_round());
  return make_model(std::move(contents));
}

model up_to_best_round(const model& trained) {
  return first_rounds(trained, body_of(trained).rounds_to_best.value_or(trained.rounds()));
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
const std::vector<float>& model::quantiles() const { return body_->quantiles; }
std::size_t model::rounds() const {
  return detail::divide_up(tree_count(), body_->trees_per_round());
}

std::vector<double> model::importance() const { return importance(importance_type::total_gain); }

std::vector<double> model::importance(importance_type measure) const {
  using enum importance_type;
  std::vector<double> parts(body_->features.size());
  std::vector<double> splits(parts.size());
  for (const tree& each : body_->trees)
    for (const tree_node& node : each.nodes) {
      if (node.is_leaf()) continue;
      ++splits[node.feature];
      parts[node.feature] += measure == gain || measure == total_gain ? node.gain
                             : measure == weight                      ? 1
                                                                      : node.hessian;
    }
  if (measure == gain || measure == cover)
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] /= std::max(splits[i], 1.0);
  const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
  if (total > 0)
    for (double& part : parts) part /= total;
  return parts;
}

}  // namespace twinfold::trees
