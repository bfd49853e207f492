// Counts the cores and hands the Cpu device's jobs to its threads.
#pragma once

#include <memory>

#include "runeline/core/detail/control_group.hpp"
#include "runeline/core/detail/platform.hpp"
#include "runeline/cpu/detail/simd/integer_detection.hpp"
#include "runeline/cpu/detail/threads/thread_pool.hpp"
#include "runeline/cpu/device.hpp"

namespace runeline {

RUNELINE_API Cpu::Cpu(const CpuOptions& options) : instruction_set_(options.instruction_set) {
    require(options.threads >= 0 && options.threads <= max_threads, "the thread count must be from 1 to ", max_threads,
            ", or 0 for all cores; got ", options.threads);
    require(is_supported(instruction_set_), "this processor cannot run ", to_string(instruction_set_),
            "; the best that it has is ", to_string(best_instruction_set()));
    integer_set_ = detail::best_integer_set(instruction_set_, options.dot_products);
    threads_ = options.threads == 0 ? detail::cores_within_quota(detail::available_cores()) : options.threads;
    pool_ = std::make_shared<detail::ThreadPool>(threads_);
}

RUNELINE_API void Cpu::run(const detail::PoolJob& job) const {
    pool_->run(job);
}

}  // namespace runeline
