// What a recogniser does beside its network: alphabets in JSON, reading order, and the decoding of lines.
#include "runeline/io/detail/json_alphabet.ipp"
#include "runeline/io/detail/text/bidi.ipp"
#include "runeline/io/detail/text/label_order.ipp"
#include "runeline/models/detail/direction_classifier.ipp"
#include "runeline/models/detail/line_decoder.hpp"
#include "runeline/models/detail/logical_search.ipp"
#include "runeline/models/detail/pages/page_formats.ipp"
#include "runeline/models/detail/pages/page_layout.ipp"
#include "runeline/models/detail/pages/page_reader.ipp"
#include "runeline/models/detail/picture_reading.ipp"
#include "runeline/models/detail/text_finder.ipp"
#include "runeline/models/detail/text_positions.ipp"

namespace runeline::detail {

template class LineDecoder<Cpu, NoScorer>;
template class LineDecoder<Cpu, TextScorer>;

}  // namespace runeline::detail
