// How the processes that train one model together add up their numbers.
#pragma once

#include <concepts>
#include <functional>

#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"

namespace runeline {

/// A copyable handle, such as `Mpi` or `Nccl`. Every rank makes the same calls in the same order, on arrays in the
/// device's memory, and all get the same sums.
///
/// - `sum(device, values, count)` is done before any later work of the device.
/// - `start_sum(device, values, count)` may run beside later work, which leaves those values alone.
/// - `wait(device)` returns when all sums are done, and throws if a rank has died.
template <class Policy, class Device>
concept CommunicatorPolicy = requires(const Policy policy, const Device device, float* floats, double* doubles,
                                      Index count) {
    { policy.rank() } -> std::convertible_to<int>;
    { policy.ranks() } -> std::convertible_to<int>;
    policy.sum(device, doubles, count);
    policy.start_sum(device, floats, count);
    policy.wait(device);
    requires std::copy_constructible<Policy>;
};

namespace detail {
template <class Device>
class Team;
}

/// Holds any communicator policy for `Device`. By default, the process trains alone.
template <class Device>
class Communicator {
public:
    Communicator() = default;

    template <CommunicatorPolicy<Device> Policy>
    Communicator(const Policy& policy)  // NOLINT(google-explicit-constructor): a trainer takes any policy.
        : rank_(policy.rank()),
          ranks_(policy.ranks()),
          sum_([policy](const Device& device, double* values, Index count) { policy.sum(device, values, count); }),
          start_sum_(
              [policy](const Device& device, float* values, Index count) { policy.start_sum(device, values, count); }),
          wait_([policy](const Device& device) { policy.wait(device); }) {
        require(rank_ >= 0 && rank_ < ranks_, "the communicator has rank ", rank_, " of ", ranks_);
    }

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int ranks() const { return ranks_; }

private:
    friend class detail::Team<Device>;

    int rank_ = 0;
    int ranks_ = 1;
    std::function<void(const Device&, double*, Index)> sum_;
    std::function<void(const Device&, float*, Index)> start_sum_;
    std::function<void(const Device&)> wait_;
};

}  // namespace runeline
