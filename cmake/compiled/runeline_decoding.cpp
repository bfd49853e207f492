// CTC decoding and alignment on the CPU, without a scorer and with a `TextScorer`.
#include "runeline/cpu/detail/ctc/frame_reader.ipp"
#include "runeline/cpu/detail/ctc/greedy_search.ipp"
#include "runeline/cpu/detail/ctc/path_tracker.ipp"
#include "runeline/cpu/detail/ctc/ranking.ipp"
#include "runeline/ctc/detail/aligner.ipp"
#include "runeline/ctc/detail/alignment.ipp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/ops/detail/decoding.ipp"
#include "runeline/ops/detail/hypothesis_list.ipp"

namespace runeline::detail {

template void FrameReader::read(const float*, Index, Index, Index);
template void FrameReader::read(const Half*, Index, Index, Index);
template void FrameReader::read(const BFloat16*, Index, Index, Index);

template class ItemSearch<NoScorer>;
template void ItemSearch<NoScorer>::feed(const float*, const View<const float>&, Index, Index);
template void ItemSearch<NoScorer>::feed(const Half*, const View<const Half>&, Index, Index);
template void ItemSearch<NoScorer>::feed(const BFloat16*, const View<const BFloat16>&, Index, Index);

template class ItemSearch<TextScorer>;
template void ItemSearch<TextScorer>::feed(const float*, const View<const float>&, Index, Index);
template void ItemSearch<TextScorer>::feed(const Half*, const View<const Half>&, Index, Index);
template void ItemSearch<TextScorer>::feed(const BFloat16*, const View<const BFloat16>&, Index, Index);

template Alignment align_labels(const View<const float>&, std::span<const Label>, Label, ScoreKind);
template Alignment align_labels(const View<const Half>&, std::span<const Label>, Label, ScoreKind);
template Alignment align_labels(const View<const BFloat16>&, std::span<const Label>, Label, ScoreKind);

}  // namespace runeline::detail
