// Records a runner's warm calls as CUDA graphs, and keeps a bounded set of them.
#pragma once

#include <algorithm>
#include <array>
#include <exception>
#include <vector>

#include "runeline/cuda/detail/simt/launch.cuh"
#include "runeline/ops/detail/any_device.hpp"

namespace runeline::detail::gpu {

struct GraphPolicy {
    /// Eight widths for each doubling, from 16 to 4,096.
    static constexpr Index most_graphs = 64;
    static constexpr Index most_launches = 4096;
    /// A shape whose recording failed, or found no room, is tried again after this many calls. Only then may it push
    /// others out, so that a set that is too small costs few recordings.
    static constexpr Index calls_between_tries = 64;
    /// What the driver is allowed for each launch of a graph. It does not say what it takes.
    static constexpr std::size_t bytes_per_launch = std::size_t{8} << 10U;
};

inline GraphBudget graph_budget_of(const Cuda<>& device) {
    if (!context_of(device).allows_graphs) {
        return {};
    }
    return {GraphPolicy::most_graphs, GraphPolicy::most_launches,
            to_size(GraphPolicy::most_launches) * GraphPolicy::bytes_per_launch};
}

using OwnedGraph = std::unique_ptr<std::remove_pointer_t<cudaGraph_t>, Release<cudaGraphDestroy>>;
using ExecutableGraph = std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, Release<cudaGraphExecDestroy>>;

/// The graph of what `work` queues on `stream`. Null if that fails, as when another thread waits for the whole GPU
/// meanwhile. Nothing has run then, so the work can be queued again.
template <class Work>
OwnedGraph capture(cudaStream_t stream, const Work& work) {
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "starting to record a graph");
    std::exception_ptr failure;
    try {
        work();
    } catch (...) {
        failure = std::current_exception();
    }
    cudaGraph_t graph = nullptr;
    const bool ended = cudaStreamEndCapture(stream, &graph) == cudaSuccess;
    OwnedGraph owned(graph);
    if (failure || !ended) {
        static_cast<void>(cudaGetLastError());
        return nullptr;
    }
    return owned;
}

struct SpoilValue {
    const std::uint32_t* mark;
    float* values;

    RUNELINE_DEVICE void operator()(Index index) const {
        if (*mark != 0) {
            values[index] = not_a_number;
        }
    }
};

/// A shape is run directly the first time, and recorded the second. The one that was used longest ago makes room.
template <class Engine>
class Graphs final : public AnyGraphs {
public:
    /// The device must outlive it.
    explicit Graphs(Cuda<Engine>& device) : device_(device) {}

    void run(std::span<const Shape> inputs, bool ragged, FunctionRef<void(const AnyDevice&)> steps) override {
        const CurrentGpu current(device_.ordinal());
        Entry& entry = bring_to_front(inputs, ragged);
        if (entry.graph == nullptr && ++entry.calls % GraphPolicy::calls_between_tries == 2) {
            record(entry, steps);
        }
        if (entry.graph != nullptr) {
            check_cuda(cudaGraphLaunch(entry.graph.get(), device_.stream()), "launching a graph");
        } else {
            steps(DeviceReference<Cuda<Engine>>(device_));
        }
    }

    void clear() override {
        for (Entry& entry : entries_) {
            entry.forget();
        }
    }

    [[nodiscard]] bool is_captured() const override {
        const CurrentGpu current(device_.ordinal());
        return is_capturing(device_.stream());
    }

    void spoil_if(const std::uint32_t* mark, float* values, Index count) const override {
        for_each_index(device_, count, SpoilValue{mark, values});
    }

private:
    struct Entry {
        std::vector<Shape> inputs;
        bool ragged = false;
        Index calls = 0;
        Index launches = 0;
        ExecutableGraph graph;

        void forget() {
            calls = 0;
            launches = 0;
            graph.reset();
        }
    };

    Entry& bring_to_front(std::span<const Shape> inputs, bool ragged) {
        auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
            return entry.ragged == ragged &&
                   std::equal(inputs.begin(), inputs.end(), entry.inputs.begin(), entry.inputs.end());
        });
        if (found == entries_.end()) {
            --found;
            found->forget();
            found->inputs.assign(inputs.begin(), inputs.end());
            found->ragged = ragged;
        }
        std::rotate(entries_.begin(), found, found + 1);
        return entries_.front();
    }

    /// Other threads may be using the device's stream, so the work is recorded on a private one.
    void record(Entry& entry, FunctionRef<void(const AnyDevice&)> steps) {
        if (recording_stream_ == nullptr) {
            recording_stream_ = make_stream(cudaStreamNonBlocking);
        }
        Index launches = 0;
        Cuda<Engine> recorder = device_;
        redirect(recorder, {recording_stream_.get(), &launches});
        const OwnedGraph graph = capture(recorder.stream(), [&] { steps(DeviceReference<Cuda<Engine>>(recorder)); });
        if (graph == nullptr || launches + (entry.calls == 2 ? held_launches() : 0) > GraphPolicy::most_launches) {
            return;
        }
        make_room_for(launches);
        cudaGraphExec_t executable = nullptr;
        if (cudaGraphInstantiateWithFlags(&executable, graph.get(), 0) != cudaSuccess) {
            static_cast<void>(cudaGetLastError());
            return;
        }
        entry.graph.reset(executable);
        entry.launches = launches;
    }

    [[nodiscard]] Index held_launches() const {
        Index launches = 0;
        for (const Entry& entry : entries_) {
            launches += entry.launches;
        }
        return launches;
    }

    void make_room_for(Index launches) {
        for (Entry& entry : entries_) {
            launches += entry.launches;
            if (launches > GraphPolicy::most_launches) {
                entry.forget();
            }
        }
    }

    Cuda<Engine>& device_;
    OwnedStream recording_stream_;
    /// The latest first.
    std::array<Entry, GraphPolicy::most_graphs> entries_;
};

template <class Engine>
std::unique_ptr<AnyGraphs> new_graphs(Cuda<Engine>& device) {
    return std::make_unique<Graphs<Engine>>(device);
}

}  // namespace runeline::detail::gpu
