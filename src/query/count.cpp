#include "twinfold/jobs/count.hpp"

#include <utility>

#include "cluster/collectives.hpp"
#include "query/query_run.hpp"

namespace twinfold {

using namespace detail;

namespace {

report count_in(const run_scope& scope, std::vector<source> sources, const count_options& options) {
  const auto& [by_words, top, text, ignore_case, strip_punctuation, sort, limit, sharded] = options;
  check_ranks_agree(
      scope.ranks(),
      packed(by_words, top, text.encoding, ignore_case, strip_punctuation, sort, limit, sharded),
      "options");
  if (strip_punctuation && !by_words)
    throw usage_error("--strip-punctuation works on words, not on lines", "Give --words too.");
  const input<bytes> records =
      by_words ? words(std::move(sources), text) : lines(std::move(sources), text);
  return query_run(std::make_shared<const group_query>(plan_of(records), options), scope).finish();
}

}  // namespace

report count(std::vector<source> sources, const count_options& options, const context& ctx) {
  const run_scope scope(ctx);
  return scope.together([&] { return count_in(scope, std::move(sources), options); });
}

}  // namespace twinfold
