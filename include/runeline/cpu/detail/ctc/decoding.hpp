// CTC decoding on the Cpu device, one item per task.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/ctc/item_search.hpp"
#include "runeline/cpu/device.hpp"
#include "runeline/ops/detail/score_survey.hpp"

namespace runeline::detail {

template <class Scorer>
class DecodeEngine<Cpu, Scorer> {
public:
    static constexpr bool finds_timings = true;

    DecodeEngine(Cpu cpu, const DecoderOptions& /*options*/)
        : cpu_(std::move(cpu)), workers_(to_size(cpu_.threads())) {}

    template <class T>
    void decode(DecoderOptions& options, const Scorer& scorer, Ragged<const T>& scores,
                std::span<ItemResults> results) {
        survey_.complete(scores, options.input);
        cpu_.parallel_for(count_of(results), [&](Index item, int worker) {
            ItemSearch<Scorer>& search = workers_[to_size(worker)];
            search.restart(cpu_.instruction_set(), options, scorer, scores.values.extent(2));
            search.feed(scores.values.data() + item * scores.values.stride(0), scores.values, frames_of(scores, item),
                        item);
            search.write(results[to_size(item)]);
        });
    }

private:
    Cpu cpu_;
    ScoreSurvey survey_;
    std::vector<ItemSearch<Scorer>> workers_;
};

}  // namespace runeline::detail
