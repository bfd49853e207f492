// Tells whether an object was made by this process, or inherited through fork().
#pragma once

#include "runeline/core/detail/platform.hpp"

namespace runeline::detail {

/// A child of `fork()` has its parent's memory but none of its threads, and locks stay as those threads left them.
/// The watch is a page that the kernel clears in the child, so asking costs one load. Without such pages it compares
/// process numbers.
class ForkWatch {
public:
    ForkWatch() {
        if (page_ != nullptr) {
            *page_ = 1;
        }
    }
    ForkWatch(const ForkWatch&) = delete;
    ForkWatch& operator=(const ForkWatch&) = delete;
    ~ForkWatch() { unmap_page(page_); }

    [[nodiscard]] bool is_inherited() const { return page_ != nullptr ? *page_ == 0 : process_ != process_number(); }

private:
    char* page_ = map_page_cleared_by_fork();
    std::int64_t process_ = process_number();
};

}  // namespace runeline::detail
