// Twinfold's side of speed.py: trains and predicts on arrays, and prints a line of JSON.
//
//   twinfold_trees_bench FILE WIDTH OBJECTIVE cpu|gpu THREADS ROUNDS DEPTH REPEATS
//
// FILE holds floats: the features row by row, then the targets. Under mpirun, each rank takes an
// equal part of the rows.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "cluster/collectives.hpp"
#include "cluster/launch.hpp"
#include "core/clock.hpp"
#include "trees/gpu_copy.hpp"
#include "twinfold/trees/trees.hpp"

namespace {

using namespace twinfold;

/// A field of /proc/self/status, in bytes.
std::size_t memory_status(const std::string& name) {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;)
    if (word == name) status >> kibibytes;
  return kibibytes << 10;
}

/// The most that `work` takes beyond what was in use before it.
std::size_t peak_memory(const executor& on, const std::function<void()>& work) {
  if (!on.is_gpu()) {
    std::ofstream("/proc/self/clear_refs") << "5";
    const std::size_t before = memory_status("VmRSS:");
    work();
    return memory_status("VmHWM:") - before;
  }
  const std::size_t before = trees::free_gpu_memory();
  std::size_t least = before;
  std::atomic<bool> is_done = false;
  std::thread watcher([&] {
    while (!is_done) least = std::min(least, trees::free_gpu_memory());
  });
  work();
  is_done = true;
  watcher.join();
  return before - least;
}

double least_seconds(std::size_t repeats, communicator& ranks, const std::function<void()>& work) {
  double least = 1e30;
  for (std::size_t i = 0; i < repeats; ++i) {
    detail::reduced(ranks, 0, communicator::operation::sum);  // So that all start together.
    const detail::stopwatch watch;
    work();
    least = std::min(least, watch.seconds());
  }
  return least;
}

std::vector<float> read_floats(const std::string& path, std::size_t first, std::size_t count) {
  std::vector<float> values(count);
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.seekg(static_cast<std::streamoff>(first * sizeof(float)));
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(count * sizeof(float)));
  return values;
}

void run(const std::vector<std::string>& arguments, communicator& ranks) {
  const auto number = [&](std::size_t at) { return static_cast<unsigned>(stoul(arguments[at])); };
  const std::size_t width = number(1);
  const std::size_t all = std::filesystem::file_size(arguments[0]) / sizeof(float) / (width + 1);
  const std::size_t first = all * ranks.rank() / ranks.size();
  const std::size_t count = all * (ranks.rank() + 1) / ranks.size() - first;
  const std::vector<float> cells = read_floats(arguments[0], first * width, count * width);
  std::vector<float> targets = read_floats(arguments[0], all * width + first, count);

  const executor on = arguments[3] == "gpu" ? on_gpu() : on_cpu(context({.threads = number(4)}));
  trees::gpu_copy placed{{{cells.data(), count, width}, targets}, nullptr};
  if (on.is_gpu()) placed = trees::copy_to_gpu(placed.rows);
  trees::train_options options{.objective = arguments[2] == "logistic" ? trees::objective::logistic
                                                                       : trees::objective::squared,
                               .rounds = 2,
                               .max_depth = number(6),
                               .ranks = &ranks};
  std::optional<trees::model> trained;
  const auto train = [&] { trained = trees::train(on, {placed.rows}, options).model; };
  if (on.is_gpu()) train();  // Loads the kernels.
  options.rounds = number(5);
  double training = 0;
  const auto time_training = [&] { training = least_seconds(number(7), ranks, train); };
  // Watching a GPU's memory slows it, so that is a run of its own.
  const std::size_t memory = peak_memory(on, on.is_gpu() ? std::function(train) : time_training);
  if (on.is_gpu()) time_training();

  // The targets are not needed again, and have the size of the results.
  const std::span results(const_cast<float*>(placed.rows.targets.data()), count);
  const trees::model& model = trained.value();
  const double prediction = least_seconds(3 * std::size_t{number(7)}, ranks, [&] {
    trees::predict(on, model, placed.rows.features, results);
    on.wait();
  });
  if (ranks.rank() == 0)
    fmt::print(R"({{"train": {}, "predict": {}, "memory": {}, "model": "{:016x}"}})"
               "\n",
               training, prediction, memory, std::hash<std::string>()(model.to_json()));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 9) throw std::invalid_argument("see the top of bench/trees/twinfold.cpp for usage");
  const std::size_t tasks = detail::launched_tasks();
  const auto launch = tasks > 1 ? detail::join_launch(tasks) : nullptr;
  run({argv + 1, argv + argc}, detail::or_alone(launch ? &launch->ranks() : nullptr));
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
