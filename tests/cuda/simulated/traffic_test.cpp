// What the device asks of the runtime and of cuDNN, counted by their stand-ins.
#include <dlfcn.h>

#include <set>

#include "cuda/engine_checks.cuh"
#include "cuda/simulated/pretence.hpp"
#include "support/heap_counter.hpp"
#include "support/memory_cases.hpp"

namespace traffic_test {

int libraries_opened = 0;

extern "C" void* dlopen(const char* file, int mode) noexcept {
    ++libraries_opened;
    return reinterpret_cast<void* (*)(const char*, int)>(dlsym(RTLD_NEXT, "dlopen"))(file, mode);
}

using namespace support;
using VendorGpu = rl::Cuda<rl::Cudnn>;
using Calls = std::set<std::string>;

template <class Work>
Calls vendor_calls_of(const Work& work) {
    const std::vector<std::string> calls = traffic_of(work).vendor_calls;
    return {calls.begin(), calls.end()};
}

TEST_CASE_TEMPLATE("warm inference neither allocates nor waits, at any smaller shape", Device, OwnGpu, VendorGpu) {
    rl::Runner<Device> runner{rl::Model<TinyReader, Device>(tiny_options)};
    const Bars lines(1);
    runner(lines.view, lines.widths);
    const simt::Machine traffic = traffic_of([&] {
        runner(lines.view, lines.widths);
        runner(rl::View(lines.pixels.data(), {3, 1, 8, 22}));
    });
    CHECK(traffic.launches > 0);
    CHECK(traffic.allocations + traffic.synchronizations + traffic.pageable_uploads == 0);
}

TEST_CASE_TEMPLATE("a warm call of crnn is one graph launch" * doctest::test_suite("large"), Device, OwnGpu,
                   VendorGpu) {
    rl::Runner runner{rl::Model<rl::models::Crnn, Device>({rl::Input::image(1, 32), 37})};
    const std::vector<float> pixels(std::size_t{32} * 4);
    const auto read = [&] { runner(rl::View(pixels.data(), {1, 1, 32, 4})); };
    CHECK(traffic_of(read).graph_launches == 0);
    read();
    const simt::Machine warm = traffic_of(read);
    CHECK((warm.graph_launches == 1 && warm.launches == 0 && warm.kernels_run > 10));
    CHECK(warm.allocations + warm.synchronizations + warm.pageable_uploads == 0);
}

TEST_CASE("ten thousand calls of changing widths grow nothing, and those of one line nearly all find a graph") {
    using Net = rl::Sequential<rl::Columns, rl::Tanh>;
    rl::Runner runner{rl::Model<Net, OwnGpu>({rl::Input::image(1, 1)})};
    const std::vector<float> pixels(2000);
    rl::Random random(1);
    const auto read = [&](int calls, Index most_lines) {
        for (int call = 0; call < calls; ++call) {
            runner(rl::View(pixels.data(), {random.integer(1, most_lines), 1, 1, random.integer(16, 1000)}));
            REQUIRE(simt::machine().live_graphs <= runner.plan({2, 1, 1, 1000}).graphs().graphs);
        }
    };
    runner.reserve({2, 1, 1, 1000});
    read(1000, 2);
    const std::size_t blocks = live_heap_blocks();
    const simt::Machine lone = traffic_of([&] { read(5000, 1); });
    const simt::Machine mixed = traffic_of([&] { read(5000, 2); });
    CHECK((lone.graph_launches > 4900 && lone.allocations + mixed.allocations == 0));
    // The stand-in keeps its graphs on the heap, and their number varies. A leak would take a block a call.
    CHECK(live_heap_blocks() < blocks + 1000);
}

TEST_CASE("a call whose recording fails still runs, and is recorded later") {
    using Net = rl::Sequential<rl::Gru<129>>;
    rl::Runner runner{rl::Model<Net, OwnGpu>({rl::Input::sequence(1)})};
    const Pretence machine;
    const std::vector<float> values(20, 1);
    const auto read = [&](Index frames) { return memory_cases::output_of(runner, {values.data(), {2, frames, 1}}); };
    const std::vector<float> cold = read(10);
    machine->breaks_captures = true;
    CHECK((read(10) == cold && read(10) == cold && machine->live_graphs == 0));
    machine->breaks_captures = false;
    for (int call = 0; call < 64; ++call) {
        read(10);
    }
    CHECK((machine->live_graphs == 1 && read(10) == cold));
}

TEST_CASE("graphs keep within their launches, and only a shape that keeps coming pushes another out") {
    const Pretence machine;
    OwnGpu device;
    rl::detail::gpu::Graphs graphs(device);
    const DeviceArray mark(device, std::vector<std::uint32_t>{0});
    const auto graph_launches = [&](Index launches, int calls) {
        const auto work = [&](const rl::detail::AnyDevice& on) {
            const auto kernels = on.make_graphs();
            for (Index launch = 0; launch < (on.handle() == &device ? 0 : launches); ++launch) {
                kernels->spoil_if(mark.data(), nullptr, 1);
            }
        };
        return traffic_of([&] {
                   for (int call = 0; call < calls; ++call) {
                       graphs.run(std::array{rl::Shape{launches}}, false, work);
                   }
               })
            .graph_launches;
    };
    CHECK((graph_launches(1500, 2) == 1 && graph_launches(1501, 2) == 1));
    CHECK((graph_launches(1502, 65) == 0 && graph_launches(1500, 1) == 1));
    CHECK((graph_launches(1502, 1) == 1 && graph_launches(1501, 1) == 0));
    CHECK((graph_launches(4097, 70) == 0 && machine->live_graphs == 2));
}

TEST_CASE("work on a second GPU looks for the driver once, and not at each launch") {
    const OwnGpu second({1});
    const DeviceArray values(second, std::vector<float>(4));
    const int before = libraries_opened;
    for (int call = 0; call < 10; ++call) {
        second.clear(values.data(), 4);
    }
    CHECK(libraries_opened == before);
    static_cast<void>(rl::detail::SharedLibrary("libnone.so", "none"));
    CHECK(libraries_opened == before + 1);
}

TEST_CASE("kernels read registered host memory at the address that the GPU has for it") {
    const rl::detail::gpu::PinnedMemory pinned = rl::detail::gpu::allocate_pinned(6 * sizeof(float));
    auto* const scores = reinterpret_cast<float*>(pinned.get());
    std::copy_n(std::array<float, 6>{0, 3, 0, 0, 0, 3}.begin(), 6, scores);
    const Pretence machine;
    machine->pinned_shift = 3 * sizeof(float);
    CHECK(rl::Decoder<OwnGpu>()(rl::CudaView<const float>(scores, {1, 3}))[0][0].labels[0] == 2);
}

TEST_CASE("the cuDNN engine gives 16-bit operands to cuDNN and cuBLAS") {
    const Bars lines(1);
    rl::Runner runner{rl::Model<TinyReader, VendorGpu>(tiny_options, VendorGpu({0, rl::Precision::fp16}))};
    CHECK(vendor_calls_of([&] { runner(lines.view, lines.widths); }) == Calls{"convolution 16-bit", "gemm 16-bit"});
}

TEST_CASE_TEMPLATE("a warm training step waits only to return its losses and norm", Device, OwnGpu, VendorGpu) {
    rl::Trainer<TinyReader, Device> trainer(tiny_options);
    trainer.reserve({8, 1, 8, 40}, rl::CtcLoss{});
    const simt::Machine traffic = traffic_of([&] { Bars(2).train(trainer); });
    CHECK(traffic.allocations + traffic.pageable_uploads == 0);
    CHECK(traffic.synchronizations == 2);
    CHECK(traffic.downloaded_bytes == (8 + 1) * sizeof(float));
}

TEST_CASE("decoding takes two launches at any length, and returns only labels and scores") {
    const OwnGpu device;
    rl::Random random(1);
    const DeviceArray scores(device, normal_values(Index{2} * 90 * 500, random));
    for (const int beam : {0, 10}) {
        rl::Decoder<OwnGpu> decoder({beam}, device);
        decoder(scores.view({2, 90, 500}));
        for (const Index frames : {1, 90}) {
            const simt::Machine traffic = traffic_of([&] { decoder(scores.view({2, frames, 500})); });
            CHECK((traffic.launches == 2 && traffic.synchronizations == 1 && traffic.allocations == 0));
            CHECK(traffic.downloaded_bytes <= 2 * to_size(frames) * sizeof(rl::Label) + 3 * rl::buffer_alignment);
        }
    }
}

TEST_CASE("the cuDNN engine uses cuDNN and cuBLAS in every pass, but for ragged batch-norm") {
    const Bars lines(1);
    const auto train = [&](rl::Precision precision, std::span<const std::int32_t> widths) {
        using Net = rl::Sequential<rl::Conv2d<2>, TinyReader>;
        rl::Trainer<Net, VendorGpu> trainer(tiny_options, {}, {}, VendorGpu({0, precision}));
        return vendor_calls_of([&] { trainer.step(lines.view, widths, rl::CtcLoss{lines.targets}); });
    };
    CHECK(train(rl::Precision::full, {}) == Calls{"convolution", "input gradient", "filter gradient", "gemm", "pool",
                                                  "pool gradient", "batch-norm", "batch-norm gradient"});
    CHECK(train(rl::Precision::tf32, lines.widths) == Calls{"convolution tf32", "input gradient tf32",
                                                            "filter gradient tf32", "gemm tf32", "pool",
                                                            "pool gradient"});
}

TEST_CASE("a convolution for which cuDNN wants more than the plan reserved runs on the own kernel") {
    const Pretence machine;
    machine->cudnn_workspace_bytes = std::size_t{1} << 29U;
    const VendorGpu device;
    const Calls calls = vendor_calls_of(
        [&] { network_cases::check_on_images<rl::Arena, network_cases::Convolutions>("convolutions", device); });
    CHECK((device.fallbacks().over_workspace > 0 && device.fallbacks().declined == 0));
    CHECK(calls.count("convolution") + calls.count("input gradient") + calls.count("filter gradient") == 0);
}

}  // namespace traffic_test
