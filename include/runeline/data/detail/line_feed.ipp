// Chooses, loads, distorts and draws the lines of a batch.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "runeline/core/file.hpp"
#include "runeline/cpu/detail/image/hue.hpp"
#include "runeline/data/detail/line_feed.hpp"
#include "runeline/data/detail/synthesis/canvas.hpp"
#include "runeline/ops/ctc.hpp"
#include "runeline/text/detail/visible_text.hpp"

namespace runeline::detail {

RUNELINE_API LineFeed::LineFeed(LabelledSet set, LineRules rules, const LineTrainingOptions& options, const Cpu& cpu)
    : set_(std::move(set)),
      rules_(std::move(rules)),
      options_(options),
      augmentation_(options.augmentation ? *options.augmentation : augmentation_for(set_)),
      survey_(set_, rules_, cpu, options.on_checked) {
    require(!survey_.samples.empty() || (set_.size() == 0 && options.synthetic), "no sample can be used",
            first_problem());
    batch_ = options.batch != 0 ? options.batch : usual_batch();
    widest_ = widest_usual_ = options.synthetic ? padded_width(format().preprocessing, options.synthetic_width) : 0;
    if (survey_.samples.empty()) {
        synthetic_per_batch_ = batch_;
        return;
    }
    if (options.synthetic) {
        require(batch_ >= 2, "a batch of 1 has no room for a synthetic line beside one of the set");
        synthetic_per_batch_ =
            std::clamp<Index>(std::llround(options.synthetic_share * static_cast<double>(batch_)), 1, batch_ - 1);
    }
    order_.emplace(survey_.widths, batch_ - synthetic_per_batch_, options.seed);
    const auto distorted = [&](Index width) {
        return padded_width(format().preprocessing, width + (augmentation_ == Augmentation::none ? 0 : width / 4));
    };
    widest_ = (std::max)(widest_, distorted(*std::max_element(survey_.widths.begin(), survey_.widths.end())));
    widest_usual_ = (std::max)(widest_usual_, distorted(order_->widest_usual()));
}

RUNELINE_API Index LineFeed::steps_per_epoch() const {
    return order_ ? order_->steps_per_epoch() : divide_up(options_.synthetic_epoch, batch_);
}

RUNELINE_API Index LineFeed::smallest_batch() const {
    return synthetic_per_batch_ + (order_ ? order_->smallest_usual_batch() : 0);
}

RUNELINE_API Index LineFeed::epochs() const {
    if (options_.epochs != 0 || !order_) {
        return std::max<Index>(options_.epochs, 1);
    }
    if (rules_.program.strided) {
        return std::clamp<Index>(divide_up(8000, count_of(survey_.samples)), 2, 200);
    }
    constexpr Index fewest_columns = 5'000'000;
    constexpr Index ample_columns = 52'000'000;
    const Index columns = std::accumulate(survey_.widths.begin(), survey_.widths.end(), Index{0});
    const Index fewest = (std::max)(divide_up(16000, count_of(survey_.samples)), divide_up(fewest_columns, columns));
    return std::clamp<Index>((std::max)(fewest, std::min<Index>(ample_columns / columns, 10)), 4, 400);
}

RUNELINE_API void LineFeed::fill(Index number, int rank, int ranks, LineGenerator& generator, FedLines& lines) const {
    const Index first = choose_samples(number, rank, ranks, lines);
    lines.images.resize(lines.samples.size());
    lines.targets.resize(lines.samples.size());
    for (std::size_t line = 0; line < lines.samples.size(); ++line) {
        const RandomKey key = RandomKey(options_.seed).child(-2).child(number).child(first + static_cast<Index>(line));
        Index& sample = lines.samples[line];
        const Index most_width = sample >= 0 && order_->is_wide(sample) ? widest_ : widest_usual_;
        sample = sample < 0 ? sample : survey_.samples[to_size(sample)];
        lines.images[line] =
            sample < 0 ? draw(generator, key, lines.targets[line]) : load(sample, key, most_width, lines.targets[line]);
    }
    std::vector<ImageView> views(lines.images.begin(), lines.images.end());
    LineBatch<Host>::trim(views, format().preprocessing, one_thread_);
    lines.input.fill(views, format().preprocessing, one_thread_);
    if (rules_.program.strided) {
        lines.input.pad_to_widest();
    }
}

RUNELINE_API Index LineFeed::choose_samples(Index number, int rank, int ranks, FedLines& lines) const {
    lines.samples.clear();
    if (order_) {
        order_->fill(number, lines.samples);
    }
    if (!order_ || !order_->is_wide(lines.samples[0])) {
        lines.samples.insert(lines.samples.end(), to_size(synthetic_per_batch_), -1);
    }
    lines.is_on_every_rank = count_of(lines.samples) < ranks;
    if (lines.is_on_every_rank) {
        return 0;
    }
    const Index first = count_of(lines.samples) * rank / ranks;
    lines.samples.resize(to_size(count_of(lines.samples) * (rank + 1) / ranks));
    lines.samples.erase(lines.samples.begin(), lines.samples.begin() + first);
    return first;
}

RUNELINE_API std::string LineFeed::first_problem() const {
    const LeftOut& all = survey_.left_out;
    for (const std::vector<std::string>* problems : {&all.unknown_symbols, &all.too_long, &all.unreadable}) {
        if (!problems->empty()) {
            return message(", of ", all.size(), ". One of them:\n  ", problems->front(),
                           problems == &all.unknown_symbols ? alphabet_summary() : "");
        }
    }
    return {};
}

RUNELINE_API std::string LineFeed::alphabet_summary() const {
    const Alphabet& alphabet = format().alphabet;
    const Label last = static_cast<Label>(alphabet.classes()) - 1;
    const Label shown = last == alphabet.blank() && last > 0 ? last - 1 : last;
    return message("\nThe alphabet has ", last, " symbols, such as ", in_quotes(alphabet.symbol(shown)));
}

RUNELINE_API Index LineFeed::usual_batch() const {
    if (rules_.program.inputs[0].batch != 0) {
        return rules_.program.inputs[0].batch;
    }
    std::vector<std::int32_t> widths = survey_.widths;
    LineGenerator generator;
    for (Labels labels; survey_.widths.empty() && widths.size() < 15;) {
        const Image image = draw(generator, RandomKey(widths.size()), labels);
        widths.push_back(static_cast<std::int32_t>(rules_.width_of(image)));
    }
    std::nth_element(widths.begin(), widths.begin() + count_of(widths) / 2, widths.end());
    return std::clamp<Index>(static_cast<Index>(std::bit_floor(to_size(4096 / widths[widths.size() / 2]))), 8, 32);
}

RUNELINE_API bool LineFeed::is_distorted(RandomKey key) const {
    constexpr float distorted_per_epoch = 8000;
    if (augmentation_ == Augmentation::shift) {
        return true;
    }
    return augmentation_ != Augmentation::none &&
           key.child(-1).uniform(0) * static_cast<float>(survey_.samples.size()) < distorted_per_epoch;
}

RUNELINE_API Image LineFeed::load(Index sample, RandomKey key, Index most_width, Labels& labels) const {
    const Preprocessing& preprocessing = format().preprocessing;
    labels = rules_.target_of(set_.text(sample));
    Image image = set_.image(sample);
    const Index plain_width = with_file_name(set_.name(sample), [&] { return scaled_width(image, preprocessing); });
    if (std::optional<Image> grey = grey_by_hue(image, preprocessing)) {
        image = std::move(*grey);
    }
    if (!is_distorted(key) || plain_width > max_line_width / 4) {
        return image;
    }
    if (preprocessing.format == PixelFormat::grey) {
        make_grey(image);
    }
    Image distorted = augment(image, key, augmentation_);
    const Index width = rules_.width_of(distorted);
    return width <= most_width && rules_.frames_at(width) >= frames_needed(labels) ? distorted : image;
}

RUNELINE_API void LineFeed::make_grey(Image& image) {
    const std::size_t pixels = to_size(image.width * image.height);
    for (std::size_t pixel = 0; pixel < pixels && image.format != PixelFormat::grey; ++pixel) {
        image.pixels[pixel] = to_pixel(luma(&image.pixels[3 * pixel], image.format));
    }
    image.pixels.resize(pixels);
    image.format = PixelFormat::grey;
}

RUNELINE_API Image LineFeed::draw(LineGenerator& generator, RandomKey key, Labels& labels) const {
    if (!generator) {
        generator = options_.synthetic->make_generator();
    }
    return first_that_works(key, [&](RandomKey attempt) {
        LabelledLine line = generator(attempt.child(0));
        labels = rules_.target_of(visible_text(line.text));
        const Index width = rules_.width_of(line.image);
        rules_.check_frames(labels, line.image, width);
        require(width <= padded_width(format().preprocessing, options_.synthetic_width), "it is wider than ",
                options_.synthetic_width, " columns");
        return std::move(line.image);
    });
}

}  // namespace runeline::detail
