// The passes that make a program ready for inference, in their order.
#pragma once

#include "runeline/program/detail/passes/band.hpp"
#include "runeline/program/detail/passes/in_place_concatenation.hpp"
#include "runeline/program/detail/passes/precision.hpp"

namespace runeline::detail {

RUNELINE_COLD inline Program program_for_inference(Program program, WeightStorage storage, const Target& target) {
    remove_dropout(program);
    PrecisionPass(program, target, storage).run();
    fuse(program, [&](const Descriptor& descriptor) { return target.capabilities(descriptor); });
    InPlaceConcatenation(program, target).run();
    narrow_values(program, target);
    if (const BandRule bands = target.device.bands(); bands.allowed && !bands.only_under_limit) {
        BandChooser(program, target).run();
    }
    return program;
}

}  // namespace runeline::detail
