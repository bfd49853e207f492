#include "shape_flag.hpp"

#include "graph_input.hpp"
#include "runeline/text/number.hpp"

namespace cli {

namespace rl = runeline;
using rl::message;

namespace {

[[noreturn]] void reject_shape(const std::string& text) {
    throw UsageError(message(
        "--shape: expected positive numbers as NxCxHxW, such as 1x3x300x300, or NxC for vectors; got \"", text, "\""));
}

std::vector<rl::Index> parse_extents(const std::string& text) {
    std::vector<rl::Index> extents;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find_first_of("xX", start), text.size());
        extents.push_back(rl::parse_integer(text.substr(start, end - start)).value_or(0));
        start = end + 1;
    }
    if (extents.size() > rl::max_rank || *std::min_element(extents.begin(), extents.end()) < 1) {
        reject_shape(text);
    }
    return extents;
}

/// The extents of one sample, if the file fixes all other axes.
std::vector<rl::Index> stated_extents(const rl::OnnxFile& file) {
    const std::vector<rl::OnnxInput> inputs = file.inputs();
    std::vector<rl::Index> extents =
        inputs.empty() ? std::vector<rl::Index>() : inputs[0].shape.value_or(std::vector<rl::Index>{0, 0});
    if (!extents.empty() && std::count(extents.begin() + 1, extents.end(), 0) > 0) {
        throw UsageError(message(file.name(), " leaves the size of its input open; give --shape"));
    }
    std::replace(extents.begin(), extents.end(), rl::Index{0}, rl::Index{1});
    return extents;
}

rl::Extents extents_of(const rl::Shape& shape, rl::Kind kind) {
    if (kind == rl::Kind::image) {
        return {shape.n, shape.c, shape.h, shape.w};
    }
    return kind == rl::Kind::sequence ? rl::Extents{shape.n, shape.w, shape.c} : rl::Extents{shape.n, shape.c};
}

}  // namespace

rl::Shape parse_shape(const std::string& text) {
    std::vector<rl::Index> extents = parse_extents(text);
    if (extents.size() != 2 && extents.size() != 4) {
        reject_shape(text);
    }
    extents.resize(4, 1);
    return {extents[0], extents[1], extents[2], extents[3]};
}

ShapedGraph graph_of_shape(const rl::OnnxFile& file, const std::string& text) {
    const std::vector<rl::OnnxInput> inputs = file.inputs();
    rl::require(inputs.size() == 1, file.name(), ": this command takes a graph of one input, and this one has ",
                inputs.size());
    const std::vector<rl::Index> extents = text.empty() ? stated_extents(file) : parse_extents(text);
    return {graph_for(file, {{inputs[0].name, extents}}, {}), fed_shape(extents)};
}

rl::Shape usual_shape(const rl::Input& input) {
    if (input.channels * input.height == 0) {
        throw UsageError("the model leaves its input's shape open; give --shape");
    }
    return {1, input.channels, input.height, input.width == 0 ? 800 : input.width};
}

NoiseBatch::NoiseBatch(const rl::Shape& shape, rl::Kind kind)
    : values_(static_cast<std::size_t>(shape.n + shape.elements() / shape.n)), extents_(extents_of(shape, kind)) {
    rl::Random random(0);
    std::generate(values_.begin(), values_.end(), [&] { return random.uniform(-1, 1); });
}

rl::View<const float> NoiseBatch::view() const {
    rl::Extents strides = rl::row_major_strides(extents_);
    strides[0] = 1;
    return {values_.data(), extents_, strides};
}

}  // namespace cli
