// A fork-join pool that allocates nothing once its threads are running.
#pragma once

#include "runeline/core/detail/per_process.hpp"
#include "runeline/cpu/detail/threads/thread_team.hpp"

namespace runeline::detail {

class ThreadPool {
public:
    /// The caller counts as one of `threads`. The others start when they are first needed, and again in a child of
    /// `fork()`.
    explicit ThreadPool(int threads) : threads_(threads) {}

    /// Runs all the job's tasks, and rethrows the first exception. A call that finds the pool busy, whether nested or
    /// from another thread, runs alone as worker 0.
    void run(const PoolJob& job) {
        if (job.count <= 1 || threads_ == 1 || !team_.get().try_run(job, threads_)) {
            job.run(0, job.count, 0);
        }
    }

private:
    int threads_;
    PerProcess<ThreadTeam> team_;
};

}  // namespace runeline::detail
