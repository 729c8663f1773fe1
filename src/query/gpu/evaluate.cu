#include "query/expr/apply.hpp"
#include "query/gpu/evaluate.hpp"
#include "query/gpu/kernels.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

struct row_program {
  side_data<expr::register_step> steps;
  const expr::value* constants;
  row_filter filter;
  bool starts_with_test;
  const device_expressions::target* targets;
  char* printed;
  std::uint32_t* needs_host;
};

__device__ __noinline__ expr::value run_step(const expr::node& step, const expr::value* registers,
                                             const row_program& program, const column_batch& batch,
                                             std::size_t row) {
  if (step.does == expr::op::constant) return program.constants[step.parameter];
  if (step.reads_column()) {
    const expr::value read =
        expr::read_column(step, batch.columns[step.input.column], row, program.filter.rules);
    return read.scale == fixed_point::too_long ? expr::unfinished() : read;
  }
  const auto operand = [&](int index) {
    return index < step.arity ? registers[step.operands[index]] : expr::integer(0);
  };
  const std::size_t buffer = step.does == expr::op::print ? step.high_parameter() : 0;
  const expr::value found = expr::apply(
      step, operand(0), operand(1), operand(2), {program.filter.rules, program.constants},
      program.printed + (buffer * batch.rows + row) * expr::longest_print);
  return step.gives_double() ? expr::as_decimal(found) : found;
}

__device__ bool has_wrong_code(const column_batch& batch, std::size_t row) {
  for (std::size_t i = 0; i < batch.column_count; ++i)
    if (batch.columns[i].has_wrong_code(row)) return true;
  return false;
}

// A row that fails a condition computes no more, so that its faults do not count.
__global__ void evaluate_rows(const __grid_constant__ row_program program,
                              const __grid_constant__ column_batch batch) {
  const std::size_t row = thread_index();
  const condition* blamed = nullptr;
  bool is_wanted = row < batch.rows && !has_wrong_code(batch, row) &&
                   program.filter.judge(batch.columns, row, blamed) != row_filter::verdict::fails;
  expr::value registers[expr::register_step::registers];
  for (const expr::register_step& step : program.steps) {
    if (step.column == expr::register_step::no_column) {
      if (is_wanted)
        registers[step.target] = run_step(step.operation, registers, program, batch, row);
      continue;
    }
    const expr::value found = is_wanted ? registers[step.target] : missing_number();
    if (expr::is_fault(found) || found.scale == fixed_point::too_long)
      set_bits(program.needs_host, 1U);
    if (step.column == 0 && program.starts_with_test) is_wanted = expr::is_true(found);
    const auto [cells, validity] = program.targets[step.column];
    const unsigned valid = __ballot_sync(~0U, !expr::is_missing(found));
    if (row >= batch.rows) continue;
    cells[row] = found;
    if (row % warp_size == 0) validity[row / warp_size] = valid;
  }
}

}  // namespace

device_expressions::device_expressions(const group_query& query, cudaStream_t on)
    : query_(query),
      stream_(on),
      program_(expr::allocate_registers(query.program(), query.computed()).value()) {}

void device_expressions::place_program() {
  const std::span<const expr::value> own = query_.program().constants();
  std::string texts;
  for (const expr::value& each : own)
    if (each.scale == expr::text_scale) texts += std::string_view(expr::text_in(each));
  const char* next = arrays_(side_data<char>(texts)).data();
  std::vector<expr::value> constants(own.begin(), own.end());
  for (expr::value& each : constants) {
    if (each.scale == expr::text_scale)
      each = expr::text_value({std::exchange(next, next + each.high), each.high});
    if (each.scale == fixed_point::too_long) each.low = 0;  // Its digits are not here.
  }
  constants_ = arrays_(side_data<expr::value>(constants));
  steps_ = arrays_(side_data<expr::register_step>(program_.steps));
  filter_ = arrays_(query_.filter());
}

std::optional<column_batch> device_expressions::compute(const column_batch& input) {
  const std::vector<expr::computed_column>& computed = query_.computed();
  if (computed.empty()) return input;
  if (!filter_) place_program();
  const std::size_t rows = input.rows;
  const std::size_t validity_words = divide_up(rows, warp_size);
  expr::value* const cells = cells_.reserve(computed.size() * rows);
  std::uint32_t* const needs_host = validity_.reserve(1 + computed.size() * validity_words);
  fill_bytes(needs_host, 0, sizeof *needs_host, stream_);

  views_.assign(query_.column_count(), {});
  for (std::size_t i = 0; i < input.column_count; ++i)
    views_[query_.input_places()[i]] = input.columns[i];
  std::vector<target> targets;
  for (const expr::computed_column& each : computed) {
    const target own{cells + targets.size() * rows,
                     needs_host + 1 + targets.size() * validity_words};
    targets.push_back(own);
    // A text's cell starts with its address and its size, as `bytes` does.
    views_[each.place] = {.stored = each.is_text ? storage::pointed_text : storage::exact_numbers,
                          .width = sizeof(expr::value),
                          .values = reinterpret_cast<const char*>(own.cells),
                          .validity = {reinterpret_cast<const char*>(own.validity)}};
  }
  column_batch batch{rows, placed_views_.assign(views_, stream_), views_.size(), input.positions,
                     input.first_position};
  run(evaluate_rows, rows, stream_,
      row_program{steps_, constants_.data(), *filter_, query_.row_test().has_value(),
                  targets_.assign(targets, stream_),
                  printed_.reserve(program_.prints * rows * expr::longest_print + text_padding),
                  needs_host},
      batch);
  batch.columns = views_.data();
  return download(needs_host, stream_) == 0 ? std::optional(batch) : std::nullopt;
}

void device_expressions::free_buffers() {
  cells_.reset();
  validity_.reset();
  printed_.reset();
}

}  // namespace twinfold::gpu
