// Prints what `read` has found, as plain text, JSON, TSV or hOCR.
#pragma once

#include "picture_source.hpp"
#include "runeline/models/page_reader.hpp"

namespace cli {

struct PageStyle {
    /// "text", "json", "tsv" or "hocr".
    std::string format;
    /// As with grep, plain text has each line's path when there are several files.
    bool names_files = false;
    bool lists_hypotheses = false;
    /// Whether plain text has a line for each box, and not for each row. A picture without boxes then has none.
    bool by_boxes = false;
};

class PagePrinter {
public:
    /// Prints the format's header.
    explicit PagePrinter(PageStyle style);

    void print(const Picture& picture, const runeline::Page& page);

    /// Prints the format's footer.
    void finish() const;

private:
    void print_plain(const Picture& picture, const runeline::Page& page) const;

    PageStyle style_;
    runeline::Index printed_ = 0;
};

}  // namespace cli
