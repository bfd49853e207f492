// The Cpu device, without its kernels.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <type_traits>

#include "runeline/core/view.hpp"
#include "runeline/cpu/detail/threads/pool_job.hpp"
#include "runeline/cpu/instruction_set.hpp"
#include "runeline/cpu/integer_set.hpp"
#include "runeline/memory/source.hpp"
#include "runeline/ops/device.hpp"

namespace runeline {
namespace detail {

class ThreadPool;

}  // namespace detail

/// The threads and the SIMD of a `Cpu`.
struct CpuOptions {
    /// 0 for every core that the process may use, within a container's CPU quota. Results do not depend on it.
    int threads = 0;
    InstructionSet instruction_set = best_instruction_set();
    /// Whether 8-bit models use the processor's dot products of bytes, if it has any. Results do not depend on it.
    bool dot_products = true;
};

/// A pool of threads and a choice of SIMD. Copies share the pool, which is how one object borrows another's device.
/// A child of `fork()` may go on using it, and then starts threads of its own.
class Cpu : public detail::DeviceBase {
public:
    using Space = Host;

    static constexpr int max_threads = 1024;

    /// Uses every core and the best instruction set.
    Cpu() : Cpu(CpuOptions{}) {}

    /// @throws InvalidInput if the thread count is out of range or the processor lacks the instruction set.
    explicit Cpu(const CpuOptions& options);

    /// How many threads run tasks, the caller included.
    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] InstructionSet instruction_set() const { return instruction_set_; }
    /// The instructions that 8-bit models run on.
    [[nodiscard]] IntegerSet integer_set() const { return integer_set_; }

    /// Runs `task(Index index, int worker)` for every index below `count` and waits. Within one call no two tasks run
    /// at once with the same `worker`, which is below `threads()`. An exception stops the rest and is rethrown.
    /// On x86, subnormal results are flushed to zero inside tasks.
    template <class Task>
    void parallel_for(Index count, const Task& task) const {
        run(detail::PoolJob::of(count, task));
    }

    [[nodiscard]] static MemorySource memory() { return {}; }
    [[nodiscard]] static Space space() { return {}; }

    /// From the host to this device's memory.
    static void upload(void* target, const void* source, std::size_t bytes) {
        if (bytes != 0) {
            std::memcpy(target, source, bytes);
        }
    }

    /// From this device's memory to the host, once all earlier work is done.
    static void download(void* target, const void* source, std::size_t bytes) { upload(target, source, bytes); }

    static void clear(void* target, std::size_t bytes) {
        if (bytes != 0) {
            std::memset(target, 0, bytes);
        }
    }

    /// Waits for all earlier work, which on this device is done already.
    static void synchronize() {}

private:
    void run(const detail::PoolJob& job) const;

    InstructionSet instruction_set_;
    IntegerSet integer_set_ = IntegerSet::portable;
    int threads_ = 1;
    std::shared_ptr<detail::ThreadPool> pool_;
};

namespace detail {

/// Comes before a device reads a caller's view. A device with a stream checks the pointer and waits for its writer.
template <class T>
View<T> prepared(const Cpu& /*cpu*/, const View<T>& view, const char* /*what*/) {
    return view;
}

inline void copy_floats(const Cpu& /*cpu*/, float* target, const float* source, Index count) {
    std::copy_n(source, count, target);
}

/// A band stays in the second-level caches, and is enough work to hand out to the threads.
inline BandRule band_rule(const Cpu& cpu) {
    return {true, to_size(cpu.threads()) * (std::size_t{192} << 10U)};
}

/// The threads for work on the host that goes with `device`.
template <class Device>
Cpu host_threads(const Device& device) {
    if constexpr (std::is_base_of_v<Cpu, Device>) {
        return device;
    } else {
        return {};
    }
}

}  // namespace detail
}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/device.ipp"
#endif
