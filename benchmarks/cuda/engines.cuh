// The engines that a table has a pair of columns for.
#pragma once

#include <cstdio>
#include <optional>

#include "timing.cuh"

namespace benchmarks {

class Engines {
public:
    /// A cuDNN that does not open costs its own columns only.
    Engines(rl::Precision precision, bool with_cudnn) : own_({0, precision}) {
        if (with_cudnn) {
            open_cudnn();
        }
    }

    [[nodiscard]] const char* precision() const {
        return own_.precision() == rl::Precision::full ? "full"
                                                       : (own_.precision() == rl::Precision::tf32 ? "tf32" : "half");
    }

    /// Calls `visit(name, device)` for each engine. If a pass fell back, that is printed, since its time is not
    /// cuDNN's.
    template <class Visit>
    void for_each(const Visit& visit) const {
        visit("own", own_);
#ifdef RUNELINE_HAS_CUDNN
        if (vendor_) {
            const std::int64_t before = vendor_->fallbacks().total();
            visit("cudnn", *vendor_);
            if (const std::int64_t count = vendor_->fallbacks().total() - before; count > 0) {
                std::printf("  (%s passes fell back)", std::to_string(count).c_str());
            }
        }
#endif
    }

private:
#ifdef RUNELINE_HAS_CUDNN
    void open_cudnn() {
        try {
            vendor_.emplace(rl::CudaOptions{0, own_.precision()});
        } catch (const rl::CudaError& error) {
            std::printf("Skipped cuDNN: %s\n", error.what());
        }
    }

    std::optional<rl::Cuda<rl::Cudnn>> vendor_;
#else
    static void open_cudnn() {
        std::printf("Skipped cuDNN: this program was built without it.\n");
    }
#endif

    rl::Cuda<> own_;
};

}  // namespace benchmarks
