#include "query/bind/lookups.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "core/text.hpp"
#include "engine/scan/column_sink.hpp"
#include "engine/scan/map_input.hpp"
#include "engine/scan/map_phase.hpp"
#include "formats/bytes/byte_source.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/jsonl/late_fields.hpp"
#include "formats/plan_table.hpp"
#include "query/bind/whole_column_type.hpp"
#include "query/expr/cpu/evaluator.hpp"

namespace twinfold::detail {
namespace {

/// Between the cells of a key of several columns.
constexpr const char* key_separator = "\x1F";

struct key_pair {
  std::string_view ours;
  std::string_view theirs;
};

std::vector<key_pair> key_pairs(std::string_view on) {
  if (strip_spaces(on).empty())
    throw usage_error("--lookup needs --on after it",
                      "Name the key that both tables have, as in --on id, or --on region_id=id.");
  std::vector<key_pair> pairs;
  for (const std::string_view item : expr::split_outside(on, ',')) {
    const std::vector<std::string_view> sides = expr::split_outside(item, '=');
    const std::string_view theirs = sides.back();
    pairs.push_back(
        {strip_spaces(sides.size() == 1 ? item : item.substr(0, item.size() - theirs.size() - 1)),
         strip_spaces(theirs)});
  }
  return pairs;
}

std::size_t key_position(std::string_view text, input_scope& scope) {
  column_finder& columns = scope.columns();
  return columns.has(text) || looks_like_field(text) ? columns.find_one(text).position
                                                     : scope.position_of(expr::parse("--on", text));
}

std::string table_name_of(const source& table) {
  const std::filesystem::path path = table.name();
  const std::string name = (path.has_filename() ? path : path.parent_path()).filename();
  return name.starts_with('<') || name == "-" ? "lookup" : name.substr(0, name.find('.'));
}

table_options with_spelling_of(const table_options& input, table_options own) {
  own.missing.insert(own.missing.end(), input.missing.begin(), input.missing.end());
  own.trim = own.trim || input.trim;
  if (!own.decimal) own.decimal = input.decimal;
  if (own.symbol.empty()) own.symbol = input.symbol;
  return own;
}

class table_loader final : public sink_maker {
 public:
  table_loader(const expr::program& steps, std::span<const expr::node_id> kept,
               expr::lookup_table& into, std::size_t most_bytes, const std::string& name)
      : steps_(steps), kept_(kept), table_(into), most_bytes_(most_bytes), name_(name) {}

  cpu::sink& add_core() override { return sinks_.emplace_back(*this); }
  gpu::sink& add_gpu() override { throw std::logic_error("a look-up table is read by the cores"); }
  std::string why_only_cores() const override { return "it is a look-up table"; }

 private:
  class row_sink final : public cpu::column_sink {
   public:
    explicit row_sink(table_loader& loader)
        : column_sink(column_batch::most_rows, false), loader_(loader), values_(loader.steps_) {}

    bool may_want(const column_batch& /*batch*/) override { return true; }
    std::uint64_t finish() override { return 0; }

    void check_columns(const column_batch& batch) override {
      values_.start(batch);
      std::optional<std::pair<std::size_t, expr::node_id>> first;
      for (const expr::node_id each : loader_.kept_)
        if (const auto row = values_.first_fault(each); row && (!first || *row < first->first))
          first = {*row, each};
      if (first) throw values_.blame(first->second, first->first);
    }

    void add_columns(const column_batch& batch) override {
      check_columns(batch);
      std::vector<expr::value> cells(loader_.kept_.size());
      const std::lock_guard lock(loader_.mutex_);
      for (std::size_t row = 0; row < batch.rows; ++row) {
        for (std::size_t i = 0; i < cells.size(); ++i)
          cells[i] = values_.evaluate(loader_.kept_[i])[row];
        loader_.table_.add_row(cells, values_.digits());
      }
      if (loader_.table_.bytes() > loader_.most_bytes_)
        throw input_error({loader_.name_}, "as a look-up table, it takes over half of --memory",
                          "Raise --memory, or make the larger table the input.");
    }

   private:
    table_loader& loader_;
    expr::evaluator values_;
  };

  const expr::program& steps_;
  std::span<const expr::node_id> kept_;
  expr::lookup_table& table_;
  std::size_t most_bytes_;
  const std::string& name_;
  std::mutex mutex_;
  std::deque<row_sink> sinks_;
};

}  // namespace

opened_lookup open_lookup(const lookup& asked, const table_options& input, const run_scope& scope) {
  table_hints hints{{}, scope.ctx().options().temp_dir};
  for (const key_pair& each : key_pairs(asked.on))
    if (looks_like_field(each.theirs)) hints.add({{std::string(each.theirs)}});
  if (is_standard_input(asked.table) && !scope.is_alone())
    throw usage_error("ranks cannot share a look-up table that comes through a pipe",
                      "Save it to a file.");
  file_list list = list_files({asked.table});
  std::shared_ptr<const std::string> piped;
  if (source& first = list.files[0];
      is_standard_input(first) || (!first.data() && std::filesystem::is_fifo(first.name()))) {
    byte_source pipe(first);
    piped = std::make_shared<const std::string>(read_all(pipe));
    first = source::memory(*piped, display_name(first));
  }
  input_plan plan = jsonl::with_all_fields(
      plan_of(plan_rows(list, with_spelling_of(input, asked.reading), hints,
                        {scope.budget().longest_record(), &scope.threads()})));
  if (plan.all_columns.empty())
    throw input_error({display_name(asked.table)}, "as a look-up table, it has no columns",
                      "Give it a header, or leave --lookup out.");
  return {std::move(plan), table_name_of(asked.table),
          [&scope](const column_finder& columns, std::size_t position) {
            return infer_from_all_rows({columns.plan(), columns.rules()}, position, scope);
          },
          std::move(piped)};
}

void add_lookup_keys(const lookup& asked, table_hints& hints) {
  for (const key_pair& each : key_pairs(asked.on))
    if (looks_like_field(each.ours)) hints.add({{std::string(each.ours)}});
}

bound_lookup::bound_lookup(opened_lookup table, std::string_view on, input_scope& rows)
    : opened_(std::move(table)),
      name_(display_name(plan_.sources[0])),
      markers_(join_markers(plan_.table.missing)),
      rules_{markers_, rows.columns().rules().date_format, plan_.typed() == nullptr,
             rows.columns().rules().zone} {
  const expr::term_builder& build = rows.build();
  std::vector<std::size_t> own_keys;
  table_place_ = build.steps().add_table(table_);
  partners_ = build.add(expr::op::find_row, {bind_keys(on, rows, own_keys)}, table_place_);

  column_finder& columns = rows.columns();
  for (std::size_t own = 0; own < plan_.selected.size(); ++own) {
    const std::string& name = plan_.all_columns[own];
    const std::string qualified = opened_.name + '.' + name;
    const std::size_t position = rows.position_of(gathered(scope_.term_at(own), build));
    if (!columns.has_name(name))
      columns.add_name(name, position);
    else if (std::ranges::count(own_keys, own) == 0)
      columns.warn_if_used(
          name,
          fmt::format(
              "{} has a column {} too, which is not the one that is used. For that, write {}.",
              printable(name_), quote_for_message(name), printable(qualified)));
    if (!columns.has_name(qualified)) columns.add_name(qualified, position);
  }
}

expr::node_id bound_lookup::bind_keys(std::string_view on, input_scope& rows,
                                      std::vector<std::size_t>& own_keys) {
  using expr::value_type;
  std::vector<expr::node_id> cells[2];
  for (const auto& [ours, theirs] : key_pairs(on)) {
    own_keys.push_back(key_position(theirs, scope_));
    const expr::term sides[] = {rows.term_at(key_position(ours, rows)),
                                scope_.term_at(own_keys.back())};
    value_type type = value_type::text;
    for (const expr::term& each : sides)
      if (const value_type own = each.type_for(expr::purpose::showing); own != value_type::text)
        type = type == value_type::text ? own : std::max(type, own);
    for (const expr::term& each : sides)
      if (const value_type own = each.type_for(expr::purpose::showing);
          own < value_type::text && type > value_type::text && rules_.unix_units() == 0)
        throw usage_error(fmt::format("--on {} sets {} beside {}", quote_for_message(on),
                                      expr::describe(own), expr::describe(type)),
                          "Name keys of one kind, or cast one of them.");
    for (const std::size_t side : {0U, 1U}) {
      const expr::term_builder& build = side == 0 ? rows.build() : scope_.build();
      if (!cells[side].empty()) cells[side].push_back(build.text(key_separator));
      // An instant is printed in UTC, since a zone's clocks show some times twice.
      cells[side].push_back(build.convert(
          sides[side].as(type), type == value_type::instant ? value_type::timestamp : type,
          value_type::text));
    }
  }
  kept_ = {scope_.build().join(expr::op::concat, cells[1])};
  return rows.build().join(expr::op::concat, cells[0]);
}

expr::term bound_lookup::gathered(const expr::term& own, const expr::term_builder& build) {
  return expr::term({own->is, [own](expr::purpose asked_for) { return own.natural(asked_for); },
                     [=, this](expr::wanted_form form) {
                       const std::int64_t column = find_or_append(kept_, own.as(form));
                       return build.add(expr::op::gather, {partners_}, column << 32 | table_place_);
                     },
                     own->facts});
}

std::vector<std::string> bound_lookup::load(const run_scope& scope) {
  const input_plan narrowed = columns_.narrowed();
  table_loader loader(steps_, kept_, table_, scope.budget().limit() / 2, name_);
  map_input({.plan = &narrowed}, scope.alone(), [&](split_source& records) {
    return map_all(false, records, loader, "map", scope.state());
  });
  if (std::optional<std::string> repeated = table_.index()) {
    std::ranges::replace(*repeated, key_separator[0], ',');
    throw input_error(
        {name_}, "as a look-up table, it has the key " + quote_for_message(*repeated) + " twice",
        "Remove the repeats, or add a column to --on that tells them apart.");
  }
  held_.emplace(scope.budget(), table_.bytes());
  return std::exchange(scope.stats(), {}).warnings;
}

}  // namespace twinfold::detail
