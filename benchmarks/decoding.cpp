// Decoding and the CTC loss on one thread, over batch, frames, classes and beam. Beam 0 is greedy.
#include <benchmark/benchmark.h>

#include <runeline/cpu/read_once.hpp>
#include <runeline/ctc/decoder.hpp>
#include <runeline/ctc/loss.hpp>
#include <runeline/ctc/text_scorer.hpp>

#include "score_workloads.hpp"

namespace {

namespace rl = runeline;
using benchmarks::Workload;

struct Scores {
    Scores(const benchmark::State& state, Workload workload)
        : values(scores_of(workload, {state.range(0), state.range(1), state.range(2)})),
          view(values.data(), {state.range(0), state.range(1), state.range(2)}) {}

    template <class Work>
    void time(benchmark::State& state, const Work& work) const {
        for ([[maybe_unused]] auto iteration : state) {
            benchmark::DoNotOptimize(work());
        }
        state.SetBytesProcessed(state.iterations() * view.extents().elements() * std::int64_t{sizeof(float)});
    }

    std::vector<float> values;
    rl::View<const float> view;
};

rl::DecoderOptions options_of(const benchmark::State& state) {
    return {.beam = static_cast<int>(state.range(3)), .input = rl::ScoreKind::log_probabilities};
}

void reading(benchmark::State& state, rl::ReadOrder order) {
    const Scores scores(state, Workload::trained);
    scores.time(state, [&] { return rl::read_once(scores.values, order); });
}

void decoding(benchmark::State& state, Workload workload, rl::ScoreKind kind = rl::ScoreKind::log_probabilities,
              bool timings = false) {
    const Scores scores(state, workload);
    rl::Decoder decoder({options_of(state).beam, 1, 0, kind, timings}, rl::Cpu({.threads = 1}));
    scores.time(state, [&] { return decoder(scores.view); });
}

/// The classes are Chinese characters, and the pattern allows 200 of them.
void constrained(benchmark::State& state) {
    const Scores scores(state, Workload::trained);
    std::u32string characters;
    while (std::ssize(characters) + 1 < state.range(2)) {
        characters += static_cast<char32_t>(0x4E00 + characters.size());
    }
    rl::TextScorer scorer(rl::Alphabet::of_characters(rl::encode_utf8(characters)));
    scorer.set_constraint({.pattern = "[\\u4E00-\\u4EC7]{5,60}"});
    rl::Decoder decoder(options_of(state), rl::Cpu({.threads = 1}), scorer);
    scores.time(state, [&] { return decoder(scores.view); });
}

/// With its gradient, for the greedy transcripts.
void loss(benchmark::State& state, Workload workload) {
    const Scores scores(state, workload);
    rl::Decoder decoder;
    std::vector<rl::Labels> targets;
    for (const rl::Hypotheses& item : decoder(scores.view)) {
        targets.emplace_back(item[0].labels.begin(), item[0].labels.end());
    }
    std::vector<float> gradient(scores.values.size());
    rl::CtcEvaluator evaluator(rl::Cpu({.threads = 1}));
    scores.time(state, [&] { return evaluator({scores.view, {}}, {targets}, gradient.data()); });
}

void named(benchmark::internal::Benchmark* registered) {
    registered->ArgNames({"batch", "frames", "classes", "beam"})->Unit(benchmark::kMillisecond);
}

// NOLINTBEGIN(cert-err58-cpp)
BENCHMARK_CAPTURE(reading, in_order, rl::ReadOrder::start_to_end)
    ->Args({32, 80, 6625, 0})
    ->Args({32, 500, 32, 0})
    ->Apply(named);
BENCHMARK_CAPTURE(reading, in_four_places, rl::ReadOrder::four_quarters)
    ->Args({32, 80, 6625, 0})
    ->Args({32, 500, 32, 0})
    ->Apply(named);
BENCHMARK_CAPTURE(decoding, trained, Workload::trained)
    ->ArgsProduct({{32}, {80}, {5, 96, 6625}, {0, 10, 100}})
    ->Args({1, 80, 6625, 10})
    ->Apply(named);
BENCHMARK_CAPTURE(decoding, logits, Workload::trained, rl::ScoreKind::logits)
    ->ArgsProduct({{32}, {80}, {6625}, {0, 10}})
    ->Args({32, 500, 32, 0})
    ->Apply(named);
BENCHMARK_CAPTURE(decoding, early, Workload::early)->ArgsProduct({{32}, {25}, {1850}, {10, 100}})->Apply(named);
BENCHMARK_CAPTURE(decoding, speech, Workload::speech)
    ->ArgsProduct({{32}, {500, 5000}, {32}, {0, 10, 100}})
    ->Apply(named);
BENCHMARK_CAPTURE(decoding, timed, Workload::speech, rl::ScoreKind::log_probabilities, true)
    ->ArgsProduct({{32}, {500, 5000}, {32}, {10}})
    ->Apply(named);
BENCHMARK(constrained)->Args({32, 80, 6625, 10})->Apply(named);
BENCHMARK_CAPTURE(loss, trained, Workload::trained)->Args({32, 80, 6625, 0})->Apply(named);
BENCHMARK_CAPTURE(loss, speech, Workload::speech)->Args({32, 500, 32, 0})->Apply(named);
// NOLINTEND(cert-err58-cpp)

}  // namespace
