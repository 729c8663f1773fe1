#pragma once
#include <string>

#include "formats/text_sink.hpp"
#include "schedule/model/plan_body.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace twinfold::detail {

void write_table(const plan_body& plan, const text_style& style, text_sink& out);
void write_json(const plan_body& plan, text_sink& out);
void write_svg(const plan_body& plan, text_sink& out);
void write_trace(const plan_body& plan, text_sink& out);
void write_torch_csv(const plan_body& plan, text_sink& out);

/// These throw usage_error, before they write, for a plan that the trainer cannot run. Without
/// `csv_path`, the settings hold the CSV themselves.
void write_torchtitan_settings(const plan_body& plan, const std::optional<std::string>& csv_path,
                               text_sink& out);
void write_torchtitan_files(const plan_body& plan, const std::string& path);
void write_megatron_flags(const plan_body& plan, text_sink& out);

void write_table(const plan_comparison& comparison, text_sink& out);
void write_json(const plan_comparison& comparison, text_sink& out);
void write_svg(const plan_comparison& comparison, text_sink& out);

}  // namespace twinfold::detail
