target_sources(twinfold PRIVATE
  bind/column_arguments.cpp
  bind/column_survey.cpp
  bind/columns.cpp
  bind/conditions.cpp
  bind/date_formats.cpp
  bind/group_query.cpp
  bind/row_order.cpp
  bind/unicode_facts.cpp
  count.cpp
  finish/aggregate_reader.cpp
  finish/cut_quantiles.cpp
  finish/group_rows.cpp
  finish/key_order.cpp
  finish/number_forms.cpp
  finish/picks.cpp
  finish/quantile.cpp
  finish/tallies.cpp
  finish/totals.cpp
  finish/variance.cpp
  group.cpp
  map/group_job.cpp
  map/plain_group_job.cpp
  report.cpp
  write_parts.cpp)

twinfold_add_jobs(twinfold
  HEADERS map/count_job.hpp map/group_job.hpp
  JOBS twinfold::detail::count_job twinfold::detail::tidy_count_job
       twinfold::detail::plain_group_job twinfold::detail::group_job)
