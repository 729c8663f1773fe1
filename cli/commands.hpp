#pragma once
#include <memory>

#include "command_line.hpp"

namespace twinfold::cli {

std::unique_ptr<command> make_group_command();
std::unique_ptr<command> make_count_command();
std::unique_ptr<command> make_describe_command();
std::unique_ptr<command> make_train_command();
std::unique_ptr<command> make_predict_command();
std::unique_ptr<command> make_plan_command();
std::unique_ptr<command> make_devices_command();

}  // namespace twinfold::cli
