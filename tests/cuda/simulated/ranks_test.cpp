// The NCCL policy against its stand-in.
#include "cuda/fixture.cuh"
#include "runeline/train/nccl.cuh"
#include "support/tiny_reader.hpp"

namespace ranks_test {

using namespace support;
using namespace std::chrono_literals;

/// Three ranks that behave, until a test says otherwise.
struct Ranks {
    Ranks() {
        others.one_never_joins = others.one_hangs = others.one_has_died = false;
        others.sums_left = others.aborts = others.orderly_exits = 0;
    }

    [[nodiscard]] rl::Nccl join(const rl::Patience& patience = 10s) const {
        return {device, rl::Nccl::make_id(), 0, 3, patience};
    }

    simt::OtherRanks& others = simt::other_ranks();
    OwnGpu device;
    DeviceArray<double, OwnGpu> doubles{device, std::vector{0.5}};
};

TEST_CASE_FIXTURE(Ranks, "NCCL's sums reach the device's arrays, and a clean exit leaves in order") {
    const DeviceArray floats(device, std::vector{1.0F, 2.0F});
    {
        const rl::Nccl nccl = join();
        CHECK(rl::Communicator<rl::Cuda<rl::Cudnn>>(nccl).ranks() == 3);
        nccl.start_sum(device, floats.data(), 2);
        nccl.sum(device, doubles.data(), 1);
        nccl.wait(device);
    }
    CHECK((floats.values() == std::vector{3.0F, 6.0F} && doubles.values() == std::vector{1.5}));
    CHECK((others.orderly_exits == 1 && others.aborts == 0));
}

TEST_CASE_FIXTURE(Ranks, "a rank that fails aborts, and does not wait for the others") {
    const auto fail = [&] {
        const rl::Nccl nccl = join();
        rl::throw_invalid("no more data");
    };
    CHECK_REFUSED("no more data", fail());
    CHECK((others.orderly_exits == 0 && others.aborts == 1));
}

TEST_CASE_FIXTURE(Ranks, "a rank that never joins ends the others' start") {
    others.one_never_joins = true;
    CHECK_FAILS(rl::RankLost, "rank 0 has waited 0.05 s for the other ranks", join(50ms));
    CHECK(others.aborts == 1);
}

TEST_CASE_FIXTURE(Ranks,
                  "a rank that dies or hangs frees a thread that is stuck in CUDA, and every later call says so") {
    const rl::Nccl nccl = join(200ms);
    const char* cause = "has waited 0.2 s";
    SUBCASE("it hangs") {
        others.one_hangs = true;
    }
    SUBCASE("it dies") {
        others.one_has_died = true;
        cause = "remote process exited";
    }
    CHECK_FAILS(rl::RankLost, cause, (nccl.sum(device, doubles.data(), 1), device.synchronize(), nccl.wait(device)));
    CHECK_FAILS(rl::RankLost, cause, nccl.sum(device, doubles.data(), 1));
    CHECK(others.aborts == 1);
}

TEST_CASE_FIXTURE(Ranks, "a rank that is told to stop is freed while it is stuck in CUDA") {
    rl::Patience patience = 1h;
    patience.gives_up = [] { return true; };
    const rl::Nccl nccl = join(patience);
    others.one_hangs = true;
    CHECK_FAILS(rl::RankLost, "was told to stop",
                (nccl.sum(device, doubles.data(), 1), device.synchronize(), nccl.wait(device)));
}

TEST_CASE_FIXTURE(Ranks, "a rank that is lost in the middle of a step leaves all tensors as the step before did") {
    rl::Trainer<TinyReader, OwnGpu> trainer(tiny_options, {}, {}, device, join());
    Bars(1).train(trainer);
    const rl::Weights before = trainer.weights();
    others.sums_left = 3;
    others.one_has_died = true;
    CHECK_FAILS(rl::RankLost, "Another rank may have died", Bars(2).train(trainer));
    CHECK((trainer.steps() == 1 && trainer.weights() == before));
}

}  // namespace ranks_test
