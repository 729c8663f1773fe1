#include "frames.hpp"

#include <nanobind/stl/pair.h>

#include <numeric>

#include "arrays.hpp"

namespace twinfold::python {
namespace {

template <class Struct>
Struct* contents_of(nb::handle capsule, const char* label) {
  return PyCapsule_IsValid(capsule.ptr(), label) != 0
             ? static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), label))
             : nullptr;
}

/// A format, the number of rows, and Arrow's buffers as arrays or None.
arrow::batch_stream import_buffers(nb::handle exported) {
  const auto kept = std::make_shared<std::vector<input_tensor>>();
  arrow::array made{.length = nb::cast<std::size_t>(exported[1]), .null_count = -1, .owner = kept};
  for (const nb::handle buffer : exported[2])
    made.buffers.push_back(
        buffer.is_none() ? nullptr : kept->emplace_back(nb::cast<input_tensor>(buffer)).data());
  const bool is_on_gpu = kept->back().device_type() != nb::device::cpu::value &&
                         kept->back().device_type() != nb::device::cuda_host::value;
  return arrow::stream_of_array(arrow::column_type(nb::cast<std::string>(exported[0])),
                                std::move(made),
                                is_on_gpu ? std::optional(kept->back().device_id()) : std::nullopt);
}

arrow::table_access access_to_columns(nb::handle frame, const std::string& name) {
  const auto load = [frame, name](std::size_t column) {
    const nb::gil_scoped_acquire held;
    return import_exported(frame.attr("export")(column), name, arrow::top_level::one_column);
  };
  arrow::table_access access =
      arrow::access_columns(nb::cast<std::vector<std::string>>(frame.attr("names")),
                            nb::cast<std::uint64_t>(frame.attr("rows")), load, name);
  if (const auto place =
          nb::cast<std::optional<std::pair<int, std::uintptr_t>>>(frame.attr("place")))
    access.place = {place->first, detail::same_bits<CUstream_st*>(place->second)};
  return access;
}

arrow::table_access access_to_query(nb::handle frame) {
  const arrow::table_access empty = access_to(frame.attr("empty"));
  const auto open = [frame](std::span<const std::size_t> columns) {
    std::vector<std::size_t> places(columns.begin(), columns.end());
    const arrow::table_access selected = [&] {
      const nb::gil_scoped_acquire held;
      return access_to(frame.attr("select")(places));
    }();
    std::iota(places.begin(), places.end(), 0);
    return selected.open(places);
  };
  return {empty.names, empty.describe, open};
}

}  // namespace

arrow::batch_stream import_exported(nb::handle exported, const std::string& name,
                                    arrow::top_level holds) {
  if (auto* stream = contents_of<arrow::c_stream>(exported, "arrow_array_stream"))
    return arrow::import_stream(*stream, name, holds);
  if (auto* stream = contents_of<arrow::c_device_stream>(exported, "arrow_device_array_stream"))
    return arrow::import_stream(*stream, name, holds);
  if (nb::isinstance<nb::tuple>(exported) && nb::len(exported) == 3)
    return import_buffers(exported);
  if (nb::isinstance<nb::tuple>(exported) && nb::len(exported) == 2) {
    const auto* schema = contents_of<arrow::c_schema>(exported[0], "arrow_schema");
    auto* array = contents_of<arrow::c_device_array>(exported[1], "arrow_device_array");
    if (schema != nullptr && array != nullptr)
      return arrow::import_array(*schema, *array, name, holds);
  }
  throw input_error({name}, "what it gives for Arrow's C interface is not that", "");
}

arrow::table_access access_to(nb::handle frame) {
  const auto name = nb::cast<std::string>(frame.attr("name"));
  if (nb::hasattr(frame, "export")) return access_to_columns(frame, name);
  if (nb::hasattr(frame, "select")) return access_to_query(frame);
  return arrow::access_stream(
      import_exported(frame.attr("exported"), name, arrow::top_level::table), name);
}

}  // namespace twinfold::python
