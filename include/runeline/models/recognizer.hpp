// Pictures of lines in, text out.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/image/hue.hpp"
#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/models/detail/line_decoder.hpp"
#include "runeline/models/detail/recognizer_file.hpp"
#include "runeline/models/detail/text_positions.hpp"
#include "runeline/models/reading.hpp"
#include "runeline/nn/runner.hpp"
#include "runeline/program/detail/line_format.hpp"

namespace runeline {

/// The settings of a `Recognizer`. `beam`, `n_best` and `pruning` mean what they do in `DecoderOptions`.
struct RecognizerOptions {
    int beam = 0;
    int n_best = 1;
    /// Whether the columns of each character and word are found too.
    bool positions = false;
    Pruning pruning = {};
    /// How the weights are stored, if the recogniser loads the model itself.
    WeightStorage storage = WeightStorage::full;
};

/// Reads the text in pictures of lines. Use one per thread. To share the weights, make them all from one `Model`.
/// Readings, known texts and scorers are in logical order. In a program without FriBidi, a line with right-to-left
/// letters throws `Error`.
template <class Device = Cpu, AllocatorStrategy Allocator = Arena, CtcScorer Scorer = NoScorer>
class Recognizer {
public:
    /// Reads with a model, whose weights and device it shares.
    /// @throws InvalidInput if `lines` does not fit the network.
    template <class Net>
    Recognizer(const Model<Net, Device>& model, LineFormat lines, const RecognizerOptions& options = {},
               Allocator allocator = Allocator())
        : Recognizer(model, std::move(lines), options, std::move(allocator), model.device()) {}

    /// Runs on other threads than the model's, or another stream of the same GPU.
    template <class Net>
    Recognizer(const Model<Net, Device>& model, LineFormat lines, const RecognizerOptions& options, Allocator allocator,
               Device device)
        : lines_(std::move(lines)),
          sees_padding_(detail::Access::program_of_model(model).strided),
          host_(detail::host_threads(device)),
          runner_(model, std::move(allocator), device),
          decoder_(decoder_for(lines_.alphabet, options, device)) {
        detail::check_line_format(detail::Access::program_of_model(model), lines_);
    }

    /// Loads the model of an open model file.
    /// @throws FileError if the file is damaged or its model does not read text.
    explicit Recognizer(const ModelFile& file, const RecognizerOptions& options = {}, Allocator allocator = Allocator(),
                        Device device = {})
        : Recognizer{detail::load_recognizer(file, device, packing_of(options, allocator)), options,
                     std::move(allocator), device} {}

    /// Loads what `import_recognizer` has made of an ONNX file.
    explicit Recognizer(const ImportedRecognizer& imported, const RecognizerOptions& options = {},
                        Allocator allocator = Allocator(), Device device = {})
        : Recognizer{detail::load_recognizer(imported, device, packing_of(options, allocator)), options,
                     std::move(allocator), device} {}

    /// Loads a model file, or an ONNX file that lists its alphabet.
    explicit Recognizer(const std::filesystem::path& path, const RecognizerOptions& options = {},
                        Allocator allocator = Allocator(), Device device = {})
        : Recognizer{detail::load_recognizer(detail::ByteSource(path), path, device, packing_of(options, allocator)),
                     options, std::move(allocator), device} {}

    /// Loads a model file or an ONNX file from its bytes, which need not outlive the call.
    explicit Recognizer(std::span<const std::byte> bytes, const RecognizerOptions& options = {},
                        Allocator allocator = Allocator(), Device device = {})
        : Recognizer{detail::load_recognizer(detail::ByteSource(bytes, "the model in memory"), {}, device,
                                             packing_of(options, allocator)),
                     options, std::move(allocator), device} {}

    /// Reads one line.
    /// @throws InvalidInput if the image is empty or wider than `max_line_width` once scaled.
    Reading operator()(const ImageView& image) {
        Reading reading;
        const std::optional<Image> grey = detail::grey_by_hue(image, lines_.preprocessing);
        const ImageView rows = detail::text_rows(grey ? ImageView(*grey) : image, lines_.preprocessing);
        read_group(std::span(&rows, 1), [&](std::size_t /*line*/) -> Reading& { return reading; });
        return reading;
    }

    /// Reads any number of lines, with the results that each would get alone. They run in groups of similar width.
    std::vector<Reading> operator()(std::span<const ImageView> images) {
        return read_all<Host>({images.begin(), images.end()});
    }

    /// Reads the line in each box of a frame in the host's memory. A box that overhangs the frame is cut to it.
    /// @throws InvalidInput if a box holds no pixel of the frame.
    std::vector<Reading> operator()(const ImageView& frame, std::span<const Box> boxes) {
        return read_all<Host>(crops_of(frame, boxes));
    }

    /// Reads the line in each box of a frame on this recogniser's GPU, where it is cropped, scaled and normalised.
    template <std::same_as<typename Device::Space> Space>
    std::vector<Reading> operator()(const PitchedImage<Space>& frame, std::span<const Box> boxes) {
        return read_all<Space>(crops_of(frame, boxes));
    }

    /// Finds where the characters and words of a known text are. The confidence is that text's.
    /// @throws InvalidInput if the alphabet lacks most of its letters, or the line is too narrow for it.
    Reading align(const ImageView& image, std::string_view text) {
        const std::optional<Image> grey = detail::grey_by_hue(image, lines_.preprocessing);
        const ImageView rows = detail::text_rows(grey ? ImageView(*grey) : image, lines_.preprocessing);
        const auto logits = run_network(std::span(&rows, 1));
        const Alignment found = decoder_.align(logits, text);
        Reading reading{std::string(text), std::exp(found.log_prob)};
        const double frames = frames_on(rows, logits.values.extent(1));
        reading.characters = detail::placed_characters(found.tokens, lines_.alphabet, frames, image.width);
        detail::place_words(found.words, reading);
        return reading;
    }

    /// The scorer, which may be changed between calls. It starts as `Scorer(alphabet)` if there is such a constructor.
    [[nodiscard]] Scorer& scorer() { return decoder_.scorer(); }
    /// The alphabet and the preprocessing.
    [[nodiscard]] const LineFormat& line_format() const { return lines_; }
    /// The allocator of the network's activations.
    [[nodiscard]] const Allocator& allocator() const { return runner_.allocator(); }

private:
    /// Bounds the memory of a batch, however many lines come at once.
    static constexpr Index columns_per_group = 8192;

    static Scorer scorer_for(const Alphabet& alphabet) {
        if constexpr (std::is_constructible_v<Scorer, const Alphabet&>) {
            return Scorer(alphabet);
        } else {
            return {};
        }
    }

    Recognizer(detail::LoadedRecognizer<Device> loaded, const RecognizerOptions& options, Allocator&& allocator,
               const Device& device)
        : Recognizer(loaded.model, std::move(loaded.lines), options, std::move(allocator), device) {
        if (loaded.with_blank_last && decoder_.favours_last_class(run_on_empty_line())) {
            lines_.alphabet = std::move(*loaded.with_blank_last);
            decoder_ = decoder_for(lines_.alphabet, options, device);
        }
    }

    static detail::LineDecoder<Device, Scorer> decoder_for(const Alphabet& alphabet, const RecognizerOptions& options,
                                                           const Device& device) {
        return {alphabet,
                {options.beam, options.n_best, alphabet.blank(), ScoreKind::logits, options.positions, options.pruning},
                device,
                scorer_for(alphabet)};
    }

    /// A network gives its blank where there is no text.
    Ragged<const float, typename Device::Space> run_on_empty_line() {
        constexpr int height = 32;
        constexpr int width = 128;
        const std::vector<std::uint8_t> white(std::size_t{height} * width, 255);
        const ImageView line{white.data(), width, height, PixelFormat::grey, width};
        return run_network(std::span(&line, 1));
    }

    static detail::Packing packing_of(const RecognizerOptions& options, const Allocator& allocator) {
        return {options.storage, detail::limit_of(allocator)};
    }

    /// Of a line's frames, those that cover the line and not the zeros after it.
    template <class Space>
    [[nodiscard]] double frames_on(const PitchedImage<Space>& image, Index frames) const {
        const Index width = scaled_width<Space>(image, lines_.preprocessing);
        return static_cast<double>(frames * width) /
               static_cast<double>(detail::padded_width(lines_.preprocessing, width));
    }

    template <class Space>
    static std::vector<PitchedImage<Space>> crops_of(const PitchedImage<Space>& frame, std::span<const Box> boxes) {
        detail::check_image<Space>(frame);
        std::vector<PitchedImage<Space>> crops;
        try {
            for (const Box& box : boxes) {
                crops.push_back(detail::crop(frame, box));
            }
        } catch (const InvalidInput& error) {
            throw_invalid("box ", crops.size(), ": ", error.what());
        }
        return crops;
    }

    template <class Space>
    void check_all(std::span<const PitchedImage<Space>> images) const {
        for (std::size_t line = 0; line < images.size(); ++line) {
            try {
                scaled_width<Space>(images[line], lines_.preprocessing);
            } catch (const InvalidInput& error) {
                throw_invalid("image ", line, " of the batch: ", error.what());
            }
        }
    }

    template <class Space>
    [[nodiscard]] std::vector<std::pair<Index, std::size_t>> widest_first(
        std::span<const PitchedImage<Space>> images) const {
        std::vector<std::pair<Index, std::size_t>> order;
        for (const PitchedImage<Space>& image : images) {
            const Index width = scaled_width<Space>(image, lines_.preprocessing);
            order.emplace_back(detail::padded_width(lines_.preprocessing, width), order.size());
        }
        std::sort(order.rbegin(), order.rend());
        return order;
    }

    std::size_t group_size(Index widest) {
        const Input input = lines_.input();
        const Index lines = std::max<Index>(columns_per_group / widest, 1);
        return detail::to_size(runner_.largest_batch({lines, input.channels, input.height, widest}));
    }

    /// A line that is padded to many times its width would take as many times the memory.
    [[nodiscard]] bool shares_batch(Index width, Index widest) const {
        constexpr Index most_padding = 4;
        return sees_padding_ ? width == widest : most_padding * width >= widest;
    }

    template <class Space>
    std::vector<Reading> read_all(std::vector<PitchedImage<Space>> images) {
        check_all<Space>(images);
        [[maybe_unused]] std::vector<Image> grey_copies;
        if constexpr (std::is_same_v<Space, Host>) {
            grey_copies = detail::show_hues(images, lines_.preprocessing);
            detail::LineBatch<Host>::trim(images, lines_.preprocessing, host_);
        } else {
            device_batch_.trim(images, lines_.preprocessing, runner_.device());
        }
        const std::vector<std::pair<Index, std::size_t>> order = widest_first<Space>(images);
        std::vector<Reading> readings(images.size());
        std::vector<PitchedImage<Space>> group;
        for (std::size_t first = 0; first < order.size(); first += group.size()) {
            const std::size_t size = group_size(order[first].first);
            group.clear();
            for (std::size_t next = first; next < (std::min)(first + size, order.size()); ++next) {
                if (shares_batch(order[next].first, order[first].first)) {
                    group.push_back(images[order[next].second]);
                }
            }
            read_group<Space>(group,
                              [&](std::size_t line) -> Reading& { return readings[order[first + line].second]; });
        }
        return readings;
    }

    template <class Space>
    auto run_network(std::span<const PitchedImage<Space>> images) {
        if constexpr (std::is_same_v<Space, Host>) {
            host_batch_.fill(images, lines_.preprocessing, host_);
            return runner_(host_batch_.values(), host_batch_.widths());
        } else {
            device_batch_.fill(images, lines_.preprocessing, runner_.device());
            return runner_(device_batch_.values(), device_batch_.widths());
        }
    }

    template <class Space, class ReadingOf>
    void read_group(std::span<const PitchedImage<Space>> images, const ReadingOf& reading_of) {
        const auto logits = run_network(images);
        decoder_.read(logits, reading_of, [&](std::size_t line, std::span<const AlignedToken> tokens) {
            const double frames = frames_on(images[line], detail::frames_of(logits, static_cast<Index>(line)));
            detail::place_tokens(tokens, lines_.alphabet, frames, images[line].width, reading_of(line));
        });
    }

    LineFormat lines_;
    /// Whether padding changes the network's results, as in an imported graph. Only lines of one width then share a
    /// batch.
    bool sees_padding_;
    Cpu host_;
    Runner<Device, Allocator> runner_;
    detail::LineDecoder<Device, Scorer> decoder_;
    detail::LineBatch<Host> host_batch_;
    detail::LineBatch<typename Device::Space> device_batch_;
};

}  // namespace runeline
