// Opens and checks a set's samples on several threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/data/detail/line_survey.hpp"
#include "runeline/ops/ctc.hpp"
#include "runeline/program/detail/builder.hpp"

namespace runeline::detail {

RUNELINE_API std::string LineRules::text_of(std::span<const Label> target) const {
    return format.alphabet.decode(order.logical(target));
}

RUNELINE_API Index LineRules::frames_at(Index width) const {
    return output_shape_of(program, {1, program.input().channels, program.input().height, width}).w;
}

RUNELINE_API Index LineRules::width_of(const ImageView& image) const {
    return padded_width(format.preprocessing,
                        scaled_width(text_rows(image, format.preprocessing), format.preprocessing));
}

RUNELINE_API void LineRules::check_frames(const Labels& labels, const ImageView& image, Index width) const {
    const Index frames = frames_at(width);
    require(frames_needed(labels) <= frames, "its label needs ", frames_needed(labels), " frames, but its ",
            image.width, "x", image.height, " pixels give ", frames, "; is it turned, or more than one line?");
}

RUNELINE_API LineSurvey::LineSurvey(const LabelledSet& set, const LineRules& rules, const Cpu& cpu,
                                    const std::function<void(Index)>& on_checked)
    : left_out{set.problems(), {}, {}}, class_counts(to_size(rules.format.alphabet.classes())) {
    constexpr Index chunk = 256;
    for (Index first = 0; first < set.size(); first += chunk) {
        std::vector<Finding> findings(to_size((std::min)(chunk, set.size() - first)));
        cpu.parallel_for(count_of(findings), [&](Index offset, int /*worker*/) {
            findings[to_size(offset)] = examine(set, first + offset, rules);
        });
        for (const Finding& finding : findings) {
            record(finding);
        }
        if (on_checked) {
            on_checked(first + count_of(findings));
        }
    }
}

RUNELINE_API LineSurvey::Finding LineSurvey::examine(const LabelledSet& set, Index sample, const LineRules& rules) {
    Finding finding{sample};
    try {
        finding.cause = &left_out.unreadable;
        const Image image = set.image(sample);
        finding.width = rules.width_of(image);
        finding.cause = &left_out.unknown_symbols;
        finding.labels = rules.format.alphabet.encode(set.text(sample));
        finding.cause = &left_out.too_long;
        rules.check_frames(rules.order.visual(finding.labels), image, finding.width);
        finding.cause = nullptr;
    } catch (const FileError& error) {
        finding.problem = error.what();
    } catch (const InvalidInput& error) {
        finding.problem = message(set.name(sample), ": ", error.what());
    }
    return finding;
}

RUNELINE_API void LineSurvey::record(const Finding& finding) {
    if (finding.cause != nullptr) {
        finding.cause->push_back(finding.problem);
        return;
    }
    samples.push_back(finding.sample);
    widths.push_back(static_cast<std::int32_t>(finding.width));
    fingerprint = fingerprint.child(-finding.width);
    for (const Label label : finding.labels) {
        fingerprint = fingerprint.child(label);
    }
    for (const Label label : std::set<Label>(finding.labels.begin(), finding.labels.end())) {
        ++class_counts[to_size(label)];
    }
    longest_label = finding.labels.size() > longest_label.size() ? finding.labels : longest_label;
}

}  // namespace runeline::detail
