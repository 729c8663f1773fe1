target_sources(twinfold PRIVATE
  count.cpp
  group.cpp
  map/group_job.cpp
  map/plain_group_job.cpp
  query/column_arguments.cpp
  query/column_survey.cpp
  query/columns.cpp
  query/conditions.cpp
  query/date_formats.cpp
  query/group_query.cpp
  query/row_order.cpp
  query/unicode_facts.cpp
  report.cpp
  results/aggregate_reader.cpp
  results/cut_quantiles.cpp
  results/group_rows.cpp
  results/key_order.cpp
  results/number_forms.cpp
  results/picks.cpp
  results/quantile.cpp
  results/tallies.cpp
  results/totals.cpp
  results/variance.cpp
  write_parts.cpp)

twinfold_add_jobs(twinfold
  HEADERS map/count_job.hpp map/group_job.hpp
  JOBS twinfold::detail::count_job twinfold::detail::tidy_count_job
       twinfold::detail::plain_group_job twinfold::detail::group_job)
