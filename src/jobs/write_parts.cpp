#include "jobs/write_parts.hpp"

#include <algorithm>
#include <numeric>

#include "cluster/collectives.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t round_bytes_per_thread = 8 << 20;

written_rows write_alone(const table_parts& parts, table_writer& writer, const run_scope& scope) {
  const std::size_t count = parts.facts.size();
  std::vector<row_buffer> buffers;
  while (buffers.size() < std::min(count, scope.threads().window())) buffers.emplace_back(writer);
  std::vector<ordered_ranges::workspace> sorting(scope.threads().size());

  written_rows written;
  scope.threads().for_each_in_order(
      count,
      [&](std::size_t part, std::size_t seat) {
        row_buffer& rows = buffers[part % buffers.size()];
        rows.clear();
        parts.format(part, sorting[seat], rows);
      },
      [&](std::size_t part) {
        const row_buffer& rows = buffers[part % buffers.size()];
        writer.write(rows);
        written.count += rows.size();
        scope.state().report({"writing", part + 1, count});
      });
  written.are_utf8 = std::ranges::all_of(buffers, &row_buffer::is_utf8);
  return written;
}

/// A round has as many parts as rank 0 has scratch for. It writes them while the others format the
/// next round's.
class round_writer {
 public:
  round_writer(const table_parts& parts, table_writer& writer, const run_scope& scope)
      : parts_(parts), writer_(writer), scope_(scope), sorting_(scope.threads().size()) {}

  written_rows write() {
    const std::size_t threads = scope_.threads().size();
    const std::size_t most_bytes =
        least_of(ranks_, threads * std::min(scope_.budget().scratch_per_thread() / 4,
                                            round_bytes_per_thread * ranks_.size()));
    const auto bytes_of = [&](std::size_t part) {
      return parts_.facts[part].size.words * sizeof(word);
    };
    const std::size_t count = parts_.facts.size();
    for (std::size_t first = 0, end = 1; first < count; first = end++) {
      for (std::size_t bytes = bytes_of(first);
           end < count && (bytes += bytes_of(end)) <= most_bytes;)
        ++end;
      fail_together(ranks_, [&] {
        write_received();
        format(first, end);
      });
      send(first, end);
    }
    fail_together(ranks_, [&] { write_received(); });
    written_.are_utf8 = std::ranges::all_of(buffers_, &row_buffer::is_utf8);
    return written_;
  }

 private:
  void format(std::size_t first, std::size_t end) {
    std::vector<std::size_t> own;
    for (std::size_t part = first; part < end; ++part)
      if (parts_.facts[part].owner == ranks_.rank()) own.push_back(part);
    while (buffers_.size() < own.size()) buffers_.emplace_back(writer_);
    share_tasks(own.size(), scope_.threads(), [&](std::size_t seat) {
      return [&, seat](std::size_t task) {
        buffers_[task].clear();
        parts_.format(own[task], sorting_[seat], buffers_[task]);
      };
    });

    sizes_.assign(end - first, 0);
    message_.clear();
    for (std::size_t task = 0; task < own.size(); ++task) {
      const std::string_view text = buffers_[task].formatted();
      sizes_[own[task] - first] = static_cast<std::int64_t>(text.size());
      message_.append(text);
      written_.count += buffers_[task].size();
    }
    scope_.state().report({"writing", end, parts_.facts.size()});
  }

  void send(std::size_t first, std::size_t end) {
    ranks_.reduce(sizes_, communicator::operation::sum);
    std::vector<std::span<const std::byte>> to(ranks_.size());
    std::vector<std::span<std::byte>> from(ranks_.size());
    to[0] = as_bytes(std::span(message_.view()));
    if (ranks_.rank() == 0) {
      std::vector<std::size_t> starts(ranks_.size() + 1);
      for (std::size_t part = first; part < end; ++part)
        starts[parts_.facts[part].owner + 1] += static_cast<std::size_t>(sizes_[part - first]);
      std::partial_sum(starts.begin(), starts.end(), starts.begin());
      char* space =
          reinterpret_cast<char*>(inbox_.room_for(starts.back() / sizeof(word) + 1).data());
      for (std::size_t rank = 0; rank < from.size(); ++rank)
        from[rank] = as_writable_bytes(std::span(space + starts[rank], space + starts[rank + 1]));
      for (std::size_t part = first; part < end; ++part) {
        std::size_t& start = starts[parts_.facts[part].owner];
        start += received_.emplace_back(space + start, sizes_[part - first]).size();
      }
    }
    ranks_.exchange(to, from);
  }

  void write_received() {
    for (const std::string_view text : received_) writer_.write(text);
    received_.clear();
  }

  const table_parts& parts_;
  table_writer& writer_;
  const run_scope& scope_;
  communicator& ranks_ = scope_.ranks();
  std::vector<ordered_ranges::workspace> sorting_;
  std::vector<row_buffer> buffers_;
  std::vector<std::int64_t> sizes_;  // Of the round's parts.
  byte_buffer message_;
  word_buffer inbox_;
  std::vector<std::string_view> received_;
  written_rows written_;
};

}  // namespace

written_rows write_parts(const table_parts& parts, table_writer& writer, const run_scope& scope) {
  return scope.is_alone() ? write_alone(parts, writer, scope)
                          : round_writer(parts, writer, scope).write();
}

}  // namespace twinfold::detail
