// The flag that names the encoding of text files.
#pragma once

#include "command.hpp"
#include "runeline/data/encoding.hpp"

namespace cli {

/// Empty for UTF-8.
/// @throws UsageError if it is not known.
inline runeline::TextEncoding encoding_of_flag(const std::string& name) {
    try {
        return name.empty() ? runeline::TextEncoding() : runeline::encoding_named(name);
    } catch (const runeline::InvalidInput& error) {
        throw UsageError(runeline::message("--encoding: ", error.what()));
    }
}

inline void declare_encoding(Arguments& arguments, std::string& name) {
    arguments.text("--encoding", name, "Of labels, alphabets and corpora that are not UTF-8, such as GBK",
                   Presence::optional);
}

}  // namespace cli
