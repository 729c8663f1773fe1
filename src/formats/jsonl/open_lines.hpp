// A JSON table is cut into chunks as plain lines are. Its fields are picked out afterwards.
#pragma once
#include "formats/csv/opening/open_source.hpp"
#include "formats/jsonl/field_reader.hpp"

namespace twinfold::jsonl {

/// What to take from one source's lines, and how to scan the rows that come of it.
struct picking {
  std::vector<wanted_field> fields;
  detail::open_source rows;
};

/// Whether `text` has objects from `data_start` on.
bool holds_objects(const detail::open_source& text);

/// Goes on opening `text`. With `lists_fields`, its columns are the fields of its sample.
detail::open_source as_lines(detail::open_source text, bool lists_fields);

/// `picked.rows`, with those of the sample of `lines` for its bytes.
detail::open_source sample_rows(const detail::open_source& lines, const picking& picked);

/// Leaves out a name that others lie below: it was an object that some lines have null for.
std::vector<std::string> leaves_among(std::vector<std::string> names);

}  // namespace twinfold::jsonl
