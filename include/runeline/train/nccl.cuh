// Data-parallel training between GPUs.
#pragma once

#include <span>

#include "runeline/train/detail/nccl_group.cuh"

namespace runeline {

/// A communicator policy for either `Cuda` engine, with a GPU for each rank. Copies share it. Its sums are queued on
/// the device's stream, in order with the kernels. Once a rank is lost, every call throws `RankLost`.
class Nccl {
public:
    /// One rank makes it, and hands it to the others.
    static ncclUniqueId make_id() {
        ncclUniqueId id{};
        if (const ncclResult_t result = ncclGetUniqueId(&id); result != ncclSuccess) {
            throw CudaError(CudaProblem::call_failed, detail::gpu::nccl_failure_text(result, "starting"));
        }
        return id;
    }

    /// Returns once every rank has called it.
    /// @throws RankLost if one has not when the patience is at an end.
    Nccl(const Cuda<>& device, const ncclUniqueId& id, int rank, int ranks,
         const Patience& patience = default_rank_timeout)
        : rank_(rank),
          ranks_(ranks),
          group_(std::make_shared<detail::gpu::NcclGroup>(device, id, rank, ranks, patience)) {}

    /// Among the ranks of `launcher`, such as an `Mpi`, which passes the id on.
    template <class Launcher>
    static Nccl among(const Launcher& launcher, const Cuda<>& device, const Patience& patience = default_rank_timeout) {
        ncclUniqueId id = launcher.rank() == 0 ? make_id() : ncclUniqueId{};
        launcher.broadcast(std::as_writable_bytes(std::span(&id, 1)));
        return {device, id, launcher.rank(), launcher.ranks(), patience};
    }

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int ranks() const { return ranks_; }

    void sum(const Cuda<>& device, double* values, Index count) const {
        group_->sum(device.stream(), values, count, ncclDouble);
    }
    void start_sum(const Cuda<>& device, float* values, Index count) const {
        group_->sum(device.stream(), values, count, ncclFloat);
    }
    void wait(const Cuda<>& device) const { group_->wait(device.stream()); }

private:
    int rank_;
    int ranks_;
    std::shared_ptr<detail::gpu::NcclGroup> group_;
};

}  // namespace runeline
