// Runs a block's threads as fibers. A thread that never waits costs no switch: its fiber goes on to the next thread.
#include <sanitizer/asan_interface.h>

#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "cuda_runtime.h"

namespace simt {
namespace {

using boost::context::fiber;
using boost::context::stack_context;

/// Stacks are kept for the next block. The odd size spreads their tops over the cache's sets.
struct ReusedStack {
    static constexpr std::size_t bytes = (std::size_t{256} << 10U) + 1280;
    using Memory = std::array<std::byte, bytes>;

    static std::vector<std::unique_ptr<Memory>>& spare() {
        static std::vector<std::unique_ptr<Memory>> stacks;
        return stacks;
    }

    static stack_context allocate() {
        if (spare().empty()) {
            spare().emplace_back(new Memory);  // NOLINT(modernize-make-unique): it would touch every page.
        }
        std::byte* top = spare().back().release()->data() + bytes;
        spare().pop_back();
        // A fiber's first frames never return, so the sanitizer's marks on them are still there.
        ASAN_UNPOISON_MEMORY_REGION(top - 4096, 4096);
        stack_context stack;
        stack.size = bytes;
        stack.sp = top;
        return stack;
    }

    static void deallocate(const stack_context& stack) {
        spare().emplace_back(reinterpret_cast<Memory*>(static_cast<std::byte*>(stack.sp) - bytes));
    }
};

struct Barrier {
    std::size_t expected = lanes;
    std::vector<fiber> waiting = {};
    /// A thread can be at most one round ahead of another, so what they share at a barrier needs two copies.
    std::size_t round = 0;
};

struct Warp {
    Barrier barrier;
    std::array<WarpBytes, 2> values{};
};

class Block {
public:
    Block(unsigned threads, const std::function<void()>& kernel) : kernel_(kernel), warps_(threads / lanes) {}

    void run() {
        next_thread_ = 0;
        barrier_.expected = blockDim.x;
        while (!ready_.empty() || next_thread_ < blockDim.x) {
            resume(ready_.empty() ? new_fiber() : take_ready());
        }
        if (barrier_.expected != 0) {
            std::fprintf(stderr, "simt: block %u is deadlocked with %zu threads waiting\n", blockIdx.x,
                         barrier_.expected);
            std::abort();
        }
    }

    bool wait_for_all(bool vote) {
        const std::size_t round = barrier_.round % 2;
        votes_[round] = vote || (votes_[round] && !barrier_.waiting.empty());
        arrive(barrier_);
        return votes_[round];
    }

    const WarpBytes& exchange(const LaneBytes& own, void (*finish)(const WarpBytes&)) {
        Warp& warp = warps_[threadIdx.x / lanes];
        auto& values = warp.values[warp.barrier.round % 2];
        values[threadIdx.x % lanes] = own;
        if (finish != nullptr && warp.barrier.waiting.size() + 1 == lanes) {
            finish(values);
        }
        arrive(warp.barrier);
        return values;
    }

private:
    fiber new_fiber() {
        return {std::allocator_arg, ReusedStack(), [this](fiber&& scheduler) {
                    scheduler_ = std::move(scheduler);
                    while (next_thread_ < blockDim.x) {
                        threadIdx.x = next_thread_++;
                        kernel_();
                        if (--barrier_.expected == barrier_.waiting.size()) {
                            release(barrier_);
                        }
                    }
                    return std::move(scheduler_);
                }};
    }

    /// The latest first, so that warps run far ahead of one another and a missing barrier shows.
    fiber take_ready() {
        fiber next = std::move(ready_.back());
        ready_.pop_back();
        return next;
    }

    void resume(fiber next) {
        if (fiber stopped = std::move(next).resume()) {
            reached_->waiting.push_back(std::move(stopped));
        }
    }

    void release(Barrier& barrier) {
        ++barrier.round;
        std::move(barrier.waiting.begin(), barrier.waiting.end(), std::back_inserter(ready_));
        barrier.waiting.clear();
    }

    void arrive(Barrier& barrier) {
        if (barrier.waiting.size() + 1 == barrier.expected) {
            release(barrier);
            return;
        }
        const unsigned own = threadIdx.x;
        reached_ = &barrier;
        scheduler_ = std::move(scheduler_).resume();
        threadIdx.x = own;
    }

    const std::function<void()>& kernel_;
    std::vector<Warp> warps_;
    Barrier barrier_;
    std::array<bool, 2> votes_{};
    unsigned next_thread_ = 0;
    std::vector<fiber> ready_;
    fiber scheduler_;
    /// Where the fiber that has just stopped waits.
    Barrier* reached_ = nullptr;
};

Block* running = nullptr;

}  // namespace

void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
    Block block(threads, kernel);
    running = &block;
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        block.run();
    }
    running = nullptr;
}

bool wait_for_block(bool vote) {
    return running->wait_for_all(vote);
}

const WarpBytes& exchange_bytes(const LaneBytes& own, void (*finish)(const WarpBytes&)) {
    return running->exchange(own, finish);
}

}  // namespace simt
