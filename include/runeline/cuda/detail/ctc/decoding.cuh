// CTC decoding on the Cuda device: two launches and one download, whatever the number of frames. A constraint adds a
// launch for the unconstrained best, and undeclared padding or probabilities add a survey and a second decoding.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "runeline/cuda/detail/ctc/automaton.cuh"
#include "runeline/cuda/detail/ctc/beam_search.cuh"
#include "runeline/cuda/detail/ctc/frame_scan.cuh"
#include "runeline/cuda/detail/ctc/greedy_search.cuh"

namespace runeline::detail {
namespace gpu {

/// Where the results lie, both on the GPU and in the host's copy.
struct DecodedLayout {
    DecodedLayout(BumpAllocator& allocator, const Extents& scores, int n_best, bool constrained)
        : best(take(allocator, scores[0], scores[1], n_best)),
          unconstrained(take(allocator, constrained ? scores[0] : 0, scores[1], n_best)) {}

    static DecodedItems take(BumpAllocator& allocator, Index items, Index frames, int n_best) {
        return {allocator.take<ItemOutcome>(items), allocator.take<FoundHypothesis>(items * n_best),
                allocator.take<Label>(items * n_best * frames), n_best};
    }

    DecodedItems best;
    DecodedItems unconstrained;
};

struct DecodingWorkspace {
    /// Without a scorer a prefix needs only the top beam + 1 classes: one may repeat its last label, and the rest would
    /// fill the beam.
    DecodingWorkspace(BumpAllocator& allocator, const Extents& scores, const DecoderOptions& options, bool constrained)
        : results(allocator, scores, options.n_best, constrained),
          lengths(allocator.take<std::int32_t>(scores[0])),
          scanned{allocator.take<FrameSummary>(scores[0] * scores[1]),
                  allocator.take<RankedClass>(scores[0] * scores[1] * (options.beam + 1)), options.beam + 1},
          prefixes(
              allocator.take<PrefixTable::Entry>(scores[0] * narrow(PrefixTable::slots_for(scores[1], options.beam)))) {
    }

    DecodedLayout results;
    std::int32_t* lengths;
    ScannedFrames scanned;
    PrefixTable::Entry* prefixes;
};

struct LookTable {
    LookTable(BumpAllocator& allocator, Index frames) : looks(allocator.take<FrameLook>(frames)) {}

    FrameLook* looks;
};

/// Surveys the scores with a thread for each frame. Most threads stop at the second score.
template <class T>
struct LookAtFrames {
    FrameLooks<T> look_of;
    Index frames;
    FrameLook* looks;

    RUNELINE_DEVICE void operator()(Index index) const { looks[index] = look_of(index / frames, index % frames); }
};

template <class T>
struct CopyFrame {
    const T* row;
    Index stride;
    float* target;

    RUNELINE_DEVICE void operator()(Index label) const { target[label] = to_float(row[label * stride]); }
};

/// Fetches the one frame, so that the message can name the class and be the CPU's.
template <class T>
[[noreturn]] RUNELINE_COLD void reject_frame(const Cuda<>& device, const Scores<T>& scores, Index item, Index frame) {
    const Block copy = device.memory().allocate(float_bytes(scores.classes));
    for_each_index(device, scores.classes, CopyFrame<T>{scores.row(item, frame), scores.class_stride, floats_of(copy)});
    std::vector<float> row(to_size(scores.classes));
    device.download(row.data(), copy.get(), float_bytes(scores.classes));
    check_frame(row, scores.kind, item, frame);
    throw_invalid("item ", item, ", frame ", frame,
                  ": the scores changed while they were being decoded; give their view the "
                  "stream that writes them");
}

/// Some classes of one item, and their log-probabilities as [frame][column].
struct ColumnTable {
    ColumnTable(BumpAllocator& allocator, Index frames, Index column_count)
        : labels(allocator.take<Label>(column_count)),
          log_probabilities(allocator.take(frames * column_count)),
          count(column_count) {}

    Label* labels;
    float* log_probabilities;
    Index count;
};

template <class T>
struct GatherColumns {
    Scores<T> scores;
    Index item;
    const FrameSummary* summaries;
    ColumnTable columns;

    RUNELINE_DEVICE void operator()(Index index) const {
        const Index frame = index / columns.count;
        const FrameSummary summary = summaries[item * scores.frames + frame];
        const float score =
            to_float(scores.row(item, frame)[columns.labels[index % columns.count] * scores.class_stride]);
        columns.log_probabilities[index] =
            scores.kind == ScoreKind::probabilities ? logf(score) : score - summary.largest + summary.log_scale;
    }
};

}  // namespace gpu

template <class Engine, class Scorer>
class DecodeEngine<Cuda<Engine>, Scorer> {
public:
    static constexpr bool finds_timings = false;

    static_assert(
        std::is_same_v<Scorer, NoScorer> || requires(const Scorer& scorer) { token_automaton_of(scorer); },
        "a GPU's decoder takes a TextScorer or none; decode on the CPU with any other scorer");

    DecodeEngine(Cuda<Engine> device, const DecoderOptions& options) : device_(std::move(device)) {
        require(options.beam <= max_cuda_beam, "the beam is at most ", max_cuda_beam, " on a GPU, got ", options.beam,
                "; decode on the CPU for a wider one");
    }

    /// It first takes the scores for unpadded logits, as they mostly are, and the kernels report any sign that they
    /// are not. So the usual case waits for the GPU only once.
    template <class T>
    void decode(DecoderOptions& options, const Scorer& scorer, Ragged<const T, CudaSpace>& given,
                std::span<ItemResults> results) {
        given.values = prepared(device_, given.values, "the scores");
        const Extents& extents = given.values.extents();
        require(extents[2] <= Index{1} << gpu::Candidate::label_bits, "a GPU decodes at most 8,388,608 classes, got ",
                extents[2]);
        gpu::DecodedLayout found = run(options, scorer, given);
        if (std::any_of(found.best.outcomes, found.best.outcomes + extents[0],
                        [](const gpu::ItemOutcome& outcome) { return outcome.needs_survey; })) {
            survey(given, options.input);
            found = run(options, scorer, given);
        }
        for (Index item = 0; item < extents[0]; ++item) {
            if (const Index frame = found.best.outcomes[item].faulty_frame; frame >= 0) {
                gpu::reject_frame<T>(device_, {given.values, nullptr, options.input}, item, frame);
            }
            ItemResults& result = results[to_size(item)];
            collect(found.best, item, extents[1], options.timings, result.best);
            result.unconstrained.restart(0, false);
            if (min_match_of(scorer)) {
                collect(found.unconstrained, item, extents[1], options.timings, result.unconstrained);
            }
        }
    }

    /// The result lasts until the next call.
    template <class T>
    std::span<const float> log_probabilities(const DecoderOptions& options, const Ragged<const T, CudaSpace>& given,
                                             Index item, std::span<const Label> labels) {
        const auto columns =
            columns_.lay_out<gpu::ColumnTable>(device_.memory(), frames_of(given, item), count_of(labels));
        fetched_.resize(to_size(frames_of(given, item)) * labels.size());
        device_.upload(columns.labels, labels.data(), labels.size_bytes());
        for_each_index(device_, count_of(fetched_),
                       gpu::GatherColumns<T>{{given.values, nullptr, options.input}, item, summaries_, columns});
        device_.download(fetched_.data(), columns.log_probabilities, float_bytes(count_of(fetched_)));
        return fetched_;
    }

private:
    /// Decodes once, and gives the host's copy of the results.
    template <class T>
    gpu::DecodedLayout run(const DecoderOptions& options, const Scorer& scorer,
                           const Ragged<const T, CudaSpace>& given) {
        const Extents& extents = given.values.extents();
        const bool constrained = min_match_of(scorer).has_value();
        const auto workspace =
            workspace_.lay_out<gpu::DecodingWorkspace>(device_.memory(), extents, options, constrained);
        summaries_ = workspace.scanned.summaries;
        device_.upload(workspace.lengths, given.lengths.data(), given.lengths.size_bytes());
        const gpu::Scores<T> scores(given.values, given.lengths.empty() ? nullptr : workspace.lengths, options.input);
        search(options, scorer, scores, extents[0], workspace);
        const std::size_t bytes = workspace_bytes_of<gpu::DecodedLayout>(extents, options.n_best, constrained);
        const auto found = copy_.lay_out<gpu::DecodedLayout>(MemorySource(), extents, options.n_best, constrained);
        device_.download(found.best.outcomes, workspace.results.best.outcomes, bytes);
        return found;
    }

    template <class T>
    void survey(Ragged<const T, CudaSpace>& given, ScoreKind& kind) {
        const Index frames = given.values.extent(1);
        looks_.resize(to_size(given.values.extent(0) * frames));
        const auto table = look_table_.lay_out<gpu::LookTable>(device_.memory(), count_of(looks_));
        for_each_index(device_, count_of(looks_),
                       gpu::LookAtFrames<T>{FrameLooks<T>(given.values), frames, table.looks});
        device_.download(looks_.data(), table.looks, looks_.size() * sizeof(FrameLook));
        survey_.complete(given, kind, [&](Index item, Index frame) { return looks_[to_size(item * frames + frame)]; });
    }

    template <class T>
    void search(const DecoderOptions& options, const Scorer& scorer, const gpu::Scores<T>& scores, Index items,
                const gpu::DecodingWorkspace& workspace) {
        gpu::scan_frames(device_, scores, items, options.beam == 0 ? -1 : options.blank, workspace.scanned);
        if (options.beam == 0) {
            launch(device_, items,
                   gpu::GreedySearch<T>{scores, options.blank, workspace.scanned, workspace.results.best});
            return;
        }
        gpu::BeamProblem<T> problem{scores,
                                    options.blank,
                                    options.beam,
                                    options.pruning,
                                    workspace.scanned,
                                    workspace.prefixes,
                                    workspace.results.best};
        if constexpr (!std::is_same_v<Scorer, NoScorer>) {
            if (!is_empty(scorer)) {
                launch(device_, items,
                       gpu::SearchBeams<T, gpu::ScoredExtensions>{
                           problem, automaton_.view_of(device_, token_automaton_of(scorer))});
                problem.results = workspace.results.unconstrained;
            }
        }
        if (is_empty(scorer) || min_match_of(scorer)) {
            launch(device_, items, gpu::SearchBeams<T, gpu::PlainExtensions>{problem, {}},
                   gpu::power_of_two_for(gpu::BeamSearchPolicy::threads_per_prefix * options.beam, gpu::warp_size,
                                         max_cuda_beam));
        }
    }

    static void collect(const gpu::DecodedItems& found, Index item, Index frames, bool timed, HypothesisList& list) {
        const Index first = item * found.n_best;
        const Index end = first + found.outcomes[item].hypotheses;
        list.restart(to_size((end - first) * frames), timed);
        for (Index slot = first; slot < end; ++slot) {
            const gpu::FoundHypothesis& hypothesis = found.hypotheses[slot];
            std::copy_n(found.labels + slot * frames, hypothesis.length, list.next_labels());
            list.add(to_size(hypothesis.length), hypothesis.log_prob, hypothesis.scorer_score);
        }
    }

    Cuda<Engine> device_;
    GrowingBlock workspace_;
    GrowingBlock copy_;
    gpu::UploadedAutomaton automaton_;
    /// The frames' summaries from the last call of `decode`.
    const gpu::FrameSummary* summaries_ = nullptr;
    ScoreSurvey survey_;
    GrowingBlock look_table_;
    std::vector<FrameLook> looks_;
    GrowingBlock columns_;
    std::vector<float> fetched_;
};

}  // namespace runeline::detail
