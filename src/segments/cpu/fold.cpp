#include "segments/cpu/gathered_row.hpp"
#include "segments/cpu/number_totals.hpp"
#include "segments/cpu_calls.hpp"
#include "segments/number_folds.hpp"
#include "twinfold/segments/detail/cpu_fold.hpp"
#include "twinfold/segments/detail/row_fold.hpp"

namespace twinfold::detail::segmented {

void reduce_numbers_on_cpu(const executor& on, const fold_request& request) {
  with_reduce_call(request, [&]<class Fold>(const reduce_call<Fold>& call) {
    call.values.width == 1 ? reduce_items_on_cpu<Fold, number_totals<Fold>>(on, call)
                           : reduce_rows_on_cpu<Fold, gathered_row<Fold>>(on, call);
  });
}

void scan_numbers_on_cpu(const executor& on, const fold_request& request) {
  with_scan_call(request, [&](const auto& call) { scan_on_cpu(on, call); });
}

}  // namespace twinfold::detail::segmented
