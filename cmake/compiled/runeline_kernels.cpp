// The Cpu device's kernels for every operation, loss and optimiser.
#include "runeline/cpu/detail/ctc/loss.ipp"
#include "runeline/cpu/detail/kernels.hpp"
#include "runeline/cpu/detail/ops/losses.ipp"
#include "runeline/cpu/detail/ops/optimizer.ipp"
#include "runeline/program/detail/kernel_table.hpp"

namespace runeline::detail {
namespace {

/// A missing `forward` gives one short error that names the operation.
template <class Chosen>
constexpr Kernels bind_one() {
    if constexpr (HasForward<Cpu, Chosen>) {
        return OwnKernelBinder<Cpu, Chosen>::template bind<KernelUse::training>();
    } else {
        static_cast<void>(sizeof(ThisDeviceHasNoForwardFunctionForThisOperation<Cpu, Chosen>));
        return {};
    }
}

template <std::size_t... Positions>
constexpr KernelTable bind_all(std::index_sequence<Positions...> /*all*/) {
    return {bind_one<std::variant_alternative_t<Positions, Descriptor>>()...};
}

}  // namespace

const KernelTable& compiled_cpu_kernels() {
    static constexpr KernelTable table = bind_all(std::make_index_sequence<descriptor_count>());
    return table;
}

template void run_ctc_loss<>(const CtcTargets&, const LossContext<Cpu>&);
template void run_squared_error<>(const View<const float>&, const LossContext<Cpu>&);
template void run_cross_entropy<>(const View<const Label>&, const LossContext<Cpu>&);
template void write_norm<>(const Cpu&, const GradientNorm&);
template void apply_update<>(const Cpu&, const Update&, const OptimizerArrays&);

}  // namespace runeline::detail
