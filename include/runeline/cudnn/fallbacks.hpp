// The count of what the cuDNN engine left to the library's own kernels.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include "runeline/core/error.hpp"

namespace runeline {

/// The passes of convolutions, products, pools and batch-norms that ran on the library's own kernels, by cause. Their
/// results are right, but their times are not cuDNN's.
struct CudnnFallbacks {
    /// cuDNN or cuBLAS answered that it does not support the pass.
    std::int64_t declined = 0;
    /// cuDNN asked for more workspace than the plan reserved.
    std::int64_t over_workspace = 0;
    /// The engine cannot describe the pass to them, as with uneven padding or batch-norm over ragged widths.
    std::int64_t inexpressible = 0;

    [[nodiscard]] std::int64_t total() const { return declined + over_workspace + inexpressible; }

    friend bool operator==(const CudnnFallbacks&, const CudnnFallbacks&) = default;
};

/// One sentence with the total and the count of each cause.
inline std::string to_string(const CudnnFallbacks& fallbacks) {
    return message(fallbacks.total(), fallbacks.total() == 1 ? " pass" : " passes",
                   " fell back from cuDNN to Runeline's own kernels: ", fallbacks.declined, " declined, ",
                   fallbacks.over_workspace, " over the planned workspace, ", fallbacks.inexpressible,
                   " that cannot be described to it");
}

namespace detail {

/// Counts fallbacks from any thread, and hands the final counts to a callback when it is destroyed.
class FallbackCounter {
public:
    using Cause = std::int64_t CudnnFallbacks::*;
    using Callback = std::function<void(const CudnnFallbacks&)>;

    FallbackCounter() = default;
    FallbackCounter(const FallbackCounter&) = delete;
    FallbackCounter& operator=(const FallbackCounter&) = delete;

    ~FallbackCounter() {
        if (on_close_) {
            on_close_(counts_);
        }
    }

    void add(Cause cause) {
        const std::scoped_lock lock(mutex_);
        ++(counts_.*cause);
    }

    [[nodiscard]] CudnnFallbacks counts() const {
        const std::scoped_lock lock(mutex_);
        return counts_;
    }

    void on_close(Callback callback) {
        const std::scoped_lock lock(mutex_);
        on_close_ = std::move(callback);
    }

private:
    mutable std::mutex mutex_;
    CudnnFallbacks counts_;
    Callback on_close_;
};

}  // namespace detail
}  // namespace runeline
