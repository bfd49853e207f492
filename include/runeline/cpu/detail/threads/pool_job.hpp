// A numbered set of tasks without their type, so that the threads that run them are compiled once.
#pragma once

#include "runeline/core/attributes.hpp"
#include "runeline/core/index.hpp"

namespace runeline::detail {

/// Tasks that are numbered from 0 up to `count`.
struct PoolJob {
    /// Refers to `task`, which is called as `task(index, worker)`.
    template <class Task>
    static PoolJob of(Index count, const Task& task) {
        const auto run_range = [](const void* erased, Index first, Index last, int worker) {
            for (Index index = first; index < last; ++index) {
                (*static_cast<const Task*>(erased))(index, worker);
            }
        };
        return {&task, run_range, count};
    }

    /// Runs the tasks from `first` up to `last` on this thread. On x86, their subnormal results are flushed to zero.
    void run(Index first, Index last, int worker) const;

    const void* task = nullptr;
    void (*run_range)(const void* task, Index first, Index last, int worker) = nullptr;
    Index count = 0;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/threads/pool_job.ipp"
#endif
