// What only a GPU has: streams, graphs, and calls that do not check.
#include <gmock/gmock.h>

#include <thread>

#include "core/gpu/runtime.hpp"
#include "segments/support.hpp"
#include "segments/user_calls.hpp"

namespace {

using testing::HasSubstr;
using twinfold::index_t;
using twinfold::gpu::check;

class Streams : public test::on_each_device {
 protected:
  /// Every call that promises not to wait, on one set of arrays.
  struct workload {
    void run(const twinfold::executor& on) const {
      twinfold::segment_ids(on, sizes, outputs[0]);
      twinfold::segment_ids_from_offsets(on, offsets, outputs[1]);
      twinfold::repeat(on, values.span().first(sizes.size()), sizes, outputs[2]);
      twinfold::run_counts(on, outputs[0], outputs[3]);
      twinfold::segmented_scan(on, values, offsets, outputs[4]);
      test::add_ranks_to_segments(on, offsets, outputs[5].span());
      twinfold::segmented_reduce(on, values, offsets, outputs[6]);
      twinfold::offsets_from_sizes(on, sizes, outputs[7]);
      twinfold::run_length_encode(on, outputs[0], outputs[8], outputs[9], outputs[10]);
      twinfold::segmented_reduce(on, pairs.rows(2), offsets, outputs[11].rows(2));
      twinfold::repeat(on, outputs[11].rows(2), sizes, outputs[12].rows(2));
    }

    std::vector<std::vector<unsigned>> read() const {
      std::vector<std::vector<unsigned>> all;
      all.reserve(outputs.size());
      for (const auto& output : outputs) all.push_back(output.read());
      return all;
    }

    test::array<index_t> sizes, offsets;
    test::array<unsigned> values, pairs;
    std::vector<test::array<unsigned>> outputs = {};
  };

  /// There are no fewer items than segments.
  workload make_workload(const std::vector<index_t>& sizes, const std::vector<index_t>& offsets,
                         std::size_t items) {
    workload work{upload(sizes), upload(offsets), upload(test::noise<unsigned>(items)),
                  upload(test::noise<unsigned>(2 * items))};
    const std::size_t count = sizes.size();
    for (const std::size_t size : {items, items, items, items, items, items, count, count + 1,
                                   count, count + 1, std::size_t{1}, 2 * count, 2 * items})
      work.outputs.push_back(poisoned<unsigned>(size));
    return work;
  }

  workload equal_segments(std::size_t count) {
    const std::vector<index_t> sizes(count, 77);
    return make_workload(sizes, test::offsets_of(sizes), count * 77);
  }

  static constexpr std::size_t small_and_large[] = {300, 20'000};
};

TEST_P(Streams, CanBeCapturedAndReplayed) {
  for (const std::size_t count : small_and_large) {
    const twinfold::gpu::stream stream = twinfold::gpu::make_stream();
    const workload captured = equal_segments(count);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    // This mode fails any wait, and any allocation or work outside the stream.
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "begin a capture");
    captured.run(twinfold::on_gpu(stream.get()));
    check(cudaStreamEndCapture(stream.get(), &graph), "end a capture");
    check(cudaGraphInstantiate(&replay, graph), "make a graph");

    const workload direct = equal_segments(count);
    for (int turn = 0; turn < 2; ++turn) {
      // New values each time, so that totals left over from the last replay would show.
      for (const workload* work : {&captured, &direct})
        check(cudaMemsetAsync(work->values.data(), turn + 1, work->values.size(), stream.get()),
              "set values");
      check(cudaGraphLaunch(replay, stream.get()), "replay a graph");
      twinfold::on_gpu(stream.get()).wait();
      direct.run(on);
      EXPECT_TRUE(captured.read() == direct.read());
    }
    check(cudaGraphExecDestroy(replay), "free a graph");
    check(cudaGraphDestroy(graph), "free a graph");
  }
}

TEST_P(Streams, RunSideBySideFromSeveralThreads) {
  for (const std::size_t count : small_and_large) {
    const workload alone = equal_segments(count);
    alone.run(on);
    const std::vector<workload> all = {equal_segments(count), equal_segments(count),
                                       equal_segments(count)};
    on.wait();
    std::vector<std::thread> threads;
    threads.reserve(all.size());
    for (const workload& work : all) {
      threads.emplace_back([&work] {
        const twinfold::gpu::stream stream = twinfold::gpu::make_stream();
        for (int turn = 0; turn < 3; ++turn) work.run(twinfold::on_gpu(stream.get()));
        twinfold::on_gpu(stream.get()).wait();
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (const workload& work : all) EXPECT_TRUE(work.read() == alone.read());
  }
}

/// Reading an array checks its margins, and compute-sanitizer sees what lands further off.
TEST_P(Streams, StayInsideTheirArraysWhateverSizesAndOffsetsHold) {
  for (const auto& [count, items] : {std::pair{100, 9000}, {40'000, 40'000}, {30'000, 700'000}}) {
    for (const int shift : {0, 31, 43, 50, 60}) {
      std::vector<index_t> wrong = test::noise<index_t>(count + 1);
      for (index_t& each : wrong) each >>= shift;
      const workload work = make_workload({wrong.begin() + 1, wrong.end()}, wrong, items);
      work.run(on);
      EXPECT_NO_THROW(on.wait());
      work.read();
    }
  }
}

TEST_P(Streams, RefuseHostMemoryWhenChecked) {
  const std::vector<int> sizes = {1};
  EXPECT_THAT(test::message_of<twinfold::usage_error>(
                  [&] { segment_ids(on.checked(), sizes, poisoned<int>(1)); }),
              HasSubstr("`sizes` is not in memory that the current GPU can reach"));
}

TEST_P(Streams, RefuseCodeThatNvccDidNotCompile) {
  EXPECT_THAT(test::message_of<twinfold::device_error>([&] {
                for_each_item(on, upload<int>({0, 1}), 1, [](auto...) {});
              }),
              HasSubstr("a file that nvcc compiles"));
}

INSTANTIATE_TEST_SUITE_P(On, Streams, testing::Values(twinfold::device::gpu), test::backend_name);

}  // namespace
