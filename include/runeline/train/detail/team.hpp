// One rank's side of a data-parallel step.
#pragma once

#include <exception>

#include "runeline/train/communicator.hpp"
#include "runeline/train/detail/parameter_store.hpp"

namespace runeline::detail {

/// What a rank is about to do.
struct Intent {
    Index samples = 0;
    Index parts = 1;
    /// A hash of what all ranks must have in common.
    double fingerprint = 0;
};

/// With one rank it exchanges nothing.
template <class Device>
class Team {
public:
    Team(Communicator<Device> communicator, const Device& device, const ParameterStore& store)
        : communicator_(std::move(communicator)),
          device_(device),
          store_(store),
          numbers_(to_size(communicator_.ranks()) + 2),
          scratch_(device.memory().allocate(is_alone() ? 0 : numbers_.size() * sizeof(double))) {}

    [[nodiscard]] const Communicator<Device>& communicator() const { return communicator_; }
    [[nodiscard]] bool is_alone() const { return communicator_.ranks() == 1; }

    /// Replaces up to four values on the host by their sums over the ranks.
    void sum(std::span<double> values) const {
        if (!is_alone()) {
            auto* const scratch = reinterpret_cast<double*>(scratch_.get());
            device_.upload(scratch, values.data(), values.size_bytes());
            communicator_.sum_(device_, scratch, count_of(values));
            communicator_.wait_(device_);
            device_.download(values.data(), scratch, values.size_bytes());
        }
    }

    /// Calls `prepare()`, which gives this rank's `Intent`. If it throws on one rank, every rank throws.
    template <class Prepare>
    Teamwork agree(const Prepare& prepare) {
        if (is_alone()) {
            return {0, prepare().samples};
        }
        Intent own;
        try {
            own = prepare();
        } catch (...) {
            exchange({-1});
            throw;
        }
        exchange(own);
        return teamwork_for(own);
    }

    /// Ends a step's sums of gradients.
    void finish_sums() {
        if (!is_alone()) {
            send_from(0);
            communicator_.wait_(device_);
        }
    }

private:
    /// Large enough to hide a message's latency, and small enough that most are sent while the backward pass goes on.
    static constexpr Index bucket_floats = Index{1} << 18U;

    /// [each rank's samples][the ranks that split their batch][the fingerprints]
    void exchange(const Intent& own) {
        std::fill(numbers_.begin(), numbers_.end(), 0.0);
        numbers_[to_size(communicator_.rank())] = static_cast<double>(own.samples);
        numbers_.end()[-2] = own.parts > 1 ? 1 : 0;
        numbers_.back() = own.fingerprint;
        sum(numbers_);
    }

    Teamwork teamwork_for(const Intent& own) {
        Teamwork teamwork{.batch = 0};
        for (int rank = 0; rank < communicator_.ranks(); ++rank) {
            const auto samples = static_cast<Index>(numbers_[to_size(rank)]);
            if (samples < 0) {
                throw Error(message("rank ", rank, " could not start the step; its own message says why"));
            }
            teamwork.first_sample += rank < communicator_.rank() ? samples : 0;
            teamwork.batch += samples;
        }
        require(numbers_.back() == own.fingerprint * communicator_.ranks(),
                "the ranks differ in their network, seed or step count; start them all alike");
        // Ranks that split their batch do not reach a batch-norm equally often.
        if (numbers_.end()[-2] == 0) {
            teamwork.all_reduce = {sum_on_device, this};
        }
        unsent_ = store_.trainable_floats();
        teamwork.gradients_final = [this](std::size_t parameter) { send_if_full(parameter); };
        return teamwork;
    }

    static void sum_on_device(void* self, double* values, Index count) {
        const Team& team = *static_cast<const Team*>(self);
        team.communicator_.sum_(team.device_, values, count);
    }

    /// The gradients from this parameter's on are final.
    void send_if_full(std::size_t parameter) {
        if (const Index first = store_.trainable_floats_before(parameter); unsent_ - first >= bucket_floats) {
            send_from(first);
        }
    }

    void send_from(Index first) {
        if (first < unsent_) {
            communicator_.start_sum_(device_, store_.gradients() + first, unsent_ - first);
        }
        unsent_ = first;
    }

    Communicator<Device> communicator_;
    Device device_;
    const ParameterStore& store_;
    std::vector<double> numbers_;
    Block scratch_;
    /// The gradients before this one have not been sent.
    Index unsent_ = 0;
};

}  // namespace runeline::detail
