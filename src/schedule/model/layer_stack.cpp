#include "schedule/model/layer_stack.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/text.hpp"

namespace twinfold::detail {
namespace {

/// What the name suggests. It counts only at the ends of the model.
layer_role role_by_name(std::string_view name) {
  const std::string folded = fold_case(name);
  const auto has = [&](const char* word) { return folded.find(word) != std::string::npos; };
  if (has("block") || has("decoder") || has("attention")) return layer_role::block;
  if (has("head") || has("output") || has("logit") || has("loss") || has("unemb"))
    return layer_role::head;
  if (has("emb")) return layer_role::embedding;
  return has("norm") ? layer_role::final_norm : layer_role::block;
}

void keep_roles_of_ends(std::vector<layer>& layers) {
  auto first = layers.begin();
  auto last = layers.end();
  while (first != last && first->role == layer_role::embedding) ++first;
  while (first != last && last[-1].role > layer_role::block) --last;
  for (; first != last; ++first) first->role = layer_role::block;
}

/// PyTorch sends no gradient from the first stage, so there its B does nothing, and its W is a
/// whole backward. The room that W needs is set aside from B on.
void leave_backward_to_weight(stage& first) {
  first.backward_weight += std::exchange(first.backward_input, 0);
  first.kept = first.held + first.fused_surge;
  first.split_surge = first.fused_surge;
}

}  // namespace

void stage_sum::add(const layer& next) {
  const bool is_rebuilt = recomputes_ && next.is_recomputable;
  const double held = is_rebuilt ? next.input : next.activation;
  if (recomputes_) {
    const double own = sum_.held + std::max(next.activation, held);
    fused_peak_ = std::max(fused_peak_, own);
    split_peak_ = std::max(split_peak_ + next.kept, own);
  }
  sum_.forward += next.forward;
  sum_.backward_input += next.backward_input + (is_rebuilt ? next.forward : 0);
  sum_.backward_weight += next.backward_weight;
  sum_.held += held;
  sum_.kept += next.kept;
  weights_ += next.weights;
  workspace_ = std::max(workspace_, next.workspace);
}

void stage_sum::store(stage& into) const {
  into.forward = sum_.forward;
  into.backward_input = sum_.backward_input;
  into.backward_weight = sum_.backward_weight;
  into.held = sum_.held;
  into.kept = sum_.kept;
  into.split_surge = std::max({split_peak_, sum_.kept, sum_.held}) - sum_.held;
  into.fused_surge = std::max(fused_peak_, sum_.held) - sum_.held;
}

layer_stack::layer_stack(const plan_options& options) : options_(options) {
  const auto bytes = [](std::uint64_t size) { return static_cast<double>(size); };
  for (const layer_kind& kind : options.layers)
    layers_.insert(layers_.end(), kind.count,
                   {kind.forward, kind.backward_input, kind.backward_weight, bytes(kind.activation),
                    bytes(kind.kept.value_or(kind.activation)), bytes(kind.input),
                    bytes(kind.weights), bytes(kind.workspace), role_by_name(kind.name), true});
  keep_roles_of_ends(layers_);
  if (builds_model(options.trainer))
    for (layer& each : layers_) each.is_recomputable = each.role == layer_role::block;
}

pipeline layer_stack::model_of(const partition& chosen) const {
  pipeline model(options_, stage_ranks(chosen.layout, options_.ranks));
  fill(chosen, model);
  return model;
}

void layer_stack::fill(const partition& chosen, pipeline& model) const {
  model.fuses = chosen.fuses;
  std::array<double, most_layers> workspaces;  // By rank, of which there are no more than layers.
  std::fill_n(workspaces.begin(), model.ranks(), 0.0);
  std::ranges::fill(model.fixed_memory, 0.0);
  auto next = layers_.begin();
  for (int s = 0; s < model.stage_count(); ++s) {
    stage_sum sum(chosen.recompute[s]);
    for (const auto end = next + chosen.cut[s]; next != end; ++next) sum.add(*next);
    sum.store(model.stages[s]);
    const int rank = model.stages[s].rank;
    model.fixed_memory[rank] += sum.weights() + std::max(0.0, sum.workspace() - workspaces[rank]);
    workspaces[rank] = std::max(workspaces[rank], sum.workspace());
  }
  if (options_.trainer == plan_trainer::pytorch || options_.trainer == plan_trainer::torchtitan)
    leave_backward_to_weight(model.stages[0]);
}

}  // namespace twinfold::detail
