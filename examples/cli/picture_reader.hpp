// Finds and reads the lines of whole pictures, for `read`.
#pragma once

#include "line_reader.hpp"
#include "output.hpp"
#include "picture_source.hpp"
#include "runeline/models/page_reader.hpp"

namespace cli {

struct PictureFlags {
    std::string layout = "auto";
    std::string detector;
    std::string direction;
    std::string drawing;
    std::optional<std::int64_t> max_side;
    std::optional<double> threshold;
    std::optional<double> min_box_score;
    std::optional<double> expansion;
    std::optional<double> min_confidence;

    void declare(Arguments& arguments);

    /// @throws UsageError if they do not fit each other or the pictures.
    void check(bool has_several_files) const;
};

class PictureReader {
public:
    PictureReader(const PictureFlags& flags, const ReaderFlags& reader, Backend& backend,
                  const std::vector<GivenArgument>& given);

    /// A page for each picture. One that cannot be read gets its `error`. It notes what was left out, and draws the
    /// boxes if the flags ask for that.
    std::vector<runeline::Page> read(std::vector<Picture>& pictures) const;

private:
    /// Sets the picture's `error` if it fails.
    runeline::Page read_alone(Picture& picture) const;
    void note_and_draw(const Picture& picture, const runeline::Page& page) const;

    /// With --detector, an empty line is not a result.
    bool gives_boxes_;
    std::optional<Output> drawing_;
    std::unique_ptr<Recognition> recognition_;
    runeline::PageOptions options_;
    runeline::PageReader pages_;
};

}  // namespace cli
