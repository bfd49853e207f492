// The tag types that configure layers. They may come in any order; pairs are height first.
#pragma once

#include <ratio>
#include <type_traits>

namespace runeline {

/// As a layer's size, stands for `ModelOptions::classes`.
enum : int { classes = -1 };

namespace detail {

enum class Option {
    kernel,
    stride,
    pad,
    dilation,
    groups,
    no_bias,
    round_up,
    exclude_padding,
    epsilon,
    momentum,
    output_pad,
    bilinear,
    causal
};

template <Option Which, int Rows, int Columns>
struct PairOption {
    static constexpr int least = Which == Option::pad || Which == Option::output_pad ? 0 : 1;
    static_assert(Rows >= least,
                  "runeline: Kernel, Stride, Dilation and Groups must be positive, and Pad must not be negative");
    static_assert(Columns >= least,
                  "runeline: Kernel, Stride, Dilation and Groups must be positive, and Pad must not be negative");
    static constexpr Option option = Which;
    static constexpr int rows = Rows;
    static constexpr int columns = Columns;
};

template <Option Which>
struct FlagOption {
    static constexpr Option option = Which;
};

template <class Ratio>
inline constexpr float fraction = static_cast<float>(static_cast<double>(Ratio::num) / static_cast<double>(Ratio::den));

template <Option Which, class Ratio>
struct FractionOption {
    static constexpr Option option = Which;
    static constexpr float value = fraction<Ratio>;
};

template <class Tag, Option Which>
constexpr bool is_option() {
    if constexpr (requires { Tag::option; }) {
        return Tag::option == Which;
    } else {
        return false;
    }
}

template <Option Which, class... Tags>
inline constexpr int option_count = (0 + ... + (is_option<Tags, Which>() ? 1 : 0));

template <class Default, class... Tags>
struct FindOption {
    using type = Default;
};

template <class Default, class First, class... Rest>
struct FindOption<Default, First, Rest...>
    : std::conditional_t<is_option<First, Default::option>(), std::type_identity<First>, FindOption<Default, Rest...>> {
};

/// The tag of the same option as `Default`, or `Default` itself.
template <class Default, class... Tags>
using OptionOr = typename FindOption<Default, Tags...>::type;

template <Option... Allowed>
struct Accepted {
    /// Every tag is one of the allowed options, and none comes twice.
    template <class... Tags>
    static constexpr bool by = (0 + ... + (option_count<Allowed, Tags...> == 1 ? 1 : 0)) == int{sizeof...(Tags)};
};

}  // namespace detail

template <int Rows, int Columns = Rows>
struct Kernel : detail::PairOption<detail::Option::kernel, Rows, Columns> {};

template <int Rows, int Columns = Rows>
struct Stride : detail::PairOption<detail::Option::stride, Rows, Columns> {};

/// On both sides of each axis.
template <int Rows, int Columns = Rows>
struct Pad : detail::PairOption<detail::Option::pad, Rows, Columns> {};

template <int Rows, int Columns = Rows>
struct Dilation : detail::PairOption<detail::Option::dilation, Rows, Columns> {};

template <int Count>
struct Groups : detail::PairOption<detail::Option::groups, Count, Count> {};

/// What a transposed convolution adds at the bottom and on the right.
template <int Rows, int Columns = Rows>
struct OutputPad : detail::PairOption<detail::Option::output_pad, Rows, Columns> {};

/// An `Upsample` interpolates linearly, as with PyTorch's `align_corners=False`.
struct Bilinear : detail::FlagOption<detail::Option::bilinear> {};

/// No frame attends to later ones.
struct Causal : detail::FlagOption<detail::Option::causal> {};

struct NoBias : detail::FlagOption<detail::Option::no_bias> {};

/// A pool keeps a last, partial window, as with PyTorch's `ceil_mode`.
struct RoundUp : detail::FlagOption<detail::Option::round_up> {};

/// An average pool divides by the inputs under the window alone.
struct ExcludePadding : detail::FlagOption<detail::Option::exclude_padding> {};

template <class Ratio>
struct Epsilon : detail::FractionOption<detail::Option::epsilon, Ratio> {};

/// The weight of each new batch in the running statistics.
template <class Ratio>
struct Momentum : detail::FractionOption<detail::Option::momentum, Ratio> {};

}  // namespace runeline
