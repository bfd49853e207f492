// Holds threads and locks, which a child of fork() must neither use nor destroy.
#pragma once

#include <atomic>
#include <memory>

#include "runeline/core/attributes.hpp"
#include "runeline/core/detail/fork_watch.hpp"

namespace runeline::detail {

/// A `T` for each process, made when that process first asks for it. An inherited one is abandoned: its destructor
/// would wait for threads that the child does not have. Any number of threads may share this object.
template <class T>
class PerProcess {
public:
    PerProcess() = default;
    PerProcess(const PerProcess&) = delete;
    PerProcess& operator=(const PerProcess&) = delete;

    ~PerProcess() {
        if (is_own(current_)) {
            delete current_.load();
        }
    }

    /// This process's object, or null if it has not made one.
    [[nodiscard]] T* find() const {
        Watched* const found = current_;
        return is_own(found) ? &found->value : nullptr;
    }

    [[nodiscard]] T& get() {
        Watched* const found = current_;
        return is_own(found) ? found->value : replace(found);
    }

private:
    struct Watched {
        ForkWatch watch;
        T value;
    };

    static bool is_own(const Watched* watched) { return watched != nullptr && !watched->watch.is_inherited(); }

    /// Of threads that try at once, the first wins and the others take its object.
    RUNELINE_COLD T& replace(Watched* found) {
        auto made = std::make_unique<Watched>();
        return current_.compare_exchange_strong(found, made.get()) ? made.release()->value : found->value;
    }

    std::atomic<Watched*> current_{nullptr};
};

}  // namespace runeline::detail
