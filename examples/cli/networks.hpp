// The networks that the tool knows by name, and those in files.
#pragma once

#include "command.hpp"
#include "runeline/models/blueprint_file.hpp"
#include "runeline/models/networks.hpp"

namespace cli {

template <class Device>
struct KnownNetwork {
    std::string_view name;
    runeline::Blueprint<Device> (*blueprint)(const runeline::ModelOptions&);
    /// One sample of the usual size.
    runeline::Shape shape;
    runeline::Index classes;
    runeline::Kind kind;
    bool fixed_width;

    [[nodiscard]] runeline::Input input_for(const runeline::Shape& batch) const {
        return kind == runeline::Kind::vector ? runeline::Input::vector(batch.c)
                                              : runeline::Input::image(batch.c, batch.h, fixed_width ? batch.w : 0);
    }
};

template <class Device>
std::optional<KnownNetwork<Device>> find_network(std::string_view name) {
    namespace models = runeline::models;
    using Blueprint = runeline::Blueprint<Device>;
    constexpr runeline::Kind image = runeline::Kind::image;
    const std::array<KnownNetwork<Device>, 6> known{{
        {"small", Blueprint::template of<models::Small>, {1, 1, 32, 800}, 96, image, false},
        {"crnn", Blueprint::template of<models::Crnn>, {1, 1, 32, 100}, 37, image, false},
        {"scene-gru", Blueprint::template of<models::SceneGru>, {1, 1, 46, 173}, 37, image, false},
        {"captcha", Blueprint::template of<models::Captcha<>>, {1, 3, 30, 80}, 10, image, true},
        {"mobilenet-ssd", Blueprint::template of<models::MobileNetSsd>, {1, 3, 300, 300}, 21, image, true},
        {"mlp", Blueprint::template of<models::Mlp>, {1, 4, 1, 1}, 0, runeline::Kind::vector, true},
    }};
    for (const KnownNetwork<Device>& network : known) {
        if (network.name == name) {
            return network;
        }
    }
    return std::nullopt;
}

template <class Device>
runeline::Blueprint<Device> blueprint_in_file(const std::string& path, runeline::WeightStorage storage) {
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
        runeline::throw_file_error(
            path,
            "there is no such file, and no network of that name: small, crnn, scene-gru, captcha, "
            "mobilenet-ssd or mlp");
    }
    return runeline::load_blueprint<Device>(path, storage);
}

}  // namespace cli
