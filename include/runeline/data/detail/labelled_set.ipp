// Stores a set's names and labels in one pool, and reads its images.
#pragma once

#include <string>
#include <string_view>

#include "runeline/core/file.hpp"
#include "runeline/data/detail/unicode.hpp"
#include "runeline/data/labelled_set.hpp"
#include "runeline/io/detail/table/delimited.hpp"
#include "runeline/text/detail/visible_text.hpp"

namespace runeline {

RUNELINE_API void LabelledSet::add(std::string_view name, std::string_view text) {
    require(detail::find_invalid_utf8(text) == std::string_view::npos, "the label is not UTF-8");
    require(text.find_first_of("\r\n") == std::string_view::npos, "the label is more than one line");
    const std::string label = detail::visible_text(text);
    entries_.push_back({pool_.size(), pool_.size() + name.size()});
    pool_.append(name).append(label);
}

RUNELINE_API std::string LabelledSet::name(Index sample) const {
    const Entry& entry = entries_.at(detail::to_size(sample));
    return prefix_ + pool_.substr(entry.name, entry.text - entry.name);
}

RUNELINE_API std::string_view LabelledSet::text(Index sample) const {
    const std::size_t first = entries_.at(detail::to_size(sample)).text;
    const std::size_t end = sample + 1 == size() ? pool_.size() : entries_[detail::to_size(sample + 1)].name;
    return std::string_view(pool_).substr(first, end - first);
}

RUNELINE_API Image LabelledSet::image(Index sample) const {
    return read_ ? read_(name(sample)) : read_image(path_of_text(name(sample)));
}

}  // namespace runeline
