// Linux's control groups, through which containers and job schedulers limit a process's cores and memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>

#include "runeline/core/attributes.hpp"
#include "runeline/core/detail/system_file.hpp"

namespace runeline::detail {

struct ControlGroupPlaces {
    /// Has a line "number:controllers:group" for each hierarchy. That of version 2 names no controller.
    const char* membership = "/proc/self/cgroup";
    /// Version 2 is mounted here, and version 1 in a folder for each controller.
    const char* mount = "/sys/fs/cgroup";
};

/// The process's group in one hierarchy, and then each of its parents. It allocates nothing.
class ControlGroup {
public:
    /// @param controller such as "cpu" for version 1, and empty for version 2.
    RUNELINE_COLD ControlGroup(const ControlGroupPlaces& places, std::string_view controller)
        : membership_(places.membership),
          mount_(places.mount),
          controller_(controller),
          group_(group_in(membership_.text(), controller)) {
        // A container may have only a part of the hierarchy mounted, and so lack the first folders of the group's name.
        while (!group_.empty() && !system_path_exists(path_of("").data())) {
            group_.remove_prefix((std::min)(group_.find('/', 1), group_.size()));
        }
    }
    ControlGroup(const ControlGroup&) = delete;
    ControlGroup& operator=(const ControlGroup&) = delete;

    [[nodiscard]] SystemFile file(const char* name) const { return SystemFile(path_of(name).data()); }

    /// Moves to the parent group. Returns false if there is none.
    bool go_to_parent() {
        const std::size_t slash = group_.rfind('/');
        group_ = group_.substr(0, slash);
        return slash != std::string_view::npos;
    }

private:
    /// Removes the text up to the first `separator`, and returns it.
    static std::string_view take_until(std::string_view& text, char separator) {
        const std::string_view taken = text.substr(0, text.find(separator));
        text.remove_prefix((std::min)(taken.size() + 1, text.size()));
        return taken;
    }

    /// "/a/b", or empty for the root.
    static std::string_view group_in(std::string_view membership, std::string_view controller) {
        while (!membership.empty()) {
            std::string_view line = take_until(membership, '\n');
            take_until(line, ':');
            std::string_view controllers = take_until(line, ':');
            do {
                if (take_until(controllers, ',') == controller) {
                    return line.substr(0, line == "/" ? 0 : line.size());
                }
            } while (!controllers.empty());
        }
        return "";
    }

    [[nodiscard]] RUNELINE_COLD std::array<char, 4096> path_of(const char* name) const {
        std::array<char, 4096> path{};
        const int length =
            std::snprintf(path.data(), path.size(), "%s/%.*s%.*s/%s", mount_, static_cast<int>(controller_.size()),
                          controller_.data(), static_cast<int>(group_.size()), group_.data(), name);
        return length < static_cast<int>(path.size()) ? path : std::array<char, 4096>{};
    }

    SystemFile membership_;
    const char* mount_;
    std::string_view controller_;
    /// Points into `membership_`.
    std::string_view group_;
};

/// `cores`, or fewer if the process's group or a parent has a smaller quota. Part of a core counts as one.
RUNELINE_COLD inline int cores_within_quota(int cores, const ControlGroupPlaces& places = {}) {
    auto allowed = static_cast<std::size_t>(cores);
    const auto apply = [&](std::optional<std::size_t> quota, std::optional<std::size_t> period) {
        if (quota > 0U && period > 0U) {
            allowed = (std::min)(allowed, (*quota - 1) / *period + 1);
        }
    };
    ControlGroup version_1(places, "cpu");
    do {
        apply(version_1.file("cpu.cfs_quota_us").number(), version_1.file("cpu.cfs_period_us").number());
    } while (version_1.go_to_parent());
    ControlGroup version_2(places, "");
    do {
        const SystemFile limit = version_2.file("cpu.max");
        apply(limit.number(), limit.number_at(limit.text().find(' ')));
    } while (version_2.go_to_parent());
    return static_cast<int>(allowed);
}

}  // namespace runeline::detail
