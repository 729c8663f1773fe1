#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/text.hpp"
#include "schedule/formats/json_format.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/stored_plan.hpp"
#include "schedule/settle_options.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using nlohmann::json;

constexpr const char* write_it_again = "Write the plan with `twinfold plan --format json`.";

/// Null where `object` has no such field.
const json& field(const json& object, const char* name) {
  static const json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

std::string_view text_of(const json& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : std::string_view();
}

std::optional<int> count_of(const json& value) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::numeric_limits<int>::max())
    return {};
  return value.get<int>();
}

std::optional<plan_op> op_of(const json& value) {
  const auto* kind = std::ranges::find(op_kinds, text_of(field(value, "kind")), &kind_names::json);
  const std::optional<int> stage = count_of(field(value, "stage"));
  const std::optional<int> microbatch = count_of(field(value, "microbatch"));
  if (kind == std::end(op_kinds) || !stage || !microbatch) return {};
  return plan_op{kind->kind, *stage, *microbatch};
}

class json_reader {
 public:
  json_reader(std::string_view text, const std::string& file) : file_(file) { parse(text); }

  stored_plan read() {
    check_version();
    const json& orders = field(root_, "orders");
    if (!orders.is_array() || orders.empty() || orders.size() != stored_.orders.size())
      throw_wrong("orders", "a list of ops for each rank");
    for (std::size_t rank = 0; rank < orders.size(); ++rank) {
      if (stored_.orders[rank].empty() || !orders[rank].empty() || bad_rank_ == rank)
        throw_wrong(fmt::format("orders[{}]", rank),
                    "a list of ops, each with a kind, a stage and a microbatch");
    }
    read_options(stored_.options);
    try {
      check_values(stored_.options);
    } catch (const usage_error& wrong) {
      throw input_error({file_}, fmt::format("its {}", wrong.cause().substr(2)), wrong.remedy());
    }
    return std::move(stored_);
  }

 private:
  // Objects in lists are taken out of the tree as they are read. Each would cost some 600 bytes,
  // and the parser would search the list again after every one.
  void parse(std::string_view text) {
    using event = json::parse_event_t;
    bool is_in_orders = false;
    bool is_in_layers = false;
    const auto take_ops = [&](int depth, event what, const json& value) {
      if (depth == 1 && what == event::key) is_in_orders = text_of(value) == "orders";
      if (depth == 1 && what == event::key) is_in_layers = text_of(value) == "layers";
      if (is_in_orders && depth == 2 && what == event::array_start) stored_.orders.emplace_back();
      if (what != event::object_end || depth < 2 || is_in_layers) return true;
      if (is_in_orders && depth <= 3)
        add_op(depth == 3 ? op_of(value) : std::nullopt, field(value, "overlaps_next") == true);
      return false;
    };
    try {
      root_ = json::parse(text, take_ops);
    } catch (const json::parse_error& wrong) {
      const std::string_view before = text.substr(0, wrong.byte - 1);
      const auto line = static_cast<std::uint64_t>(std::ranges::count(before, '\n') + 1);
      throw input_error(
          {file_, line, before.size() - (before.rfind('\n') + 1) + 1},
          wrong.byte > text.size() ? "the JSON is cut short" : "this is not valid JSON",
          write_it_again);
    } catch (const json::out_of_range&) {
      throw input_error({file_}, "a number is too large", write_it_again);
    }
  }

  // The fault waits until the version is known, since a later one may well look wrong.
  void add_op(const std::optional<plan_op>& op, bool overlaps_next) {
    if (!op || stored_.orders.empty()) {
      if (!bad_rank_) bad_rank_ = std::max<std::size_t>(stored_.orders.size(), 1) - 1;
      return;
    }
    stored_.orders.back().push_back(*op);
    const bool ends_pair = awaits_partner_ && stored_.orders.back().size() > 1;
    if (ends_pair) stored_.overlap_last_two(stored_.orders.size() - 1);
    awaits_partner_ = overlaps_next && !ends_pair;
  }

  void check_version() const {
    if (text_of(field(root_, "format")) != json_plan_format)
      throw input_error({file_}, "this JSON is not a plan", write_it_again);
    const int version = count("version");
    if (version > json_version)
      throw input_error({file_},
                        fmt::format("the plan has version {}, and this release reads up to {}",
                                    version, json_version),
                        "Use a later release of Twinfold.");
  }

  void read_options(plan_options& options) const {
    options.ranks = count("ranks");
    options.microbatches = count("microbatches");
    options.forward = costs("forward");
    options.backward_input = costs("backward_input");
    options.backward_weight = costs("backward_weight");
    options.comm = number("comm");
    options.kept_for_weight = number("kept_for_weight");
    options.max_activations = number("max_activations");
    if (text_of(field(root_, "minimize")) == name_of(plan_objective::span))
      options.minimize = plan_objective::span;
    options.link_comm = costs("link_comm");
    options.overlapped = number("overlapped");
    if (text_of(field(root_, "backward")) == "fused") options.backward = backward_mode::fused;
    if (!field(root_, "layers").is_null()) read_partition(options);
  }

  void read_partition(plan_options& options) const {
    for (const json& each : field(root_, "layers")) options.layers.push_back(layer_of(each));
    for (const json& each : field(root_, "cut")) options.cut.push_back(count_of(each).value_or(0));
    if (options.layers.empty() || options.cut.empty() || std::ranges::min(options.cut) == 0)
      throw_wrong("cut", "a list of how many of the layers each stage has");
    for (const json& each : field(root_, "recompute")) {
      if (!each.is_boolean()) throw_wrong("recompute", "a list of true and false");
      options.recompute_by_stage.push_back(each.get<bool>());
    }
    if (!field(root_, "memory").is_null()) options.memory = size_in(root_, "memory");
    const std::string_view trainer = text_of(field(root_, "trainer"));
    for (const auto known :
         {plan_trainer::pytorch, plan_trainer::torchtitan, plan_trainer::megatron})
      if (trainer == fold_case(name_of(known))) options.trainer = known;
  }

  layer_kind layer_of(const json& object) const {
    const auto time = [&](const char* name) {
      if (!field(object, name).is_number()) throw_wrong(name, "a number in every layer");
      return field(object, name).get<double>();
    };
    layer_kind kind{std::string(text_of(field(object, "name"))),
                    count_of(field(object, "count")).value_or(0),
                    time("forward"),
                    time("backward_input"),
                    time("backward_weight"),
                    size_in(object, "activation"),
                    size_in(object, "kept"),
                    size_in(object, "input"),
                    size_in(object, "weights"),
                    size_in(object, "workspace")};
    if (const auto fault = fault_in(kind))
      throw input_error({file_}, "a layer's " + fault->cause(), fault->remedy());
    return kind;
  }

  std::uint64_t size_in(const json& object, const char* name) const {
    if (!field(object, name).is_number_unsigned()) throw_wrong(name, "a whole number of bytes");
    return field(object, name).get<std::uint64_t>();
  }

  int count(const char* name) const {
    const int value = count_of(field(root_, name)).value_or(0);
    if (value == 0) throw_wrong(name, "a whole number from 1");
    return value;
  }

  std::optional<double> number(const char* name) const {
    const json& value = field(root_, name);
    if (value.is_null()) return {};
    if (!value.is_number()) throw_wrong(name, "a number");
    return value.get<double>();
  }

  std::vector<double> costs(const char* name) const {
    std::vector<double> values;
    for (const json& each : field(root_, name)) {  // A lone number counts as a list of one.
      if (!each.is_number()) throw_wrong(name, "a list of numbers");
      values.push_back(each.get<double>());
    }
    return values;
  }

  [[noreturn]] void throw_wrong(std::string_view name, std::string_view wanted) const {
    throw input_error({file_}, fmt::format("\"{}\" must be {}", name, wanted), write_it_again);
  }

  const std::string& file_;
  json root_;
  stored_plan stored_;
  bool awaits_partner_ = false;
  std::optional<std::size_t> bad_rank_;  // The first with an object that is no op.
};

}  // namespace

stored_plan read_json_plan(std::string_view text, const std::string& file) {
  return json_reader(text, file).read();
}

}  // namespace twinfold::detail
