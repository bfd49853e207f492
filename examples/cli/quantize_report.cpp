#include "quantize_report.hpp"

#include "console.hpp"
#include "runeline/text/field.hpp"
#include "stopwatch.hpp"

namespace cli {

namespace rl = runeline;
using rl::message;

namespace {

std::string padded(std::string cell, std::size_t width) {
    cell.resize(std::max(width, cell.size()) + 2, ' ');
    return cell;
}

std::string layer_table(const std::vector<rl::QuantizedLayer>& layers) {
    std::size_t width = 5;
    for (const rl::QuantizedLayer& layer : layers) {
        width = std::max(width, rl::as_field(layer.name).size());
    }
    std::string table = message(padded("layer", width), padded("type", 11), padded("cost", 8), "kept in\n");
    for (const rl::QuantizedLayer& layer : layers) {
        table += message(padded(rl::as_field(layer.name), width), padded(layer.type, 11),
                         padded(rl::number_text(layer.cost, 2), 8), layer.is_integer ? "8 bits\n" : "float\n");
    }
    return table;
}

std::string figures_row(const char* name, const std::string& before, const std::string& after) {
    return message(padded(name, 15), padded(before, 9), after, "\n");
}

std::string json_of_figures(const NetworkFigures& figures) {
    JsonObject object;
    object.bytes("weights_bytes", figures.weights_bytes).number("seconds", figures.seconds);
    if (figures.character_error) {
        object.number("cer", *figures.character_error);
    }
    return object.finish();
}

}  // namespace

std::string QuantizeReport::text() const {
    std::string text = message(layer_table(result.layers), "\n", figures_row("", "before", "after"));
    text += figures_row("weights", rl::bytes_text(before.weights_bytes), rl::bytes_text(after.weights_bytes));
    text += figures_row("one sample", milliseconds_text(before.seconds), milliseconds_text(after.seconds));
    text += figures_row("output error", "0", rl::number_text(result.error, 2));
    if (before.character_error && after.character_error) {
        text += figures_row("character error", percent(*before.character_error), percent(*after.character_error));
    }
    return message(text, "\nSaved ", rl::as_field(path), ", calibrated on ", samples,
                   samples == 1 ? " sample." : " samples.");
}

std::string QuantizeReport::json() const {
    const auto layer_json = [](const rl::QuantizedLayer& layer) {
        JsonObject object;
        object.text("name", layer.name).text("type", layer.type).number("cost", layer.cost);
        return object.boolean("integer", layer.is_integer).finish();
    };
    JsonObject object;
    object.text("path", path).integer("samples", samples).number("error", result.error);
    object.raw("before", json_of_figures(before)).raw("after", json_of_figures(after));
    return object.raw("layers", json_list(result.layers, layer_json)).finish();
}

}  // namespace cli
