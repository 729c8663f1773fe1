// Arrow data in memory, whether it was built here or came through the C interface.
#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "columns/type.hpp"
#include "core/gpu_support.hpp"

namespace twinfold::arrow {

using detail::column_type;
using detail::field;

struct array {
  std::size_t length = 0;
  std::size_t offset = 0;
  std::int64_t null_count = 0;  ///< -1 where it is not known.
  std::vector<const void*> buffers = {};
  std::shared_ptr<const array> dictionary = {};
  std::shared_ptr<const void> owner = {};  ///< Of the buffers.
  bool has_children = false;
};

struct batch {
  std::size_t rows = 0;
  std::vector<array> columns = {};
  std::optional<int> gpu = {};  ///< The one that has its buffers.
};

/// Gives batches in turn, and nothing at the end. Throws input_error.
using batch_feed = std::function<std::optional<batch>()>;

struct batch_stream {
  std::vector<field> fields;
  batch_feed next;
  bool may_be_on_gpu = false;
};

struct table {
  std::vector<field> fields;
  std::vector<batch> batches;

  std::size_t rows() const;
};

/// What is thrown for a batch of the source `name` that is not as its schema says.
input_error misfit(const std::string& name, const std::string& how);
/// Throws that unless `data` has the buffers that its type needs. Their sizes cannot be known.
void check_fits(const field& described, const array& data, const std::string& name);
/// Throws it unless the first `rows` of a view on the host have codes within their dictionary.
void check_codes(const detail::column_view& column, std::size_t rows, const std::string& name);

/// The same values with no copy. It lasts as long as `data`.
detail::column_view view_of(const field& described, const array& data, bool is_on_host = true);

/// A copy of an array that is on a GPU.
array copy_to_host(const field& described, const array& data, gpu::array_place place);
/// The same for all batches, which `stream` may still be writing.
table copy_to_host(table rows, CUstream_st* stream);

/// Checks each batch.
table read_all(const batch_stream& stream, const std::string& name);

}  // namespace twinfold::arrow
