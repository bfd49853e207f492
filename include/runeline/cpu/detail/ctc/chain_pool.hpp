// Lists that share their beginnings, as links that each name the one before.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "runeline/core/error.hpp"

namespace runeline::detail {

using LinkId = std::uint32_t;

struct ChainPoolPolicy {
    /// The room of a new pool.
    static constexpr std::size_t first_links = 256;
    /// A pool is collected once it holds this many links more than twice what the last collection left.
    static constexpr std::size_t spare_links = 8192;
};

/// `Link` has a `LinkId parent`. Link 0 stands for "none", and a link always comes after its parent.
template <class Link>
class ChainPool {
public:
    void restart() {
        links_.resize(std::max<std::size_t>(links_.size(), ChainPoolPolicy::first_links));
        size_ = 1;
        collected_size_ = 0;
    }

    [[nodiscard]] LinkId size() const { return size_; }
    Link& operator[](LinkId link) { return links_[link]; }
    const Link& operator[](LinkId link) const { return links_[link]; }

    /// The compiler does not inline a `push_back` here, which costs a wide beam a tenth of its time.
    RUNELINE_ALWAYS_INLINE LinkId add(const Link link) {
        if (size_ == links_.size()) {
            links_.resize(2 * links_.size());
        }
        links_[size_] = link;
        return size_++;
    }

    /// Collecting only once the pool has doubled keeps the cost per link constant.
    [[nodiscard]] bool is_due() const { return size_ > 2 * collected_size_ + ChainPoolPolicy::spare_links; }

    /// Drops the links that no root leads through. `for_each_root(visit)` calls `visit(LinkId&)` once for each root.
    template <class ForEachRoot>
    void collect(const ForEachRoot& for_each_root) {
        new_ids_.assign(size_, 0);
        for_each_root([&](LinkId link) { new_ids_[link] = 1; });
        // Sweeps, and not walks up the chains, which would miss the cache at every link.
        for (LinkId link = size() - 1; link > 0; --link) {
            new_ids_[links_[link].parent] |= new_ids_[link];
        }
        new_ids_[0] = 0;
        LinkId kept = 1;
        for (LinkId link = 1, end = size(); link < end; ++link) {
            links_[kept] = links_[link];
            links_[kept].parent = new_ids_[links_[kept].parent];
            kept += std::exchange(new_ids_[link], kept);
        }
        require(kept < LinkId{1} << 30U, "the hypotheses hold 2^30 labels; decode shorter items or narrow the beam");
        size_ = kept;
        collected_size_ = kept;
        for_each_root([&](LinkId& link) { link = new_ids_[link]; });
    }

private:
    std::vector<Link> links_;
    LinkId size_ = 0;
    std::vector<LinkId> new_ids_;
    std::size_t collected_size_ = 0;
};

}  // namespace runeline::detail
