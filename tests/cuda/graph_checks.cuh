// What both engines must do with graphs: the runner's own, and those that its caller captures.
#pragma once

#include "cuda/engine_checks.cuh"
#include "support/memory_cases.hpp"

namespace support {

/// A device on a stream of the test's, and a graph that is captured from it.
template <class Device>
struct Capturing {
    explicit Capturing(rl::Precision precision = rl::Precision::full) : device({0, precision, stream.get()}) {}

    /// Ends the capture also if `work` throws.
    template <class Work>
    void capture(const Work& work) {
        REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
        const std::string error = error_of([&] { work(); });
        cudaGraph_t graph = nullptr;
        REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
        const rl::detail::gpu::OwnedGraph owned(graph);
        rl::require(error == "no error", error);
        cudaGraphExec_t made = nullptr;
        REQUIRE(cudaGraphInstantiateWithFlags(&made, graph, 0) == cudaSuccess);
        executable.reset(made);
    }

    [[nodiscard]] std::vector<float> replay(const rl::CudaView<const float>& output) const {
        REQUIRE(cudaGraphLaunch(executable.get(), stream.get()) == cudaSuccess);
        return download(device, output.data(), output.extents().elements());
    }

    rl::detail::gpu::OwnedStream stream = rl::detail::gpu::make_stream(cudaStreamNonBlocking);
    Device device;
    rl::detail::gpu::ExecutableGraph executable;
};

/// Lone lines share graphs by rounded width, and batches by shape whatever their lines' widths.
template <class Device>
void check_warm_calls(const Device& device) {
    const rl::Model<TinyReader, Device> model(tiny_options, device);
    rl::Runner warm(model);
    rl::Runner unrecorded(model, rl::Direct());
    for (std::uint64_t seed = 0; seed < 24; ++seed) {
        INFO("seed ", seed);
        const Bars lines(seed, seed % 3 == 0 ? 1 : 3);
        const Index width = seed % 3 == 0 ? 37 + static_cast<Index>(seed % 4) : 40;
        const rl::View<const float> batch(lines.view.data(), {lines.view.extent(0), 1, 8, width}, lines.view.strides());
        const std::span widths = std::span(lines.widths).first(seed % 3 == 1 ? 3 : 0);
        const std::vector<float> scores = memory_cases::output_of(warm, batch, widths);
        rl::Runner cold(model);
        CHECK((scores == memory_cases::output_of(cold, batch, widths)));
        CHECK(largest_difference(scores, memory_cases::output_of(unrecorded, batch, widths)) < 1e-5);
    }
}

/// `view_of(pixels)` gives a batch of the lines whose memory it has filled. Each call must give the same memory.
template <class Device, class ViewOf>
void check_capture_of(Capturing<Device>& user, const ViewOf& view_of) {
    const Bars first(1);
    Bars second(2);
    const rl::Model<TinyReader, Device> model(tiny_options, user.device);
    rl::Runner runner(model);
    runner.reserve({8, 1, 8, 40});
    const auto batch = view_of(first.pixels);
    rl::CudaView<const float> output;
    user.capture([&] { output = runner(batch, first.widths).values; });
    // These uploads go through all of the device's pinned buffers.
    static_cast<void>(DeviceArray(user.device, std::vector<char>(std::size_t{9} << 20U)));
    CHECK((user.replay(output) == scores_of(model, user.device, first.view, first.widths)));
    view_of(second.pixels);
    CHECK((user.replay(output) == scores_of(model, user.device, second.view, first.widths)));
}

template <class Device>
void check_captures() {
    Capturing<Device> user;
    const rl::Extents extents{8, 1, 8, 40};
    const std::size_t bytes = rl::detail::float_bytes(extents.elements());
    const OwnGpu producer;
    const rl::Block on_gpu = user.device.memory().allocate(bytes);
    check_capture_of(user, [&](const std::vector<float>& pixels) {
        user.device.upload(on_gpu.get(), pixels.data(), bytes);
        return rl::CudaView<const float>(rl::detail::floats_of(on_gpu), extents, rl::row_major_strides(extents),
                                         producer.space());
    });
    const rl::detail::gpu::PinnedMemory pinned = rl::detail::gpu::allocate_pinned(bytes);
    std::vector<std::byte> pageable(bytes);
    for (void* const memory : {pinned.get(), pageable.data()}) {
        check_capture_of(user, [&](const std::vector<float>& pixels) {
            return rl::View(static_cast<const float*>(std::memcpy(memory, pixels.data(), bytes)), extents);
        });
    }
}

}  // namespace support
