// Runeline's side of layer_parity.py: layers_peer NETWORK FOLDER.
//
// It reads state.safetensors and batch.safetensors, and writes the output and the gradients to result.safetensors.
#include <iostream>
#include <runeline/io/safetensors.hpp>
#include <runeline/runeline.hpp>

namespace {

using namespace runeline;

template <int Channels, int Step, class... Bypass>
using BasicBlock = Sequential<Residual<Conv2d<Channels, Kernel<3>, Stride<Step>, Pad<1>, NoBias>, BatchNorm<>, Relu,
                                       Conv2d<Channels, Kernel<3>, Pad<1>, NoBias>, BatchNorm<>, Bypass...>,
                              Relu>;

template <int Channels>
using Stage = Sequential<BasicBlock<Channels, 2, Shortcut<Conv2d<Channels, Stride<2>, NoBias>, BatchNorm<>>>,
                         BasicBlock<Channels, 1>>;

using ResNet18 = Sequential<Conv2d<64, Kernel<7>, Stride<2>, Pad<3>, NoBias>, BatchNorm<>, Relu,
                            MaxPool<Kernel<3>, Stride<2>, Pad<1>>, BasicBlock<64, 1>, BasicBlock<64, 1>, Stage<128>,
                            Stage<256>, Stage<512>, GlobalAveragePool, Linear<1000>>;

using OnImages =
    Sequential<Conv2d<8>, ConvTranspose2d<6, Kernel<3, 4>, Stride<2, 3>, Pad<1>, OutputPad<1, 2>, Groups<2>>,
               GroupNorm<3>, Upsample<2, 3, Bilinear>, SqueezeExcite<4>, Upsample<2>, Glu,
               Parallel<GlobalAveragePool, GlobalMaxPool>>;

using OnSequences =
    Sequential<Conv1d<12, Kernel<3>, Stride<2>, Pad<2>, Dilation<2>>, LayerNorm<>, MultiHeadAttention<3>,
               MultiHeadAttention<2, Causal>, ConvTranspose1d<5, Kernel<4>, Stride<2>>, GlobalMaxPool>;

/// A batch without targets gives no gradients.
template <class Net>
Weights results_of(const Input& input, const Weights& state, const Weights& batch) {
    const ModelOptions options{input};
    const auto view = [&](const char* name) { return View(batch.at(name).values.data(), batch.at(name).extents); };
    const std::vector<std::int32_t> widths(batch.at("widths").values.begin(), batch.at("widths").values.end());
    const Weights weights = match_weights<Net>(options, state);
    Weights results;
    if (batch.contains("targets")) {
        Trainer<Net> trainer(options);
        trainer.set_weights(weights);
        trainer.compute_gradients(view("input"), widths, MeanSquaredError{view("targets")});
        results = trainer.gradients();
    }
    Runner runner(Model<Net>(options, weights));
    const View<const float> output = runner(view("input"), widths).values;
    results["output"] = {output.extents(), {output.data(), output.data() + output.extents().elements()}};
    return results;
}

}  // namespace

int main(int count, char** arguments) try {
    require(count == 3, "usage: layers_peer images|sequences|resnet18 FOLDER");
    const std::string network = arguments[1];
    const std::filesystem::path folder = arguments[2];
    const auto run = network == "images" ? results_of<OnImages>
                                         : (network == "sequences" ? results_of<OnSequences> : results_of<ResNet18>);
    const Weights batch = load_weights(folder / "batch.safetensors");
    const Extents& extents = batch.at("input").extents;
    const Input input = extents.rank() == 3 ? Input::sequence(extents[2]) : Input::image(extents[1], extents[2]);
    save_weights(folder / "result.safetensors", run(input, load_state_dict(folder / "state.safetensors"), batch));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
