// A network's tensors on the host, by name.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runeline/core/random.hpp"
#include "runeline/program/detail/weight_reading.hpp"

namespace runeline {

/// One tensor on the host: row-major, in PyTorch's layout.
struct Weight {
    Extents extents;
    std::vector<float> values;

    friend bool operator==(const Weight&, const Weight&) = default;
};

/// The equal of a PyTorch state dict.
using Weights = std::map<std::string, Weight>;

namespace detail {

/// Throws one error that lists every missing, misshapen and unused tensor. `found` maps names to anything with
/// `extents`.
template <class Found>
RUNELINE_COLD void check_tensors(const Program& program, const Found& found) {
    std::string faults;
    std::set<std::string> expected;
    for (const ParameterSpec& parameter : program.parameters) {
        expected.insert(parameter.name);
        const auto entry = found.find(parameter.name);
        if (entry == found.end() || entry->second.extents != parameter.extents) {
            faults += message("\n  ", parameter.name, ": expected ", extents_text(parameter.extents), ", got ",
                              entry == found.end() ? "nothing" : extents_text(entry->second.extents));
        }
    }
    for (const auto& [name, tensor] : found) {
        if (expected.count(name) == 0) {
            faults += message("\n  ", name, ": expected nothing, got ", extents_text(tensor.extents));
        }
    }
    require(faults.empty(), "the weights do not fit the network:", faults);
}

inline void check_value_counts(const Weights& weights) {
    for (const auto& [name, weight] : weights) {
        require(count_of(weight.values) == weight.extents.elements(), name, " has ", weight.values.size(),
                " values for its extents of ", extents_text(weight.extents));
    }
}

/// Reads `weights`, once it has checked that they fit the program. The reader refers to both arguments.
RUNELINE_COLD inline WeightReader reader_of(const Program& program, const Weights& weights) {
    check_tensors(program, weights);
    check_value_counts(weights);
    return [&](std::size_t parameter, Index first, std::span<float> values) {
        std::copy_n(weights.at(program.parameters[parameter].name).values.data() + first, values.size(), values.data());
    };
}

/// Reads the initial weights of a seed. The reader refers to `program`.
inline WeightReader random_reader(const Program& program, std::uint64_t seed) {
    return [&program, seed](std::size_t parameter, Index first, std::span<float> values) {
        const ParameterSpec& spec = program.parameters[parameter];
        Random random(RandomKey(seed).child(-1).child(static_cast<Index>(parameter)).after(first));
        std::generate(values.begin(), values.end(), [&] { return random.uniform(spec.low, spec.high); });
    };
}

RUNELINE_COLD inline Weights read_all(const Program& program, const WeightReader& read) {
    Weights weights;
    for (std::size_t index = 0; index < program.parameters.size(); ++index) {
        weights[program.parameters[index].name] = {program.parameters[index].extents, read_whole(program, read, index)};
    }
    return weights;
}

}  // namespace detail
}  // namespace runeline
