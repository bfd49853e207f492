// The recogniser, pages and image files, where the libraries that they need were found.
#include "bindings.hpp"
#ifdef RUNELINE_PYTHON_HAS_IO
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/io/network_file.hpp"
#include "runeline/models/line_finder.hpp"
#include "runeline/models/page_formats.hpp"
#include "runeline/models/recognizer.hpp"
#include "runeline/models/text_finder.hpp"
#endif
#ifdef RUNELINE_PYTHON_HAS_IMAGE
#include "runeline/io/image_file.hpp"
#endif

namespace bindings {
namespace {

#ifdef RUNELINE_PYTHON_HAS_IO

using Pixels = nb::ndarray<const std::uint8_t, nb::device::cpu>;
using Reader = rl::Recognizer<rl::Cpu, rl::Arena, rl::TextScorer>;

rl::ImageView image_of(const Pixels& pixels, bool is_bgr) {
    const rl::View<const std::uint8_t> view = view_of<std::uint8_t>(pixels);
    const rl::Index channels = view.rank() == 3 ? view.extent(2) : 1;
    rl::require((view.rank() == 2 || view.rank() == 3) && (channels == 1 || channels == 3),
                "an image must be [rows, columns] or [rows, columns, 1 or 3], got ", rl::extents_text(view.extents()));
    const rl::PixelFormat colours = is_bgr ? rl::PixelFormat::bgr : rl::PixelFormat::rgb;
    return {view.data(), view.extent(1), view.extent(0), channels == 1 ? rl::PixelFormat::grey : colours,
            view.extent(0) > 1 ? view.stride(0) : 0};
}

nb::list placed(const std::vector<rl::PlacedText>& parts) {
    nb::list list;
    for (const rl::PlacedText& part : parts) {
        list.append(nb::make_tuple(part.text, part.left, part.right, part.confidence));
    }
    return list;
}

nb::tuple fields_of(const rl::Reading& reading) {
    nb::list hypotheses;
    for (const rl::ScoredText& each : reading.hypotheses) {
        hypotheses.append(nb::make_tuple(each.text, each.log_prob, each.scorer_score));
    }
    const auto unconstrained = reading.unconstrained ? std::optional(reading.unconstrained->text) : std::nullopt;
    return nb::make_tuple(reading.text, reading.confidence, reading.matched, unconstrained, hypotheses,
                          placed(reading.characters), placed(reading.words));
}

nb::list read_images(Reader& reader, const std::vector<Pixels>& images, bool are_bgr) {
    std::vector<rl::ImageView> views;
    views.reserve(images.size());
    for (const Pixels& pixels : images) {
        views.push_back(image_of(pixels, are_bgr));
    }
    nb::list readings;
    for (const rl::Reading& reading : unlocked([&] { return reader(views); })) {
        readings.append(fields_of(reading));
    }
    return readings;
}

using Corners = std::array<std::pair<double, double>, 4>;

/// A detector from a file, of either kind.
struct Finder {
    Finder(const std::filesystem::path& path, const rl::Cpu& cpu) {
        const rl::NetworkFile file = rl::open_network_file(path);
        const auto keep = [&](auto finder) {
            find = [finder](const rl::ImageView& picture) { return (*finder)(picture); };
        };
        if (const auto* const onnx = std::get_if<rl::OnnxFile>(&file)) {
            keep(std::make_shared<rl::TextFinder<>>(rl::import_text_finder(*onnx), rl::TextFinderOptions(), rl::Arena(),
                                                    cpu));
        } else {
            keep(std::make_shared<rl::LineFinder<>>(std::get<rl::ModelFile>(file), rl::Arena(), cpu));
        }
    }

    rl::PageReader::FindLines find;
};

/// `finder` is a `Finder`, or a function without arguments that gives the corners of each box.
rl::PageReader::FindLines find_stage(nb::handle finder) {
    if (nb::isinstance<Finder>(finder)) {
        return nb::cast<const Finder&>(finder).find;
    }
    return [finder](const rl::ImageView& /*picture*/) {
        const nb::gil_scoped_acquire locked;
        std::vector<Corners> found;
        rl::require(nb::try_cast(finder(), found), "a detector must give four corners of (x, y) for each line");
        std::vector<rl::TextBox> boxes(found.size(), {{}, 1});
        for (std::size_t index = 0; index < 4 * found.size(); ++index) {
            boxes[index / 4].corners[index % 4] = {found[index / 4][index % 4].first,
                                                   found[index / 4][index % 4].second};
        }
        return boxes;
    };
}

rl::Page read_page(Reader& reader, const Pixels& pixels, bool is_bgr, nb::handle finder, std::string_view layout,
                   double min_confidence) {
    const rl::Layout stated = layout == "line" ? rl::Layout::line : rl::Layout::page;
    const rl::PageReader read(std::ref(reader), find_stage(finder),
                              {layout == "auto" ? rl::Layout::automatic : stated, {min_confidence}});
    return unlocked([&] { return read(image_of(pixels, is_bgr)); });
}

Corners corners_of(const rl::TextBox& box) {
    Corners corners;
    std::ranges::transform(box.corners, corners.begin(),
                           [](const rl::Point& point) { return std::pair(point.x, point.y); });
    return corners;
}

nb::list lines_of(const rl::Page& page) {
    nb::list lines;
    for (const rl::FoundLine& line : page.lines) {
        nb::list words;
        for (const rl::PlacedText& word : line.reading.words) {
            words.append(nb::make_tuple(word.text, word.confidence, corners_of(line.outline_of(word))));
        }
        lines.append(nb::make_tuple(fields_of(line.reading), corners_of(line.box), words, line.block, line.row,
                                    line.upside_down, line.vertical));
    }
    return lines;
}

void bind_pages(nb::module_& module) {
    nb::class_<Finder>(module, "Finder").def(nb::init<const std::filesystem::path&, const rl::Cpu&>());
    nb::class_<rl::Page>(module, "Page")
        .def_ro("width", &rl::Page::width)
        .def_ro("height", &rl::Page::height)
        .def("text", &rl::Page::text)
        .def("lines", lines_of)
        .def("tsv", [](const rl::Page& self) { return rl::message(rl::tsv_header, rl::tsv_of(self)); })
        .def("hocr", [](const rl::Page& self, std::string_view image) {
            return rl::message(rl::hocr_header(), rl::hocr_of(self, image), rl::hocr_footer);
        });
}

void bind_recognizer(nb::module_& module) {
    const auto open = [](Reader* self, const std::filesystem::path& path, int beam, int n_best, bool positions,
                         const rl::Cpu& cpu) {
        const nb::gil_scoped_release released;
        new (self) Reader(path, {beam, n_best, positions}, rl::Arena(), cpu);
    };
    nb::class_<Reader>(module, "Reader")
        .def("__init__", open)
        .def("alphabet", [](const Reader& self) { return self.line_format().alphabet; })
        .def("set_scorer", [](Reader& self, const rl::TextScorer& scorer) { self.scorer() = scorer; })
        .def("read", read_images)
        .def("read_page", read_page)
        .def("align", [](Reader& self, const Pixels& pixels, bool is_bgr, std::string_view text) {
            return fields_of(unlocked([&] { return self.align(image_of(pixels, is_bgr), text); }));
        });
}

#endif

#ifdef RUNELINE_PYTHON_HAS_IMAGE

nb::ndarray<nb::numpy, std::uint8_t> array_of(rl::Image image) {
    auto kept = std::make_unique<rl::Image>(std::move(image));
    const std::array<std::size_t, 3> shape{static_cast<std::size_t>(kept->height),
                                           static_cast<std::size_t>(kept->width),
                                           static_cast<std::size_t>(channels_of(kept->format))};
    const nb::capsule owner(kept.get(), [](void* owned) noexcept { delete static_cast<rl::Image*>(owned); });
    return {kept.release()->pixels.data(), shape.size(), shape.data(), owner};
}

void bind_image_files(nb::module_& module) {
    nb::class_<rl::ImageFile>(module, "ImageFile")
        .def("__init__",
             [](rl::ImageFile* self, const nb::bytes& file) {
                 new (self) rl::ImageFile(std::string(file.c_str(), file.size()), "the image in memory");
             })
        .def(nb::init<const std::filesystem::path&>())
        .def("pages", &rl::ImageFile::pages)
        .def("page", [](const rl::ImageFile& self, rl::Index index) {
            return array_of(unlocked([&] { return self.page(index); }));
        });
    module.def("read_image", [](const std::filesystem::path& path) {
        return array_of(unlocked([&] { return rl::read_image(path); }));
    });
    module.def("decode_image", [](const nb::bytes& file) {
        const std::span bytes(static_cast<const std::byte*>(file.data()), file.size());
        return array_of(unlocked([&] { return rl::decode_image(bytes); }));
    });
}

#endif

}  // namespace

void bind_reading([[maybe_unused]] nb::module_& module) {
#ifdef RUNELINE_PYTHON_HAS_IO
    bind_pages(module);
    bind_recognizer(module);
#endif
#ifdef RUNELINE_PYTHON_HAS_IMAGE
    bind_image_files(module);
#endif
}

}  // namespace bindings
