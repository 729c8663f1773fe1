#include "query/finish/write_parts.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <numeric>
#include <utility>

#include "cluster/collectives.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t batch_bytes_per_thread = 16 << 20;
constexpr std::size_t largest_round = 4 << 20;

/// Encodes this rank's parts on all threads.
class part_pipeline {
 public:
  part_pipeline(const report_body& body, const result_writer& writer)
      : parts_(*body.result.parts),
        scope_(body.scope),
        writer_(writer),
        readers_(scope_.threads().size()),
        slots_(scope_.threads().window()) {}

  /// Calls take(part, its bytes) for each own part from `first` to `end`, in order.
  void run(std::size_t first, std::size_t end, auto&& take) {
    std::vector<std::size_t> own;
    for (std::size_t part = first; part < end; ++part)
      if (parts_.facts()[part].owner == scope_.ranks().rank()) own.push_back(part);
    scope_.threads().for_each_in_order(
        own.size(),
        [&](std::size_t task, std::size_t worker_index) {
          encode(own[task], readers_[worker_index], slots_[task % slots_.size()]);
        },
        [&](std::size_t task) {
          take(own[task], slots_[task % slots_.size()].encoder->encoded());
        });
  }

  written_rows written() const {
    written_rows all;
    for (const slot& each : slots_) {
      all.count += each.rows;
      if (each.encoder) all.notes.add(each.encoder->notes());
    }
    return all;
  }

 private:
  struct alignas(64) slot {
    std::unique_ptr<part_encoder> encoder;
    std::uint64_t rows = 0;
  };

  void encode(std::size_t part, result_parts::reader& read, slot& into) const {
    if (!read) read = parts_.make_reader();
    if (!into.encoder) into.encoder = writer_.make_encoder();
    into.encoder->clear();
    read(part, [&](const column_batch& batch) {
      into.encoder->add_rows(batch);
      into.rows += batch.rows;
    });
  }

  const result_parts& parts_;
  const run_scope& scope_;
  const result_writer& writer_;
  std::vector<result_parts::reader> readers_;
  std::vector<slot> slots_;
};

/// The ranks format a batch of parts while they send the one before. A batch is many times what
/// rank 0 has room for, so that it evens out the ranks' work, and goes there in rounds. Rank 0
/// writes one round while it receives the next.
class shared_writer {
 public:
  shared_writer(const report_body& body, result_writer& writer)
      : facts_(body.result.parts->facts()),
        writer_(writer),
        scope_(body.scope),
        pipeline_(body, writer) {}

  written_rows write() {
    batch ready;
    batch next;
    do {
      next.first = ready.end;
      next.end = end_of_batch(next.first);
      std::future<void> formatting = std::async(
          takes_turns_ ? std::launch::deferred : beside_or_in_turn, [&] { format(next); });
      send(ready);
      if (takes_turns_) {
        ready.own_text = {};
        inboxes_ = {};
      }
      fail_together(ranks_, [&] {
        formatting.get();
        if (failure_) std::rethrow_exception(failure_);
      });
      std::swap(ready, next);
    } while (ready.first != ready.end);
    return pipeline_.written();
  }

 private:
  struct batch {
    std::size_t first = 0;
    std::size_t end = 0;
    std::vector<std::int64_t> sizes;  // Of each part's text.
    byte_buffer own_text;

    std::size_t size_of(std::size_t part) const {
      return static_cast<std::size_t>(sizes[part - first]);
    }
  };

  std::size_t end_of_batch(std::size_t end) const {
    for (std::vector<std::size_t> taken(ranks_.size()); end < facts_.size(); ++end) {
      const std::size_t bytes = facts_[end].size.words * sizeof(word);
      const std::size_t before = taken[facts_[end].owner];
      if (before != 0 && before + bytes > batch_bytes_) break;
      taken[facts_[end].owner] += bytes;
    }
    return end;
  }

  void format(batch& into) {
    into.sizes.assign(into.end - into.first, 0);
    into.own_text.clear();
    pipeline_.run(into.first, into.end, [&](std::size_t part, std::string_view encoded) {
      into.sizes[part - into.first] = std::ssize(encoded);
      into.own_text.append(encoded);
    });
    scope_.state().report({"writing", into.end, facts_.size()});
  }

  void send(batch& formatted) {
    ranks_.reduce(formatted.sizes, communicator::operation::sum);
    std::span<const std::byte> unsent = as_bytes(std::span(formatted.own_text.view()));
    for (std::size_t first = formatted.first, end = first + 1; first < formatted.end;
         first = end++) {
      for (std::size_t bytes = formatted.size_of(first);
           end < formatted.end && (bytes += formatted.size_of(end)) <= round_bytes_;)
        ++end;
      send_round(formatted, first, end, unsent);
    }
    finish_writing();
  }

  void send_round(const batch& formatted, std::size_t first, std::size_t end,
                  std::span<const std::byte>& unsent) {
    std::vector<std::size_t> starts(ranks_.size() + 1);  // Of each rank's text in the inbox.
    for (std::size_t part = first; part < end; ++part)
      starts[facts_[part].owner + 1] += formatted.size_of(part);
    std::vector<std::span<const std::byte>> to(ranks_.size());
    std::vector<std::span<std::byte>> from(ranks_.size());
    to[0] = unsent.first(starts[me_ + 1]);
    unsent = unsent.subspan(to[0].size());
    if (me_ != 0) return ranks_.exchange(to, from);

    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    if (takes_turns_) finish_writing();
    word_buffer& inbox = inboxes_[takes_turns_ ? 0 : rounds_++ % 2];
    char* space = reinterpret_cast<char*>(inbox.room_for(starts.back() / sizeof(word) + 1).data());
    for (std::size_t rank = 0; rank < from.size(); ++rank)
      from[rank] = as_writable_bytes(std::span(space + starts[rank], space + starts[rank + 1]));
    ranks_.exchange(to, from);

    std::vector<std::string_view> texts;
    for (std::size_t part = first; part < end; ++part) {
      std::size_t& start = starts[facts_[part].owner];
      start += texts.emplace_back(space + start, formatted.size_of(part)).size();
    }
    finish_writing();
    if (failure_) return;
    writing_ = std::async(beside_or_in_turn, [this, texts = std::move(texts)] {
      for (const std::string_view text : texts) writer_.write(text);
    });
  }

  void finish_writing() {
    try {
      if (writing_.valid()) writing_.get();
    } catch (...) {
      failure_ = std::current_exception();  // The others wait for the rest of this batch.
    }
  }

  const std::vector<range_facts>& facts_;
  result_writer& writer_;
  const run_scope& scope_;
  communicator& ranks_ = scope_.ranks();
  const std::size_t me_ = ranks_.rank();
  const std::size_t batch_bytes_ =
      least_of(ranks_, scope_.threads().size() * std::min(scope_.budget().scratch_per_thread() / 8,
                                                          batch_bytes_per_thread));
  const std::size_t round_bytes_ = std::min(batch_bytes_, largest_round);
  // Where a part is too long for two to be on their way, no step overlaps with another.
  const bool takes_turns_ = std::ranges::any_of(facts_, [this](const range_facts& part) {
    return part.size.bytes_to_sort() > scope_.budget().scratch_per_thread();
  });
  part_pipeline pipeline_;
  std::array<word_buffer, 2> inboxes_;
  std::size_t rounds_ = 0;
  std::exception_ptr failure_;
  std::future<void> writing_;  // Last, so that it ends before what it reads.
};

}  // namespace

written_rows write_own_parts(const report_body& body, result_writer& writer) {
  const std::size_t count = body.result.parts->facts().size();
  part_pipeline pipeline(body, writer);
  pipeline.run(0, count, [&](std::size_t part, std::string_view encoded) {
    writer.write(encoded);
    body.scope.state().report({"writing", part + 1, count});
  });
  return pipeline.written();
}

written_rows write_all_parts(const report_body& body, result_writer& writer) {
  return body.scope.is_alone() ? write_own_parts(body, writer)
                               : shared_writer(body, writer).write();
}

}  // namespace twinfold::detail
