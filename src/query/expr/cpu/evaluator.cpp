#include "query/expr/cpu/evaluator.hpp"

#include <algorithm>
#include <utility>

#include "columns/cpu/integer_loops.hpp"
#include "columns/cpu/plain_dates.hpp"
#include "columns/cpu/readers.hpp"
#include "query/expr/cpu/lookup_table.hpp"
#include "query/expr/cpu/narrow_operations.hpp"

namespace twinfold::expr {

void evaluator::start(const column_batch& batch) {
  batch_ = batch;
  ++batch_number_;
  host_.store().clear();
}

const value_vector& evaluator::evaluate(node_id id) {
  node_state& state = states_[id];
  if (state.batch != batch_number_) state.result = compute(id, state);
  state.batch = batch_number_;
  return state.result;
}

value_vector evaluator::compute(node_id id, node_state& state) {
  constexpr std::size_t largest_dictionary = 1 << 20;
  const node& step = program_[id];
  vector_space& space = state.space;
  const std::size_t rows = batch_.rows;
  if (const std::optional<value> constant = program_.constant_of(id))
    return state.batch != 0 && constant->scale != fixed_point::too_long ? state.result
                                                                        : fill(*constant, space);
  if (const auto& facts = program_.facts_of(id);
      uses_dictionaries_ && facts.is_costly && facts.only_column) {
    const column_view& column = batch_.columns[*facts.only_column];
    if (column.is_dictionary() && column.dictionary_size <= largest_dictionary)
      return by_dictionary(id, column, state);
  }
  if (step.reads_column()) return read(step, space);
  if (step.does == op::position) {
    value* const cells = space.cells(rows);
    for (std::size_t row = 0; row < rows; ++row) cells[row] = {batch_.position(row), 0, 0};
    return {.cells = cells};
  }

  value_vector all[3];
  for (std::size_t i = 0; i < step.arity; ++i) all[i] = evaluate(step.operands[i]);
  const std::span<const value_vector> operands(all, step.arity);
  if (step.does >= op::find_row) return look_up(step, all[0], space);
  if (!std::ranges::all_of(operands, &value_vector::is_narrow))
    return apply_rows(step, operands, space);
  if (step.does == op::print) return print_narrow(step, all[0], space);
  if (step.does == op::divide) {
    doubles_.resize(rows);
    if (divide_narrow(all[0], all[1], rows, doubles_.data())) return from_doubles(space);
  }
  const std::optional<value_vector> narrow = apply_narrow(step, operands, rows, space);
  return narrow ? *narrow : apply_rows(step, operands, space);
}

value_vector evaluator::fill(const value& constant, vector_space& space) {
  constexpr std::size_t rows = column_batch::most_rows;
  value* const cells = space.cells(rows);
  std::fill_n(cells, rows, host_.store().adopt_number(constant, program_.digits()));
  return narrowed(cells, rows, space);
}

value_vector evaluator::read(const node& step, vector_space& space) {
  const column_view& column = batch_.columns[step.input.column];
  if (step.does == op::number_column) return read_numbers(step, column, space);
  if (const std::optional<value_vector> days = read_days(step, column, space)) return *days;
  const std::size_t rows = batch_.rows;
  value* const cells = space.cells(rows);
  const cell_rules& rules = program_.rules();
  const auto rule = static_cast<missing_text>(step.parameter);
  if (step.does == op::text_column && !column.may_have_nulls() && rule != missing_text::markers &&
      rules.missing_markers.empty()) {
    with_cells(column, [=](auto cell_at) {
      for (std::size_t row = 0; row < rows; ++row) {
        cells[row] = text_value(cell_at(row));
        if (cells[row].high == 0 && rule != missing_text::none) cells[row] = missing_number();
      }
    });
    return {.cells = cells};
  }
  for (std::size_t row = 0; row < rows; ++row) cells[row] = read_column(step, column, row, rules);
  return narrowed(cells, rows, space);
}

value_vector evaluator::read_numbers(const node& step, const column_view& column,
                                     vector_space& space) {
  const std::size_t rows = batch_.rows;
  const auto shift = static_cast<int>(step.parameter);
  const decimal_column numbers = numbers_.read(column, rows, shift == 0 ? space.places : 0);
  if (const auto places = static_cast<unsigned>(static_cast<int>(numbers.places) - shift);
      numbers.own_places == nullptr && numbers.others.empty() &&
      places <= value_vector::most_places) {
    value_vector read{numbers.units, space.places = places, bound_of(numbers.units, rows)};
    if (read.units != reinterpret_cast<const std::int64_t*>(column.values))
      read.units = std::copy_n(numbers.units, rows, space.units(rows)) - rows;
    if (numbers.missing.empty()) return read;
    std::uint8_t* const missing = space.missing(rows);
    std::fill_n(missing, rows, 0);
    for (const std::uint32_t row : numbers.missing) missing[row] = 1;
    read.missing = missing;
    return read;
  }
  space.places = 0;
  value* const cells = space.cells(rows);
  for (std::size_t row = 0; row < rows; ++row)
    cells[row] =
        fixed_point_at(numbers.units[row],
                       shift - (numbers.own_places != nullptr ? numbers.own_places[row]
                                                              : static_cast<int>(numbers.places)));
  for (const std::uint32_t row : numbers.missing) cells[row] = missing_number();
  for (const std::uint32_t row : numbers.others)
    cells[row] = host_.store().adopt_number(read_column(step, column, row, program_.rules()),
                                            column.text_of_number(row).data());
  return {.cells = cells};
}

/// For columns of plain dates with none missing, and for times that are stored as integers.
std::optional<value_vector> evaluator::read_days(const node& step, const column_view& column,
                                                 vector_space& space) const {
  const cell_rules& rules = program_.rules();
  if (step.does != op::time_column || step.input.is_clock || rules.zone.is_set())
    return std::nullopt;
  const std::size_t rows = batch_.rows;
  const std::int64_t per_day = std::max(step.input.units_per_day, std::int64_t{1});
  std::int64_t* const out = space.units(rows);
  const std::int64_t* units = out;
  if (step.input.units_per_day != 0 && !column.may_have_nulls())
    units = read_ordinals(column, rows, out);
  else if (step.input.units_per_day != 0 || !rules.format().empty() || !rules.markers().empty() ||
           !read_plain_dates(column, rows, out))
    return std::nullopt;

  const word bound = bound_of(units, rows);
  if (bound / static_cast<word>(per_day) >= -first_second / seconds_per_day) return std::nullopt;
  const bool wants_days = static_cast<time_reading>(step.parameter) <= time_reading::whole_day;
  if (wants_days == (per_day == 1))
    return value_vector{units, wants_days ? 0 : count_digits(per_day / seconds_per_day) - 1, bound};
  for (std::size_t row = 0; row < rows; ++row)
    out[row] =
        wants_days ? divide_down(units[row], per_day).quotient : units[row] * seconds_per_day;
  return value_vector{out, 0, bound_of(out, rows)};
}

value_vector evaluator::apply_rows(const node& step, std::span<const value_vector> operands,
                                   vector_space& space) {
  const std::size_t rows = batch_.rows;
  value* const cells = space.cells(rows);
  const std::size_t print_step = step.does == op::print ? longest_print : 0;
  char* const print_space = space.text(print_step * rows);
  for (std::size_t row = 0; row < rows; ++row)
    cells[row] =
        host_.apply(step, operands[0][row], step.arity > 1 ? operands[1][row] : integer(0),
                    step.arity > 2 ? operands[2][row] : integer(0), print_space + print_step * row);
  if (!step.gives_double()) return narrowed(cells, rows, space);

  const std::span all(cells, rows);
  if (!std::ranges::all_of(all, [](const value& cell) {
        return cell.scale == result_scale::binary || is_missing(cell) ||
               (has_units(cell) && cell.units() == 0);
      })) {
    std::ranges::transform(all, cells, as_decimal);
    return {.cells = cells};
  }
  doubles_.resize(rows);
  std::ranges::transform(all, doubles_.begin(), [](const value& cell) {
    return is_missing(cell) ? NAN : same_bits<double>(cell.low);
  });
  return from_doubles(space);
}

value_vector evaluator::from_doubles(vector_space& space) {
  return read_numbers({op::number_column},
                      {.stored = storage::floats,
                       .width = sizeof(double),
                       .values = reinterpret_cast<const char*>(doubles_.data())},
                      space);
}

// Keys mostly repeat, so a row first looks for an earlier one of the batch with its number.
value_vector evaluator::print_narrow(const node& step, const value_vector& numbers,
                                     vector_space& space) {
  constexpr int slot_bits = 10;
  std::array<std::uint16_t, 1 << slot_bits> earlier_rows{};
  const std::size_t rows = batch_.rows;
  value* const cells = space.cells(rows);
  char* const print_space = space.text(longest_print * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::int64_t units = numbers.units[row];
    std::uint16_t& earlier =
        earlier_rows[static_cast<word>(units) * 0x9E3779B97F4A7C15 >> (64 - slot_bits)];
    if (numbers.is_missing_at(row)) {
      cells[row] = missing_number();
    } else if (earlier != 0 && numbers.units[earlier - 1] == units) {
      cells[row] = cells[earlier - 1];
    } else {
      cells[row] = backward_printer(print_space + longest_print * row)
                       .print(numbers[row], static_cast<value_type>(step.parameter));
      earlier = static_cast<std::uint16_t>(row + 1);
    }
  }
  return {.cells = cells};
}

value_vector evaluator::look_up(const node& step, const value_vector& operand,
                                vector_space& space) {
  const lookup_table& table = program_.table(step.low_parameter());
  const std::size_t rows = batch_.rows;
  value* const cells = space.cells(rows);
  if (step.does != op::find_row) {
    for (std::size_t row = 0; row < rows; ++row) cells[row] = operand[row];
    table.gather(step.high_parameter(), {cells, rows}, host_.store());
    return narrowed(cells, rows, space);
  }
  if (operand.is_narrow()) return operand;  // No text is narrow, so all are missing.
  value_vector found{space.units(rows), 0, table.rows(), space.missing(rows)};
  if (table.find_rows({operand.cells, rows}, space.units(rows), space.missing(rows)))
    return {found.units, 0, found.bound};
  if (std::none_of(operand.cells, operand.cells + rows, is_fault)) return found;
  for (std::size_t row = 0; row < rows; ++row)
    cells[row] = is_fault(operand.cells[row]) ? operand.cells[row] : found[row];
  return {.cells = cells};
}

const column_view* evaluator::texts_of(const node& step) const {
  return step.does == op::gather ? program_.table(step.low_parameter()).texts(step.high_parameter())
                                 : nullptr;
}

std::optional<column_view> evaluator::gather_codes(const node& step, column_space& shown) {
  const column_view* const texts = texts_of(step);
  if (texts == nullptr) return std::nullopt;
  const std::span<const std::uint32_t> codes =
      program_.table(step.low_parameter()).codes(step.high_parameter());
  const value_vector& partners = evaluate(step.operands[0]);
  const auto missing_code = static_cast<std::uint32_t>(texts->dictionary_size - 1);
  shown.codes.resize(batch_.rows);
  bool has_nulls = false;
  for (std::size_t row = 0; row < batch_.rows; ++row) {
    if (partners.is_narrow())
      shown.codes[row] = partners.is_missing_at(row) ? missing_code : codes[partners.units[row]];
    else
      shown.codes[row] =
          has_units(partners.cells[row]) ? codes[partners.cells[row].low] : missing_code;
    has_nulls |= shown.codes[row] == missing_code;
  }
  column_view column = *texts;
  column.codes = reinterpret_cast<const char*>(shown.codes.data());
  column.code_width = sizeof(std::uint32_t);
  if (!has_nulls) return column;
  shown.validity.assign(batch_.rows / 64 + 1, 0);
  for (std::size_t row = 0; row < batch_.rows; ++row)
    shown.validity[row / 64] |= word{shown.codes[row] != missing_code} << row % 64;
  column.code_validity = {reinterpret_cast<const char*>(shown.validity.data())};
  return column;
}

value_vector evaluator::by_dictionary(node_id id, const column_view& column, node_state& state) {
  if (!state.known) state.known = std::make_unique<dictionary_values>();
  dictionary_values& known = *state.known;
  if (std::exchange(known.id, column.dictionary_id) != column.dictionary_id ||
      known.values.empty()) {
    known.values.assign(column.dictionary_size + 1, unfinished());
    known.store.clear();
  }
  const auto value_at = [own = column, all = known.values.data()](std::size_t row) -> value& {
    return all[own.code_validity[row] ? own.place_of(row) : own.dictionary_size];
  };
  const std::size_t rows = batch_.rows;
  new_rows_.clear();
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (value_at(row).scale != result_scale::unfinished) continue;
    value_at(row) = missing_number();
    new_rows_.push_back(row);
  }
  if (!new_rows_.empty()) {
    if (!on_values_) on_values_ = std::make_unique<evaluator>(program_);
    on_values_->uses_dictionaries_ = false;
    value_columns_.resize(batch_.column_count);
    value_columns_[&column - batch_.columns] = new_values_.take(column, new_rows_);
    on_values_->start({new_rows_.size(), value_columns_.data(), value_columns_.size()});
    const value_vector& found = on_values_->evaluate(id);
    for (std::size_t i = 0; i < new_rows_.size(); ++i)
      value_at(new_rows_[i]) = known.store.adopt(found[i], on_values_->digits());
  }
  value* const cells = state.space.cells(rows);
  for (std::size_t row = 0; row < rows; ++row)
    cells[row] = host_.store().adopt_number(value_at(row), known.store.digits());
  return narrowed(cells, rows, state.space);
}

std::optional<std::size_t> evaluator::first_fault(node_id id) {
  const value_vector& values = evaluate(deciding(id));
  for (std::size_t row = 0; !values.is_narrow() && row < batch_.rows; ++row)
    if (is_fault(values.cells[row])) return row;
  return std::nullopt;
}

column_fault evaluator::blame(node_id id, std::size_t row) {
  const node& step = program_[id];
  const auto operand = [&](std::size_t index) { return evaluate(step.operands[index])[row]; };
  if (step.does == op::choose && !is_fault(operand(0)))
    return blame(step.operands[is_true(operand(0)) ? 1 : 2], row);
  for (std::size_t i = 0; i < step.arity; ++i)
    if (is_fault(operand(i))) return blame(step.operands[i], row);

  // The step itself is at fault. The message names the first column that it reads.
  const std::size_t column = program_.first_column_of(id);
  const column_view& cells = batch_.columns[column];
  const value first = step.arity != 0         ? operand(0)
                      : is_text(cells.stored) ? text_value(cells.cell(row))
                                              : missing_number();
  auto [cause, remedy] = explain_fault(step, evaluate(id)[row], program_.rules(), first);
  return {row, column, std::move(cause), std::move(remedy)};
}

column_view evaluator::as_column(node_id id, bool is_text) {
  column_space& shown = states_[id].shown[is_text ? 1 : 0];
  if (const std::optional<column_view> coded = gather_codes(program_[id], shown)) return *coded;
  const value_vector& values = evaluate(id);
  const std::size_t rows = batch_.rows;
  const auto is_null = [&](std::size_t row) {
    return values.is_narrow() ? values.is_missing_at(row)
                              : is_missing(values.cells[row]) || is_fault(values.cells[row]);
  };
  bool has_nulls = false;
  if (!values.is_narrow() || values.missing != nullptr) {
    shown.validity.assign(rows / 64 + 1, 0);
    for (std::size_t row = 0; row < rows; ++row) {
      has_nulls |= is_null(row);
      shown.validity[row / 64] |= word{!is_null(row)} << row % 64;
    }
  }

  column_view column;
  if (is_text) {
    column = shown.texts.pack(rows, [&](std::size_t row) {
      return has_nulls && is_null(row) ? bytes() : text_in(values.cells[row]);
    });
  } else if (values.is_narrow()) {
    column = {.stored = storage::decimals,
              .scale = -static_cast<int>(values.places),
              .width = sizeof *values.units,
              .values = reinterpret_cast<const char*>(values.units)};
  } else {
    column = {.stored = storage::exact_numbers,
              .width = sizeof(value),
              .values = reinterpret_cast<const char*>(values.cells),
              .text = digits()};
  }
  if (has_nulls) column.validity = {reinterpret_cast<const char*>(shown.validity.data())};
  return column;
}

}  // namespace twinfold::expr
