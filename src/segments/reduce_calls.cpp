// Checks the arguments of the reduces and the softmax, and puts each together from a device's
// steps.
#include <fmt/format.h>

#include <limits>
#include <memory>

#include "core/text.hpp"
#include "segments/checks.hpp"
#include "segments/cpu/scratch.hpp"
#include "segments/cpu_calls.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/segments/scatter.hpp"

namespace twinfold {
namespace detail::segmented {
namespace {

std::shared_ptr<void> scratch_on(const executor& on, std::size_t bytes) {
  return on.is_gpu() ? scratch_on_gpu(on.stream(), bytes) : scratch_on_cpu(bytes);
}

/// A row of `element_size` bytes to an element for each segment.
struct per_segment {
  per_segment(const executor& on, index_view offsets, std::size_t width, std::size_t element_size,
              number_type type)
      : memory(scratch_on(on, (offsets.size() - 1) * width * element_size)),
        array(matrix_view{static_cast<char*>(memory.get()), offsets.size() - 1, width}) {
    array.element_size = element_size;
    array.type = type;
  }

  std::shared_ptr<void> memory;
  output_array array;
};

void fold_on(const executor& on, const fold_request& request) {
  if (on.is_gpu()) return reduce_numbers_on_gpu(on.stream(), request);
  reduce_numbers_on_cpu(on, request);
}

void search_on(const executor& on, const fold_request& request, const void* extremes) {
  if (on.is_gpu()) return search_on_gpu(on.stream(), request, extremes);
  search_on_cpu(on, request, extremes);
}

void finish_softmax_on(const executor& on, const softmax_request& request) {
  if (on.is_gpu()) return finish_softmax_on_gpu(on.stream(), request);
  finish_softmax_on_cpu(on, request);
}

void sort_on(const executor& on, index_view index, mutable_index_view order,
             mutable_index_view offsets) {
  if (on.is_gpu()) return sort_by_segment_on_gpu(on.stream(), index, order, offsets);
  sort_by_segment_on_cpu(on, index, order, offsets);
}

per_segment exp_sums_of(const executor& on, const input_items& items, index_view offsets) {
  const std::size_t size = items.values.type == number_type::float64 ? 16 : 8;
  per_segment sums(on, offsets, items.values.width, size, number_type::other);
  fold_on(on, {items, offsets, sums.array, reduction::logsumexp, nullptr});
  return sums;
}

void find_extremes(const executor& on, const fold_request& request) {
  const input_array& values = request.items.values;
  const per_segment extremes(on, request.offsets, values.width, values.element_size, values.type);
  const auto operation = request.operation == reduction::argmin ? reduction::min : reduction::max;
  fold_on(on, {request.items, request.offsets, extremes.array, operation, nullptr});
  search_on(on, request, extremes.array.data);
}

number_type twice_as_wide(number_type type) {
  switch (type) {
    case number_type::int32: return number_type::int64;
    case number_type::uint32: return number_type::uint64;
    case number_type::float32: return number_type::float64;
    case number_type::float16:
    case number_type::bfloat16: return number_type::float32;
    default: return type;
  }
}

void check_floats(const checks& check, const char* name, input_array values) {
  if (!is_float(values.type))
    check.refuse(fmt::format("`{}` does not hold floats", name), "Convert it to floats first.");
}

template <class Void>
void check_like(const checks& check, const char* name, erased<Void> array, input_array values) {
  if (array.type != values.type)
    check.refuse(fmt::format("`{}` is of the wrong type", name), "Give all arrays one type.");
  check.length({name, array}, values.rows, "one for each item");
  check.width({name, array}, values.width);
}

void check_types(const checks& check, input_array values, output_array results, reduction operation,
                 bool may_widen) {
  const auto require = [&](bool is_right, const char* remedy) {
    if (!is_right) check.refuse("`results` is of the wrong type", remedy);
  };
  if (operation == reduction::any || operation == reduction::all)
    return require(results.element_size == 1, "Give it bools or bytes.");
  if (values.type == number_type::other)
    check.refuse(fmt::format("{} cannot be taken of bools or bytes", name_of(operation)),
                 "Convert `values` to integers of 32 bits, or take `any` or `all`.");
  if (operation == reduction::argmin || operation == reduction::argmax)
    return require(results.type == number_type::int64, "Give it signed integers of 64 bits.");
  if (operation == reduction::logsumexp) check_floats(check, "values", values);
  if (operation == reduction::mean && is_integer(values.type))
    return require(results.type == number_type::float64, "Give it doubles for a mean of integers.");
  if (may_widen && (operation == reduction::sum || operation == reduction::mean))
    return require(results.type == values.type || results.type == twice_as_wide(values.type),
                   "Give it the type of `values`, or one of that kind and twice as wide.");
  require(results.type == values.type, "Give it the type of `values`.");
}

void check_groups(const checks& check, const argument& groups, std::size_t width) {
  if (width > 0 && (groups.width == 0 || width % groups.width != 0))
    check.refuse(fmt::format("`{}` has {}, which do not divide the {} of `values`", groups.name,
                             counted(groups.width, "column"), width),
                 "Give it one column, or one for each equal group of columns.");
}

void check_weights(const checks& check, const input_items& items, reduction operation) {
  if (operation != reduction::sum && (operation != reduction::mean || !is_float(items.values.type)))
    check.refuse(fmt::format("this {} takes no weights", name_of(operation)),
                 "Take a sum or a mean of floats, or multiply first.");
  if (items.weights->type != items.values.type)
    check.refuse("`weights` is of the wrong type", "Give it the type of `values`.");
  check.length({"weights", *items.weights}, items.count(), "one for each item");
  check_groups(check, {"weights", *items.weights}, items.values.width);
}

void check_segment_count(const checks& check, std::size_t segments) {
  if (segments > std::size_t{1} << 32)
    check.refuse(fmt::format("there are {} segments, and the most is 2^32", segments),
                 "Number the ids that occur without gaps.");
}

argument indices_in(const input_items& items) {
  return {"indices", items.indices.value_or(index_view())};
}

}  // namespace

bool check_reduce(const executor& on, const input_items& items, index_view offsets,
                  output_array results) {
  const checks check("segmented_reduce", on);
  const input_array weights = items.weights.value_or(matrix_view<const char>{});
  check.length({"results", results}, check.segments_of(offsets), "one less than `offsets` has");
  check.width({"results", results}, items.values.width);
  check.memory(
      {{"values", items.values}, {"offsets", offsets}, indices_in(items), {"weights", weights}},
      {{"results", results}});
  check.offsets(offsets, items.count(),
                items.indices ? "the length of `indices`" : "the length of `values`");
  if (items.indices) check.ids("indices", *items.indices, items.values.rows, "value");
  return results.rows > 0 && results.width > 0;
}

void reduce(const executor& on, const input_items& items, index_view offsets, output_array results,
            reduction operation, const void* if_empty) {
  const checks check("segmented_reduce", on);
  check_types(check, items.values, results, operation, true);
  if (items.weights) check_weights(check, items, operation);
  if (!check_reduce(on, items, offsets, results)) return;
  const fold_request request{items, offsets, results, operation, if_empty};
  switch (operation) {
    case reduction::argmin:
    case reduction::argmax: return find_extremes(on, request);
    case reduction::any:
    case reduction::all: return search_on(on, request, nullptr);
    case reduction::logsumexp: {
      const per_segment sums = exp_sums_of(on, items, offsets);
      if (on.is_gpu()) return finish_logsumexp_on_gpu(on.stream(), request, sums.array.data);
      return finish_logsumexp_on_cpu(on, request, sums.array.data);
    }
    default: return fold_on(on, request);
  }
}

void scatter_reduce(const executor& on, input_array values, index_view index, output_array results,
                    reduction operation, const void* if_empty) {
  const checks check("scatter_reduce", on);
  if (operation > reduction::mean)
    check.refuse(fmt::format("{} needs sorted segments", name_of(operation)),
                 "Pass the order from sort_by_segment to segmented_reduce, as its indices.");
  check_types(check, values, results, operation, false);
  check.length({"index", index}, values.rows, "one for each of `values`");
  check.width({"results", results}, values.width);
  check_segment_count(check, results.rows);
  check.memory({{"values", values}, {"index", index}}, {{"results", results}});
  check.ids("index", index, results.rows, "segment");
  if (results.rows == 0 || results.width == 0) return;
  if (values.width == 1) {
    const scatter_request request{values, index, results, operation, if_empty};
    return on.is_gpu() ? scatter_items_on_gpu(on.stream(), request)
                       : scatter_items_on_cpu(on, request);
  }

  const auto sort_and_fold = [&]<class Place>(Place) {
    const auto memory = scratch_on(on, (values.rows + results.rows + 1) * sizeof(Place));
    auto* const places = static_cast<Place*>(memory.get());
    const mutable_index_view order(places, values.rows);
    const mutable_index_view offsets(places + values.rows, results.rows + 1);
    sort_on(on, index, order, offsets);
    fold_on(on, {{values, order}, offsets, results, operation, if_empty});
  };
  if (values.rows > std::numeric_limits<std::uint32_t>::max()) return sort_and_fold(index_t{});
  sort_and_fold(std::uint32_t{});
}

void softmax(const executor& on, input_array values, index_view offsets, output_array results) {
  const checks check("segmented_softmax", on);
  check_floats(check, "values", values);
  check_like(check, "results", results, values);
  check.memory({{"values", values}, {"offsets", offsets}}, {{"results", results}});
  check.offsets(offsets, values.rows, "the length of `values`");
  if (values.rows == 0 || values.width == 0) return;
  const per_segment sums = exp_sums_of(on, {values}, offsets);
  finish_softmax_on(on, {values, nullptr, offsets, sums.array.data, results.data});
}

void softmax_backward(const executor& on, input_array softmax, input_array gradient,
                      index_view offsets, output_array results) {
  const checks check("segmented_softmax_backward", on);
  check_floats(check, "softmax", softmax);
  check_like(check, "gradient", gradient, softmax);
  check_like(check, "results", results, softmax);
  check.memory({{"softmax", softmax}, {"gradient", gradient}, {"offsets", offsets}},
               {{"results", results}});
  check.offsets(offsets, softmax.rows, "the length of `softmax`");
  if (softmax.rows == 0 || softmax.width == 0) return;
  const bool is_double = softmax.type == number_type::float64;
  const per_segment dots(on, offsets, softmax.width, is_double ? 8 : 4,
                         is_double ? number_type::float64 : number_type::float32);
  fold_on(on, {{softmax, {}, gradient}, offsets, dots.array, reduction::sum, nullptr});
  finish_softmax_on(on, {softmax, gradient.data, offsets, dots.array.data, results.data});
}

void dot_rows(const executor& on, const input_items& left, const input_items& right,
              output_array results) {
  const checks check("dot_rows", on);
  check_floats(check, "values", left.values);
  for (const input_items& side : {left, right}) {
    check_types(check, side.values, results, reduction::sum, false);
    check.width({"values", side.values}, left.values.width);
    check.length({"results", results}, side.count(), "one for each item");
    check.memory({{"values", side.values}, indices_in(side)}, {{"results", results}});
    if (side.indices) check.ids("indices", *side.indices, side.values.rows, "value");
  }
  check_groups(check, {"results", results}, left.values.width);
  if (results.rows == 0 || results.width == 0) return;
  if (on.is_gpu()) return dot_rows_on_gpu(on.stream(), left, right, results);
  dot_rows_on_cpu(on, left, right, results);
}

}  // namespace detail::segmented

void sort_by_segment(const executor& on, index_view index, mutable_index_view order,
                     mutable_index_view offsets) {
  using namespace detail::segmented;
  const checks check("sort_by_segment", on);
  const std::size_t segments = check.segments_of(offsets);
  check_segment_count(check, segments);
  check.length({"order", order}, index.size(), "one for each of `index`");
  check.holds("order", order, index.size());
  check.holds("offsets", offsets, index.size());
  check.memory({{"index", index}}, {{"order", order}, {"offsets", offsets}});
  check.ids("index", index, segments, "segment");
  sort_on(on, index, order, offsets);
}

}  // namespace twinfold
