// Text files in legacy encodings, through iconv.
#pragma once

#include <string>

#include "runeline/io/text_file.hpp"

namespace runeline {

/// The encoding that iconv knows by a name such as "GBK". A file with a byte-order mark is still read by that mark.
/// @throws InvalidInput if the system does not know it.
TextEncoding encoding_named(const std::string& encoding);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/encoding.ipp"
#endif
