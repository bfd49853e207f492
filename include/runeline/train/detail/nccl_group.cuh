// An NCCL communicator whose calls never block, with a thread that watches over it.
//
// A sum that a dead rank never joins keeps its stream busy for ever, and the training thread may then be stuck in any
// call to CUDA. Only aborting the communicator frees it, so another thread must do that.
#pragma once

#include <nccl.h>

#include <condition_variable>
#include <exception>
#include <mutex>

#include "runeline/cuda/device.cuh"
#include "runeline/train/patience.hpp"

namespace runeline::detail::gpu {

inline std::string nccl_failure_text(ncclResult_t result, const char* doing) {
    return message("NCCL failed while ", doing, ": ", ncclGetErrorString(result), ". NCCL_DEBUG=WARN says more");
}

/// NCCL reports a connection that broke as an error of the system or of the remote side.
inline std::exception_ptr nccl_failure(ncclResult_t result, const char* doing) {
    if (result == ncclRemoteError || result == ncclSystemError) {
        return std::make_exception_ptr(RankLost(nccl_failure_text(result, doing) + ". Another rank may have died"));
    }
    return std::make_exception_ptr(CudaError(CudaProblem::call_failed, nccl_failure_text(result, doing)));
}

class NcclGroup {
public:
    /// Returns once every rank has joined.
    NcclGroup(const Cuda<>& device, const ncclUniqueId& id, int rank, int ranks, Patience patience)
        : device_(device), rank_(rank), patience_(std::move(patience)) {
        constexpr const char* doing = "joining the other ranks; each needs a GPU of its own";
        const CurrentGpu current(device.ordinal());
        ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
        config.blocking = 0;
        note(ncclCommInitRankConfig(&group_, ranks, id, rank, &config), doing);
        await(doing, [] { return true; });
        watcher_ = std::thread([this] { watch(); });
    }

    NcclGroup(const NcclGroup&) = delete;
    NcclGroup& operator=(const NcclGroup&) = delete;

    /// Leaves in order, so that the other ranks' last sums complete, unless an exception is on its way.
    ~NcclGroup() {
        {
            const std::scoped_lock lock(mutex_);
            closing_ = true;
        }
        wake_.notify_one();
        watcher_.join();
        if (group_ != nullptr && std::uncaught_exceptions() == exceptions_at_start_) {
            leave();
        }
        abort_with(nullptr);
    }

    /// Queues a sum in place on `stream`.
    void sum(cudaStream_t stream, void* values, Index count, ncclDataType_t type) {
        const CurrentGpu current(device_.ordinal());
        if (const std::scoped_lock lock(mutex_); group_ != nullptr) {
            note(ncclAllReduce(values, values, to_size(count), type, ncclSum, group_, stream), "adding up");
            busy_since_ = busy_since_.value_or(Clock::now());
        }
        await("adding up", [] { return true; });
    }

    /// Waits until `stream` is idle.
    void wait(cudaStream_t stream) {
        const CurrentGpu current(device_.ordinal());
        await("waiting for the other ranks", [&] {
            const cudaError_t state = cudaStreamQuery(stream);
            check_cuda(state == cudaErrorNotReady ? cudaSuccess : state, "waiting for the stream");
            busy_since_ = state == cudaSuccess ? std::nullopt : busy_since_;
            return state == cudaSuccess;
        });
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds watch_period{50};

    /// Aborting never waits for another rank. The first failure is kept, for every later call to throw.
    void abort_with(const std::exception_ptr& failure) noexcept {
        failure_ = failure_ ? failure_ : failure;
        if (group_ != nullptr) {
            static_cast<void>(ncclCommAbort(std::exchange(group_, nullptr)));
        }
    }

    void note(ncclResult_t result, const char* doing) {
        if (result != ncclSuccess && result != ncclInProgress) {
            abort_with(nccl_failure(result, doing));
        }
    }

    /// Whether NCCL has finished what it was last asked, with no failure.
    bool is_ready(const char* doing) {
        ncclResult_t state = ncclInProgress;
        if (group_ != nullptr) {
            const ncclResult_t asked = ncclCommGetAsyncError(group_, &state);
            note(asked == ncclSuccess ? state : asked, doing);
        }
        return group_ != nullptr && state == ncclSuccess;
    }

    /// Waits until NCCL is ready and `is_done()`. Any failure aborts the communicator.
    template <class IsDone>
    void await(const char* doing, const IsDone& is_done) {
        try {
            await_ranks(rank_, patience_, [&] {
                const std::scoped_lock lock(mutex_);
                const bool ready = is_ready(doing);
                if (failure_) {
                    std::rethrow_exception(failure_);
                }
                return ready && is_done();
            });
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            abort_with(std::current_exception());
            throw;
        }
    }

    void watch() {
        static_cast<void>(cudaSetDevice(device_.ordinal()));
        std::unique_lock lock(mutex_);
        while (!wake_.wait_for(lock, watch_period, [&] { return closing_; })) {
            is_ready("adding up");
            try {
                end_stuck_wait();
            } catch (...) {
                abort_with(std::current_exception());
            }
        }
    }

    /// @throws RankLost if the stream is still busy when the patience is at an end.
    void end_stuck_wait() {
        const Clock::duration waited = busy_since_ ? Clock::now() - *busy_since_ : Clock::duration();
        const bool is_late = waited > patience_.timeout;
        if (is_late || (waited > std::chrono::seconds(1) && patience_.gives_up && patience_.gives_up())) {
            busy_since_.reset();
            if (cudaStreamQuery(device_.stream()) == cudaErrorNotReady) {
                throw RankLost(is_late ? timeout_text(rank_, patience_) : stopped_text(rank_));
            }
        }
    }

    void leave() noexcept {
        try {
            const CurrentGpu current(device_.ordinal());
            note(ncclCommFinalize(group_), "leaving");
            await("leaving", [] { return true; });
            static_cast<void>(ncclCommDestroy(std::exchange(group_, nullptr)));
        } catch (const std::exception&) {
            // The work is done, and a rank that fails to leave harms nobody.
        }
    }

    Cuda<> device_;
    int rank_;
    Patience patience_;
    int exceptions_at_start_ = std::uncaught_exceptions();
    /// Guards all below, and every call on the communicator.
    std::mutex mutex_;
    ncclComm_t group_ = nullptr;
    std::exception_ptr failure_;
    /// When the first sum since the last wait was queued.
    std::optional<Clock::time_point> busy_since_;
    bool closing_ = false;
    std::condition_variable wake_;
    std::thread watcher_;
};

}  // namespace runeline::detail::gpu
