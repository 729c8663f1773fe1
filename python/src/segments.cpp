#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "arrays.hpp"
#include "segments/requests.hpp"
#include "twinfold/segments/expand.hpp"
#include "twinfold/segments/scatter.hpp"

namespace twinfold::python {
namespace {

using namespace detail::segmented;
using nb::dlpack::dtype_code;

number_type type_of(nb::dlpack::dtype element) {
  const auto is = [&](dtype_code code, int bits) {
    return element.code == static_cast<std::uint8_t>(code) && element.bits == bits;
  };
  using enum number_type;
  if (is(dtype_code::Int, 32)) return int32;
  if (is(dtype_code::Int, 64)) return int64;
  if (is(dtype_code::UInt, 32)) return uint32;
  if (is(dtype_code::UInt, 64)) return uint64;
  if (is(dtype_code::Float, 32)) return float32;
  if (is(dtype_code::Float, 64)) return float64;
  if (is(dtype_code::Float, 16)) return float16;
  return is(dtype_code::Bfloat, 16) ? bfloat16 : other;
}

/// All axes after the first make a row.
auto rows_of(const auto& tensor) {
  using element = std::remove_pointer_t<decltype(tensor.data())>;
  using byte = std::conditional_t<std::is_const_v<element>, const char, char>;
  erased<element> rows(matrix_view<byte>{static_cast<byte*>(tensor.data()), tensor.shape(0), 1});
  for (std::size_t axis = 1; axis < tensor.ndim(); ++axis) rows.width *= tensor.shape(axis);
  rows.element_size = tensor.itemsize();
  rows.type = type_of(tensor.dtype());
  return rows;
}

auto indices_of(const auto& tensor) {
  const auto rows = rows_of(tensor);
  using view = basic_index_view<std::remove_pointer_t<decltype(rows.data)>>;
  const auto as = [&](auto index) {
    return view(rows.template as<decltype(index)>().data, rows.rows);
  };
  switch (rows.type) {
    case number_type::int32: return as(std::int32_t{});
    case number_type::int64: return as(std::int64_t{});
    case number_type::uint32: return as(std::uint32_t{});
    case number_type::uint64: return as(std::uint64_t{});
    default: throw nb::type_error("indices are integers of 32 or 64 bits");
  }
}

reduction reduction_named(const nb::str& name) {
  const auto* found = std::ranges::find(reduction_names, std::string_view(name.c_str()));
  if (found == reduction_names.end())
    throw_bad_option("op", name, fmt::format("one of {}", fmt::join(reduction_names, ", ")));
  return static_cast<reduction>(found - reduction_names.begin());
}

using optional_tensor = std::optional<input_tensor>;

input_items items_of(const input_tensor& values, const optional_tensor& indices,
                     const optional_tensor& weights = {}) {
  input_items items{rows_of(values)};
  if (indices) items.indices = indices_of(*indices);
  if (weights) items.weights = rows_of(*weights);
  return items;
}

/// A Python number as one item of a type, or nothing for None.
class scalar {
 public:
  scalar(const char* name, nb::handle given, number_type type) : is_given_(!given.is_none()) {
    const auto store = [&]<class Item, class Read = Item>(Item, Read read = {}) {
      if (!nb::try_cast(given, read))
        throw_bad_option(name, given, "a number of the result's type");
      const auto item = static_cast<Item>(read);
      std::memcpy(&bits_, &item, sizeof item);
    };
    if (!is_given_) return;
    switch (type) {
      case number_type::int32: store(std::int32_t{}); break;
      case number_type::int64: store(std::int64_t{}); break;
      case number_type::uint32: store(std::uint32_t{}); break;
      case number_type::uint64: store(std::uint64_t{}); break;
      case number_type::float32: store(float{}); break;
      case number_type::float16: store(float16{}, float{}); break;
      case number_type::bfloat16: store(bfloat16{}, float{}); break;
      case number_type::float64: store(double{}); break;
      default: store(bool{});
    }
  }

  const void* get() const { return is_given_ ? &bits_ : nullptr; }

 private:
  bool is_given_;
  std::uint64_t bits_ = 0;
};

template <void Call(const executor&, index_view, mutable_index_view)>
void index_to_index(const input_tensor& from, const output_tensor& out, stream_handle stream,
                    bool checks) {
  run_where(from, stream, checks,
            [&](const executor& on) { Call(on, indices_of(from), indices_of(out)); });
}

std::size_t total(const input_tensor& sizes, stream_handle stream) {
  return run_where(sizes, stream, true,
                   [&](const executor& on) { return total_size(on, indices_of(sizes)); });
}

void repeat_rows(const input_tensor& values, const input_tensor& counts, const output_tensor& out,
                 stream_handle stream, bool checks) {
  run_where(values, stream, checks, [&](const executor& on) {
    detail::segmented::repeat(on, rows_of(values), indices_of(counts), rows_of(out));
  });
}

void gather_rows(const input_tensor& values, const input_tensor& index, const output_tensor& out,
                 stream_handle stream, bool checks) {
  run_where(values, stream, checks, [&](const executor& on) {
    gather(on, rows_of(values), indices_of(index), rows_of(out));
  });
}

void count_each_run(const input_tensor& values, const output_tensor& out, stream_handle stream) {
  run_where(values, stream, false,
            [&](const executor& on) { run_counts(on, rows_of(values), indices_of(out)); });
}

std::size_t number_of_runs(const input_tensor& values, stream_handle stream) {
  return run_where(values, stream, false,
                   [&](const executor& on) { return count_runs(on, rows_of(values)); });
}

void encode(const input_tensor& values, const output_tensor& run_values,
            const output_tensor& offsets, const output_tensor& run_count, stream_handle stream,
            bool checks) {
  run_where(values, stream, checks, [&](const executor& on) {
    encode_runs(on, rows_of(values), rows_of(run_values), indices_of(offsets),
                indices_of(run_count));
  });
}

void reduce_segments(const input_tensor& values, const optional_tensor& indices,
                     const optional_tensor& weights, const input_tensor& offsets,
                     const output_tensor& out, const nb::str& op, nb::handle if_empty,
                     stream_handle stream, bool checks) {
  const reduction operation = reduction_named(op);
  const scalar filler("if_empty", if_empty, type_of(out.dtype()));
  run_where(values, stream, checks, [&](const executor& on) {
    reduce(on, items_of(values, indices, weights), indices_of(offsets), rows_of(out), operation,
           filler.get());
  });
}

void scatter(const input_tensor& values, const input_tensor& index, const output_tensor& out,
             const nb::str& op, nb::handle if_empty, stream_handle stream, bool checks) {
  const reduction operation = reduction_named(op);
  const scalar filler("if_empty", if_empty, type_of(out.dtype()));
  run_where(values, stream, checks, [&](const executor& on) {
    detail::segmented::scatter_reduce(on, rows_of(values), indices_of(index), rows_of(out),
                                      operation, filler.get());
  });
}

void sort_ids(const input_tensor& index, const output_tensor& order, const output_tensor& offsets,
              stream_handle stream, bool checks) {
  run_where(index, stream, checks, [&](const executor& on) {
    sort_by_segment(on, indices_of(index), indices_of(order), indices_of(offsets));
  });
}

void take_softmax(const input_tensor& values, const input_tensor& offsets, const output_tensor& out,
                  stream_handle stream, bool checks) {
  run_where(values, stream, checks, [&](const executor& on) {
    softmax(on, rows_of(values), indices_of(offsets), rows_of(out));
  });
}

void take_softmax_backward(const input_tensor& shares, const input_tensor& gradient,
                           const input_tensor& offsets, const output_tensor& out,
                           stream_handle stream) {
  run_where(shares, stream, false, [&](const executor& on) {
    softmax_backward(on, rows_of(shares), rows_of(gradient), indices_of(offsets), rows_of(out));
  });
}

void multiply_rows(const input_tensor& left, const optional_tensor& left_indices,
                   const input_tensor& right, const optional_tensor& right_indices,
                   const output_tensor& out, stream_handle stream) {
  run_where(left, stream, false, [&](const executor& on) {
    dot_rows(on, items_of(left, left_indices), items_of(right, right_indices), rows_of(out));
  });
}

void scan_segments(const input_tensor& values, const input_tensor& offsets,
                   const output_tensor& out, const nb::str& op, bool is_exclusive,
                   nb::handle initial, stream_handle stream, bool checks) {
  const reduction operation = reduction_named(op);
  const scalar start("initial", initial, type_of(out.dtype()));
  run_where(values, stream, checks, [&](const executor& on) {
    scan(on, rows_of(values), indices_of(offsets), rows_of(out), operation, is_exclusive,
         start.get());
  });
}

}  // namespace

void bind_segments(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("total_size", total, any, or_none);
  module.def("offsets_from_sizes", index_to_index<offsets_from_sizes>, any, any, or_none, any);
  module.def("segment_ids", index_to_index<segment_ids>, any, any, or_none, any);
  module.def("segment_ids_from_offsets", index_to_index<segment_ids_from_offsets>, any, any,
             or_none, any);
  module.def("repeat", repeat_rows, any, any, any, or_none, any);
  module.def("gather", gather_rows, any, any, any, or_none, any);
  module.def("run_counts", count_each_run, any, any, or_none);
  module.def("count_runs", number_of_runs, any, or_none);
  module.def("run_length_encode", encode, any, any, any, any, or_none, any);
  module.def("reduce", reduce_segments, any, or_none, or_none, any, any, any, or_none, or_none,
             any);
  module.def("scatter_reduce", scatter, any, any, any, any, or_none, or_none, any);
  module.def("sort_by_segment", sort_ids, any, any, any, or_none, any);
  module.def("softmax", take_softmax, any, any, any, or_none, any);
  module.def("softmax_backward", take_softmax_backward, any, any, any, any, or_none);
  module.def("dot_rows", multiply_rows, any, or_none, any, or_none, any, or_none);
  module.def("scan", scan_segments, any, any, any, any, any, or_none, or_none, any);
}

}  // namespace twinfold::python
