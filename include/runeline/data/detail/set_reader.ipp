// Reads a labelled set, and refuses an empty one.
#pragma once

#include <filesystem>

#include "runeline/data/detail/sets/set_forms.hpp"
#include "runeline/data/set_reader.hpp"

namespace runeline {

RUNELINE_API LabelledSet read_labelled_set(const std::filesystem::path& path, const TextEncoding& encoding) {
    LabelledSet set = detail::read_any_set(path, encoding);
    if (set.size() == 0) {
        throw_file_error(path_text(path),
                         "it holds no labelled image; each x.png needs its text in x.gt.txt, in a list or in its name",
                         set.problems().empty() ? "" : "\n  " + set.problems().front());
    }
    return set;
}

}  // namespace runeline
