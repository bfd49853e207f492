// State dicts whose names are not the network's.
#include "runeline/runeline.hpp"
#include "support/checks.hpp"

namespace match_weights_test {

using namespace runeline;

/// The weights of `Source`, which has the same layers as `Net` under other names, must become those of `Net`.
template <class Net, class Source>
void check_match(const ModelOptions& options, const std::map<std::string, std::string>& modules = {}) {
    CHECK(match_weights<Net>(options, initial_weights<Source>(options), modules) == initial_weights<Net>(options));
}

TEST_CASE("modules are matched by their shapes, their neighbours and their numbers") {
    using Block = Sequential<Conv2d<4>, BatchNorm<>, Conv2d<4>, BatchNorm<>>;
    using Theirs = Sequential<Named<"conv1", Conv2d<4>>, Named<"bn1", BatchNorm<>>, Named<"conv2", Conv2d<4>>,
                              Named<"bn2", BatchNorm<>>>;
    check_match<Sequential<Conv2d<4, Kernel<3>>, BatchNorm<>, Block, Block>,
                Sequential<Named<"stem", Conv2d<4, Kernel<3>>>, Named<"norm", BatchNorm<>>, Named<"layer9", Theirs>,
                           Named<"layer10", Theirs>>>({Input::image(3, 8)});
    check_match<Sequential<Linear<3>, Linear<3>, Linear<3>>, Sequential<Relu, Linear<3>, Linear<3>, Relu, Linear<3>>>(
        {Input::vector(3)});
    check_match<Sequential<Lstm<3>, Lstm<3>>, Sequential<Named<"rnn1", Lstm<3>>, Named<"rnn2", Lstm<3>>>>(
        {Input::sequence(3)});
}

TEST_CASE("a stacked recurrent module gives several layers, and extents of 1 do not count") {
    using Net = Sequential<Gru<3>, Gru<3>, Linear<2, NoBias>>;
    const ModelOptions options{Input::sequence(3)};
    Weights state;
    for (auto [own_name, weight] : initial_weights<Net>(options)) {
        std::string name = own_name;
        name.back() = name[0] == '2' ? name.back() : name[0];
        weight.extents = name[0] == '2' ? Extents{2, 3, 1, 1} : weight.extents;
        state[(name[0] == '2' ? "head" : "rnn") + name.substr(1)] = weight;
    }
    REQUIRE(state.count("rnn.weight_hh_l1") == 1);
    CHECK(match_weights<Net>(options, state) == initial_weights<Net>(options));
}

TEST_CASE("a choice that the names leave open is asked for, and what is missing or left over is named") {
    using Net = Sequential<Linear<3>, Linear<3>>;
    using Theirs = Sequential<Named<"query", Linear<3>>, Named<"key", Linear<3>>>;
    const ModelOptions options{Input::vector(3)};
    const Weights state = initial_weights<Theirs>(options);
    CHECK_REFUSED("both \"key\" and \"query\" fit the layer \"0\"", match_weights<Net>(options, state));
    check_match<Net, Theirs>(options, {{"1", "key"}});
    CHECK_REFUSED("no layer \"7\"", match_weights<Net>(options, state, {{"7", "key"}}));
    CHECK_REFUSED("fits the layer \"\" (bias [4]", match_weights<Linear<4>>(options, state));
    CHECK_REFUSED("no layer for these modules", match_weights<Linear<3>>(options, state, {{"", "key"}}));
}

}  // namespace match_weights_test
