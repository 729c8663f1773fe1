#include "command_line.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <new>

#include "terminal.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* main_examples = R"(Examples:
  twinfold group trips.csv --by city --count --mean fare
  twinfold describe trips.csv
  twinfold count --words --top 20 book.txt
  twinfold train houses.csv --target price -o model.json
  twinfold plan --ranks 8 --microbatches 24 --max-activations 6
  twinfold group --help)";
constexpr const char* exit_statuses =
    "Exit status: 0 done, 1 bad input or a failed run, 2 wrong usage.";

std::string short_help(const CLI::App& parser, const command::help_text& help) {
  std::string text = help.summary + "\n\n";
  if (!help.examples.empty()) text += help.examples + "\n\n";
  for (const std::string& name : help.main_flags) {
    const CLI::Option& flag = *parser.get_option(name);
    const std::string type = flag.get_type_size() == 0 ? "" : " " + flag.get_type_name();
    text +=
        fmt::format("  {:<26}  {}\n", flag.get_name(false, true) + type, flag.get_description());
  }
  return text + fmt::format("`twinfold {} --help-all` has every flag.\n", help.name);
}

std::string list_of_commands(const CLI::App& app) {
  std::string text =
      fmt::format("{}\n\n{}\n\nSubcommands:\n", app.get_description(), main_examples);
  for (const CLI::App* each : app.get_subcommands({}))
    text += fmt::format("  {:<10}{}\n", each->get_name(), each->get_description());
  return text + fmt::format("\n--version shows the version. {}\n", exit_statuses);
}

}  // namespace

void throw_bad_value(std::string_view flag, std::string_view text, std::string_view wanted) {
  throw usage_error(fmt::format("{} cannot be \"{}\"", flag, text),
                    fmt::format("Give it {}.", wanted));
}

void option_adder::value(const std::string& names, const std::string& type, const std::string& help,
                         const handler& on_value) {
  command_.add_option_function(names, on_value, help)
      ->type_name(type)
      ->group(heading_)
      ->trigger_on_parse();
}

void option_adder::flag(const std::string& names, const std::string& help,
                        const std::function<void()>& on_flag) {
  command_.add_flag_callback(names, on_flag, help)
      ->disable_flag_override()
      ->group(heading_)
      ->trigger_on_parse();
}

void option_adder::output_path(std::string& path) {
  value("-o,--output", "FILE", "Write here, not to standard output",
        [&path](const std::string& text) { path = text; });
}

void option_adder::threads(unsigned& count) {
  value("--threads", "N", "By default, every core that may be used",
        [&count](const std::string& text) {
          count = parse_number("--threads", text, 1U, "a number from 1");
        });
}

void add_file_arguments(CLI::App& parser, const std::string& help,
                        std::vector<std::string>& paths) {
  parser.add_option("FILE", paths, help)->type_name("");
}

void run_command_line(int argc, const char* const* argv,
                      const std::vector<std::unique_ptr<command>>& commands) {
  CLI::App app("Groups, counts and learns from data on CPU cores and a GPU, and plans pipelines.",
               "twinfold");
  app.set_version_flag("--version", "twinfold " TWINFOLD_VERSION);
  app.set_help_flag("-h,--help", "Show examples and the main flags");
  app.set_help_all_flag("--help-all", "Show every flag");
  app.require_subcommand(0, 1);
  std::vector<std::string> names;
  for (const std::unique_ptr<command>& each : commands) {
    const command::help_text help = each->help();
    CLI::App& parser = *app.add_subcommand(help.name, help.summary);
    parser.footer(help.notes.empty() ? help.examples : help.notes + "\n\n" + help.examples);
    // Adding the options of all commands would take a tenth of a small run.
    if (std::find(argv, argv + argc, std::string_view(help.name)) != argv + argc)
      each->add_options(parser);
    names.push_back(help.name);
  }
  // Last, or the subcommands would inherit it.
  app.footer(fmt::format("{}\n\n{}", main_examples, exit_statuses));
  const auto chosen = [&] {
    return std::ranges::find_if(names, [&](const auto& name) { return app.got_subcommand(name); });
  };

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (chosen() == names.end()) return print(list_of_commands(app));
    return print(
        short_help(*app.get_subcommand(*chosen()), commands[chosen() - names.begin()]->help()));
  } catch (const CLI::CallForAllHelp&) {
    return print(app.help());
  } catch (const CLI::CallForVersion& version) {
    return print(fmt::format("{}\n", version.what()));
  } catch (const CLI::ParseError& wrong) {
    throw usage_error(wrong.what(), chosen() == names.end()
                                        ? "See `twinfold --help`."
                                        : fmt::format("See `twinfold {} --help`.", *chosen()));
  }
  if (chosen() == names.end())
    throw usage_error("no command was given",
                      fmt::format("Use {} or {}. See `twinfold --help`.",
                                  fmt::join(names.begin(), names.end() - 1, ", "), names.back()));
  command& asked = *commands[chosen() - names.begin()];
  try {
    asked.run();
  } catch (const std::bad_alloc&) {
    throw error("out of memory", asked.remedy_for_no_memory());
  }
}

}  // namespace twinfold::cli
