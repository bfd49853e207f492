#include "runeline/io/checkpoint.hpp"

#include "runeline/io/model_file.hpp"
#include "support/files.hpp"
#include "support/tiny_reader.hpp"

namespace checkpoint_test {

using namespace support;
using Reader = rl::Trainer<TinyReader, rl::Cpu, rl::Arena, rl::AnyOptimizer>;

Reader trained(Reader trainer, Index until) {
    while (trainer.steps() < until) {
        Bars(to_size(trainer.steps())).train(trainer);
    }
    return trainer;
}

TEST_CASE_FIXTURE(ScratchFolder, "training goes on from a checkpoint bit for bit, with every optimiser") {
    for (const rl::AnyOptimizer& optimizer :
         std::vector<rl::AnyOptimizer>{rl::AdamW{}, rl::Sgd{0.01, 0.9}, rl::Adadelta{}}) {
        const auto fresh = [&] { return Reader(tiny_options, {optimizer, rl::StepDecay{2, 0.5}, 5, {"1"}}); };
        rl::save_checkpoint(*this / "c", trained(fresh(), 3), {{"row", "17"}});
        const rl::Checkpoint checkpoint(*this / "c");
        Reader resumed = fresh();
        checkpoint.restore(resumed);
        CHECK((checkpoint.steps() == 3 && checkpoint.notes() == rl::CheckpointNotes{{"row", "17"}}));
        CHECK(trained(std::move(resumed), 6).weights() == trained(fresh(), 6).weights());
    }
}

TEST_CASE_FIXTURE(ScratchFolder, "a checkpoint that does not fit, or is damaged, changes nothing") {
    rl::save_checkpoint(*this / "c", trained(Reader(tiny_options), 1));
    std::string bytes = contents_of(*this / "c");
    bytes.end()[-3] ^= 1;
    Reader trainer(tiny_options);
    Reader other_optimizer(tiny_options, {rl::Sgd{}});
    Reader other_classes({tiny_options.input, 6, 1});
    CHECK_FILE_REFUSED("is damaged", rl::Checkpoint(write("damaged", bytes)).restore(trainer));
    CHECK((trainer.steps() == 0 && trainer.weights() == rl::initial_weights<TinyReader>(tiny_options)));
    CHECK_FILE_REFUSED("its optimizer is adamw, but the trainer's is sgd",
                       rl::Checkpoint(*this / "c").restore(other_optimizer));
    CHECK_FILE_REFUSED("another network", rl::Checkpoint(*this / "c").restore(other_classes));
    CHECK_FILE_REFUSED("this is a model file", rl::Checkpoint(in_repository("examples/data/latin.safetensors")));
}

TEST_CASE("a checkpoint of each format version goes on as its run would have") {
    using Net = rl::Sequential<rl::Linear<2, rl::NoBias>, rl::BatchNorm<>>;
    // No column of targets sums to zero: the gradient of its bias would be rounding noise, which AdamW magnifies.
    const std::vector<float> values{1, 2, -3, 4, 5, -7, 0, 1};
    const auto after_step = [&](rl::Trainer<Net>& trainer, Index step) {
        while (trainer.steps() < step) {
            trainer.step(rl::View(values.data(), {3, 2}), {}, rl::MeanSquaredError{{values.data() + 1, {3, 2}}});
        }
        return trainer.weights();
    };
    rl::Trainer<Net> unbroken({rl::Input::vector(2)}, {{.learning_rate = 0.1}});
    for (const char* file : {"tests/fixtures/checkpoint-v1.safetensors", "tests/fixtures/checkpoint-v2.safetensors"}) {
        rl::Trainer<Net> resumed({rl::Input::vector(2)}, {{.learning_rate = 0.1}});
        rl::Checkpoint(in_repository(file)).restore(resumed);
        CHECK(resumed.steps() == 3);
        for (const auto& [name, weight] : after_step(resumed, 5)) {
            CHECK(largest_difference(weight.values, after_step(unbroken, 5).at(name).values) < 1e-4);
        }
    }
}

}  // namespace checkpoint_test
