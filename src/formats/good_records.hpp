#pragma once
#include <functional>

#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

using record_consumer = std::function<void(const record_batch&)>;

/// Consumes the records of `batch` that `try_out` takes, and calls reject(rest of the batch, fault)
/// for each of the others.
void consume_good_records(record_batch batch, const record_consumer& consume,
                          const record_consumer& try_out, auto&& reject) {
  for (;;) {
    try {
      try_out(batch);
      break;
    } catch (const record_fault& fault) {
      reject(batch, fault);
      consume(batch.part(0, fault.record));
      batch = batch.part(fault.record + 1, batch.count - fault.record - 1);
    }
  }
  consume(batch);
}

}  // namespace twinfold::detail
