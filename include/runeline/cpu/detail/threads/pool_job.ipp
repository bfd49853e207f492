// Runs tasks in the floating-point mode that the kernels expect.
#pragma once

#include "runeline/cpu/detail/simd/native.hpp"
#include "runeline/cpu/detail/threads/pool_job.hpp"

namespace runeline::detail {

RUNELINE_API void PoolJob::run(Index first, Index last, int worker) const {
    [[maybe_unused]] const FlushSubnormals flush;
    run_range(task, first, last, worker);
}

}  // namespace runeline::detail
