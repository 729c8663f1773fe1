// Arrow data in memory, whether it was built here or came through the C interface.
#pragma once
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "formats/arrow/type.hpp"

namespace twinfold::arrow {

struct array {
  std::size_t length = 0;
  std::size_t offset = 0;
  std::int64_t null_count = 0;  ///< -1 where it is not known.
  std::vector<const void*> buffers = {};
  std::shared_ptr<const array> dictionary = {};
  std::shared_ptr<const void> owner = {};  ///< Of the buffers.
};

struct batch {
  std::size_t rows = 0;
  std::vector<array> columns = {};
};

struct table {
  std::vector<field> fields;
  std::vector<batch> batches;

  std::size_t rows() const {
    std::size_t total = 0;
    for (const batch& each : batches) total += each.rows;
    return total;
  }
};

}  // namespace twinfold::arrow
