// Stands in for NCCL without blocking. The other ranks are pretended, and always hold the same numbers as this one.
#pragma once

#include <cuda_runtime.h>

namespace simt {

/// How the other ranks behave, and how this one has left. A watching thread reads it too.
struct OtherRanks {
    std::atomic<bool> one_never_joins;
    /// It never joins a sum, and its connection stays open.
    std::atomic<bool> one_hangs;
    std::atomic<bool> one_has_died;
    /// The sums that succeed before one hangs or has died.
    std::atomic<int> sums_left;
    std::atomic<int> aborts;
    std::atomic<int> orderly_exits;
};

inline OtherRanks& other_ranks() {
    static OtherRanks state;
    return state;
}

}  // namespace simt

// NOLINTBEGIN(readability-identifier-naming)
enum ncclResult_t {
    ncclSuccess = 0,
    ncclSystemError = 2,
    ncclInvalidUsage = 5,
    ncclRemoteError = 6,
    ncclInProgress = 7
};
enum ncclDataType_t { ncclFloat = 7, ncclDouble = 8 };
enum ncclRedOp_t { ncclSum = 0 };

struct ncclUniqueId {
    std::array<char, 128> internal;
};

struct ncclConfig_t {
    int blocking = 1;
};
#define NCCL_CONFIG_INITIALIZER ncclConfig_t()

struct ncclComm {
    int ranks = 1;
    /// How often its state must be asked for before the last call has finished. Until then it takes no other.
    int pending = 2;
    bool is_finalized = false;
};
using ncclComm_t = ncclComm*;

inline const char* ncclGetErrorString(ncclResult_t result) {
    return result == ncclRemoteError ? "remote process exited or there was a network error" : "invalid usage";
}

inline ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
    id->internal.fill('x');
    return ncclSuccess;
}

inline ncclResult_t ncclCommInitRankConfig(ncclComm_t* group, int ranks, ncclUniqueId /*id*/, int /*rank*/,
                                           ncclConfig_t* config) {
    *group = new ncclComm{ranks};
    return config->blocking == 0 ? ncclInProgress : ncclInvalidUsage;
}

inline ncclResult_t ncclCommAbort(ncclComm_t group) {
    ++simt::other_ranks().aborts;
    delete group;
    simt::streams_are_stuck() = false;
    return ncclSuccess;
}

inline ncclResult_t ncclCommFinalize(ncclComm_t group) {
    *group = {group->ranks, 2, true};
    return ncclInProgress;
}

inline ncclResult_t ncclCommDestroy(ncclComm_t group) {
    simt::other_ranks().orderly_exits += group->is_finalized && group->pending == 0 ? 1 : 0;
    delete group;
    return ncclSuccess;
}

inline ncclResult_t ncclCommGetAsyncError(ncclComm_t group, ncclResult_t* state) {
    group->pending -= group->pending > 0 && !simt::other_ranks().one_never_joins ? 1 : 0;
    const bool is_cut_off = group->pending == 0 && simt::streams_are_stuck() && simt::other_ranks().one_has_died;
    *state = is_cut_off ? ncclRemoteError : (group->pending > 0 ? ncclInProgress : ncclSuccess);
    return ncclSuccess;
}

inline ncclResult_t ncclAllReduce(const void* source, void* target, std::size_t count, ncclDataType_t type,
                                  ncclRedOp_t /*operation*/, ncclComm_t group, cudaStream_t /*stream*/) {
    simt::OtherRanks& others = simt::other_ranks();
    if (std::exchange(group->pending, 2) != 0) {
        return ncclInvalidUsage;
    }
    if ((others.one_hangs || others.one_has_died) && others.sums_left-- <= 0) {
        simt::streams_are_stuck() = true;
        return ncclInProgress;
    }
    for (std::size_t index = 0; index < count; ++index) {
        if (type == ncclFloat) {
            static_cast<float*>(target)[index] =
                static_cast<const float*>(source)[index] * static_cast<float>(group->ranks);
        } else {
            static_cast<double*>(target)[index] = static_cast<const double*>(source)[index] * group->ranks;
        }
    }
    return ncclInProgress;
}
// NOLINTEND(readability-identifier-naming)
