// Tells a process that keeps growing from one that grew once.
#pragma once

#include <optional>
#include <string>

#include "runeline/core/index.hpp"
#include "runeline/core/message.hpp"
#include "runeline/memory/memory_use.hpp"

namespace runeline::detail {

/// Watches the bytes of a process that the library does not account for. A rise is a new high, 4 MiB over the last.
/// Loading something large makes one or two rises, and only a leak makes many.
class GrowthWatch {
public:
    /// Returns a warning after 8 rises, and again each time that the growth has doubled.
    std::optional<std::string> observe(Index step, std::size_t process_bytes, std::size_t library_bytes) {
        if (library_bytes != library_bytes_ || process_bytes < start_bytes_) {
            *this = {};
            library_bytes_ = library_bytes;
            start_step_ = step;
            start_bytes_ = process_bytes;
            high_ = process_bytes;
        }
        if (process_bytes < high_ + rise_bytes) {
            return std::nullopt;
        }
        high_ = process_bytes;
        if (++rises_ < least_rises || high_ - start_bytes_ < 2 * reported_growth_) {
            return std::nullopt;
        }
        reported_growth_ = high_ - start_bytes_;
        return warning(step);
    }

private:
    static constexpr std::size_t rise_bytes = std::size_t{4} << 20U;
    static constexpr int least_rises = 8;

    [[nodiscard]] RUNELINE_COLD std::string warning(Index step) const {
        return message("the process has grown by ", bytes_text(reported_growth_), " to ", bytes_text(high_),
                       " between steps ", start_step_, " and ", step, ", while the library has held a steady ",
                       bytes_text(library_bytes_),
                       ". The growth is outside the trainer: look at the data source, for samples, batches or open "
                       "files that it keeps");
    }

    std::size_t library_bytes_ = 0;
    Index start_step_ = 0;
    std::size_t start_bytes_ = 0;
    std::size_t high_ = 0;
    int rises_ = 0;
    std::size_t reported_growth_ = 0;
};

}  // namespace runeline::detail
