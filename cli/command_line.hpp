// The one door to CLI11, which takes long to compile.
#pragma once
#include <algorithm>
#include <charconv>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace CLI {
class App;
}

namespace twinfold::cli {

/// Throws usage_error.
[[noreturn]] void throw_bad_value(std::string_view flag, std::string_view text,
                                  std::string_view wanted);

// Not CLI11's conversion, which reads 010 as eight and -1 as a very large number.
template <class Number>
Number parse_number(std::string_view flag, std::string_view text, Number least,
                    std::string_view wanted) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || number < least)
    throw_bad_value(flag, text, wanted);
  return number;
}

/// Adds options whose handlers run in the order of the command line.
class option_adder {
 public:
  option_adder(CLI::App& command, std::string heading)
      : command_(command), heading_(std::move(heading)) {}

  using handler = std::function<void(const std::string&)>;

  void value(const std::string& names, const std::string& type, const std::string& help,
             const handler& on_value);

  void flag(const std::string& names, const std::string& help,
            const std::function<void()>& on_flag);

  template <class Choice, class Target>
  void choice(const std::string& name, const std::vector<std::pair<std::string, Choice>>& choices,
              const std::string& help, Target& target) {
    std::string listed;
    for (const auto& [text, meaning] : choices) listed += (listed.empty() ? "" : "|") + text;
    value(name, listed, help, [name, choices, listed, &target](const std::string& text) {
      const auto found = std::ranges::find(choices, text, &std::pair<std::string, Choice>::first);
      if (found == choices.end()) throw_bad_value(name, text, "one of " + listed);
      target = found->second;
    });
  }

  void output_path(std::string& path);
  void threads(unsigned& count);

 private:
  CLI::App& command_;
  std::string heading_;
};

/// Takes the arguments that belong to no option.
void add_file_arguments(CLI::App& parser, const std::string& help, std::vector<std::string>& paths);

/// A subcommand. Its options fill in its members, and `run` acts on those.
class command {
 public:
  struct help_text {
    std::string name;
    std::string summary;
    std::string examples = {};
    /// Those that --help shows, on one screen. --help-all shows every flag, and the notes.
    std::vector<std::string> main_flags = {};
    std::string notes = {};
  };

  virtual ~command() = default;

  virtual help_text help() const = 0;
  virtual void add_options(CLI::App& /*parser*/) {}
  virtual void run() = 0;
  virtual std::string remedy_for_no_memory() const { return {}; }
};

/// Runs the command that the arguments name, or prints the help or version. Throws usage_error.
void run_command_line(int argc, const char* const* argv,
                      const std::vector<std::unique_ptr<command>>& commands);

}  // namespace twinfold::cli
