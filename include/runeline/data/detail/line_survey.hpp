// Looks at every sample of a set before training, to find those that cannot be used.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/random.hpp"
#include "runeline/cpu/device.hpp"
#include "runeline/data/labelled_set.hpp"
#include "runeline/data/line_survey.hpp"
#include "runeline/io/detail/text/label_order.hpp"
#include "runeline/program/detail/line_format.hpp"

namespace runeline::detail {

/// What a line must meet to be trained on.
struct LineRules {
    LineFormat format;
    Program program;
    LabelOrder order = LabelOrder(format.alphabet);

    /// The classes that the network is to give for a text, from left to right.
    /// @throws InvalidInput if the alphabet cannot spell it.
    [[nodiscard]] Labels target_of(std::string_view text) const { return order.visual(format.alphabet.encode(text)); }

    [[nodiscard]] std::string text_of(std::span<const Label> target) const;

    [[nodiscard]] Index frames_at(Index width) const;

    /// A line's width as the network sees it.
    [[nodiscard]] Index width_of(const ImageView& image) const;

    /// @throws InvalidInput
    void check_frames(const Labels& labels, const ImageView& image, Index width) const;
};

/// The samples that can be used.
class LineSurvey {
public:
    /// Opens every image once.
    LineSurvey(const LabelledSet& set, const LineRules& rules, const Cpu& cpu,
               const std::function<void(Index)>& on_checked);

    /// The usable samples' places in the set, and their widths as the network sees them.
    std::vector<Index> samples;
    std::vector<std::int32_t> widths;
    LeftOut left_out;
    /// The lines that hold each class.
    std::vector<Index> class_counts;
    Labels longest_label;
    /// A hash of the samples' labels and widths, in order.
    RandomKey fingerprint;

private:
    struct Finding {
        Index sample = 0;
        /// The sample's labels, in logical order.
        Labels labels = {};
        Index width = 0;
        /// The list that it will join; null for a sample that can be used.
        std::vector<std::string>* cause = nullptr;
        std::string problem = {};
    };

    Finding examine(const LabelledSet& set, Index sample, const LineRules& rules);

    void record(const Finding& finding);
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/line_survey.ipp"
#endif
