#pragma once
#include <exception>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include "twinfold/cluster/communicator.hpp"

namespace twinfold::detail {

/// Ranks that meet in a roll call before each collective. One that has failed since the last, as
/// any allocation may, answers the roll call with that, and so none waits for it in vain.
class lockstep final : public communicator {
 public:
  explicit lockstep(communicator& inner) : inner_(inner) {}

  /// Returns what `work` does, which uses these ranks. If it throws on one, this throws on all.
  auto together(auto&& work) {
    if constexpr (std::is_void_v<decltype(work())>) {
      run(std::ref(work));
    } else {
      std::optional<decltype(work())> result;
      together([&] { result.emplace(work()); });
      return std::move(*result);
    }
  }

  std::size_t rank() const override { return inner_.rank(); }
  std::size_t size() const override { return inner_.size(); }
  std::size_t rank_on_node() const override { return inner_.rank_on_node(); }
  std::size_t size_on_node() const override { return inner_.size_on_node(); }
  std::size_t size_on_cores() const override { return inner_.size_on_cores(); }
  void reduce(std::span<std::int64_t> values, operation how) override;
  void exchange(std::span<const std::span<const std::byte>> to,
                std::span<const std::span<std::byte>> from) override;

 private:
  void run(const std::function<void()>& work);
  /// Throws on all ranks where any has a `failure`.
  void roll_call(const std::exception_ptr& failure = {});

  communicator& inner_;
  std::exception_ptr shared_failure_;  // Set while it unwinds the work.
};

}  // namespace twinfold::detail
