#pragma once
#include "columns/time_zones.hpp"
#include "formats/csv/opening/access_log.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "query/expr/cell_rules.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::detail {

/// Owns what `cell_rules` views.
class reading_rules {
 public:
  /// Throws usage_error for a wrong date format or zone.
  reading_rules(const group_options& options, bool is_text_source)
      : markers_(join_markers(with_log_options(options.table).missing)),
        date_format_(checked_date_format(options.table.log && options.date_format.empty()
                                             ? log_date_format
                                             : options.date_format)),
        zone_(options.timezone.empty() ? std::vector<zone_change>() : changes_of(options.timezone)),
        is_text_source_(is_text_source) {}
  reading_rules(const reading_rules&) = delete;

  cell_rules view() const { return {markers_, date_format_, is_text_source_, {zone_}}; }

 private:
  std::string markers_;
  std::string date_format_;
  std::vector<zone_change> zone_;
  bool is_text_source_;
};

}  // namespace twinfold::detail
