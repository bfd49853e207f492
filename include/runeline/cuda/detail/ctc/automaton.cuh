// A token automaton's tables in a GPU's memory.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runeline/cuda/device.cuh"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/detail/token_automaton.hpp"

namespace runeline::detail::gpu {

/// A part is uploaded only when it has been replaced, so new hot words or weights leave the language model alone.
class UploadedAutomaton {
public:
    TokenAutomaton view_of(const Cuda<>& device, const OwnedTokenAutomaton& host) {
        TokenAutomaton view = host.view();
        for (std::size_t part = 0; part < copies_.size(); ++part) {
            if (host.tables(part) != nullptr) {
                Track& track = OwnedTokenAutomaton::track_of(view, part);
                const Arrays arrays = upload(device, host.tables(part), copies_[part]);
                track = {{arrays.states, arrays.arcs},
                         arrays.starts,
                         arrays.symbols,
                         track.bounds == nullptr ? nullptr : arrays.bounds,
                         track.start,
                         track.weights};
            }
        }
        return view;
    }

private:
    struct Copy {
        /// Held, so that its address cannot come to mean other tables.
        std::shared_ptr<const TrackTables> source;
        GrowingBlock block;
    };

    struct Arrays {
        Arrays(BumpAllocator& allocator, const TrackTables& tables)
            : states(allocator.take<AutomatonState>(count_of(tables.automaton->states))),
              arcs(allocator.take<Arc>(count_of(tables.automaton->arcs))),
              starts(allocator.take<std::uint32_t>(count_of(tables.spellings.starts))),
              symbols(allocator.take<Symbol>(count_of(tables.spellings.symbols))),
              bounds(allocator.take(count_of(tables.bounds))) {}

        AutomatonState* states;
        Arc* arcs;
        std::uint32_t* starts;
        Symbol* symbols;
        float* bounds;
    };

    static Arrays upload(const Cuda<>& device, const std::shared_ptr<const TrackTables>& tables, Copy& copy) {
        const bool is_there = std::exchange(copy.source, nullptr) == tables;
        const auto arrays = copy.block.lay_out<Arrays>(device.memory(), *tables);
        const auto send = [&](void* target, const auto& values) {
            device.upload(target, values.data(), is_there ? 0 : values.size() * sizeof(values[0]));
        };
        send(arrays.states, tables->automaton->states);
        send(arrays.arcs, tables->automaton->arcs);
        send(arrays.starts, tables->spellings.starts);
        send(arrays.symbols, tables->spellings.symbols);
        send(arrays.bounds, tables->bounds);
        copy.source = tables;
        return arrays;
    }

    std::array<Copy, OwnedTokenAutomaton::parts> copies_;
};

}  // namespace runeline::detail::gpu
