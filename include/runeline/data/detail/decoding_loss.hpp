// A CTC loss that also counts the errors in what the network read.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <utility>

#include "runeline/ctc/decoder.hpp"
#include "runeline/ctc/loss.hpp"
#include "runeline/data/detail/line_survey.hpp"
#include "runeline/data/line_step.hpp"
#include "runeline/text/detail/edits.hpp"
#include "runeline/text/error_rates.hpp"

namespace runeline::detail {

class Stopwatch {
public:
    /// The seconds since the last lap, or since it was made.
    double lap() {
        const Clock::time_point start = std::exchange(start_, Clock::now());
        return std::chrono::duration<double>(start_ - start).count();
    }

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point start_ = Clock::now();
};

/// The CTC loss, which first decodes the logits that it is given.
template <class Device>
struct DecodingLoss : CtcLoss {
    Decoder<Device>* decoder = nullptr;
    const LineRules* rules = nullptr;
    LineStep* step = nullptr;

    [[nodiscard]] DecodingLoss part(Index first, Index count) const {
        return {CtcLoss::part(first, count), decoder, rules, step};
    }

    void operator()(const LossContext<Device>& context) const {
        context.device->synchronize();
        Stopwatch watch;
        try {
            const auto& logits = context.output;
            tally((*decoder)(view_of(logits, Kind::sequence, context.device->space()),
                             {logits.host_widths, logits.host_widths == nullptr ? 0 : to_size(logits.shape.n)}));
        } catch (const InvalidInput&) {
            // Logits that are not finite make the loss so too, and the trainer reports that.
        }
        step->decoding_seconds += watch.lap();
        CtcLoss::operator()(context);
    }

    void tally(Decoded decoded) const {
        const auto characters_of = [&](std::span<const Label> labels) {
            return decode_utf8(comparable_text(rules->text_of(labels)));
        };
        for (std::size_t line = 0; line < decoded.size(); ++line) {
            const std::u32string truth = characters_of(targets[line]);
            const std::u32string read = decoded[line].empty() ? U"" : characters_of(decoded[line][0].labels);
            step->symbols += count_of(truth);
            step->symbols_read += count_of(read);
            step->edits += edit_distance(truth, read);
        }
    }
};

}  // namespace runeline::detail
