// Layers made of other layers. A part's parameters are named by its position, as in PyTorch, unless it is `Named`.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "runeline/nn/detail/lowering.hpp"

namespace runeline {
namespace detail {

template <std::size_t Size>
struct FixedString {
    constexpr FixedString(const char (&literal)[Size]) {  // NOLINT(*-explicit-constructor,*-avoid-c-arrays)
        for (std::size_t index = 0; index < Size; ++index) {
            text[index] = literal[index];
        }
    }

    char text[Size]{};  // NOLINT(*-avoid-c-arrays): compilers print an array of char as a string in their errors.
};

template <class Part>
std::string path_of(const std::string& parent, int position) {
    if constexpr (requires { Part::path_component; }) {
        return join_path(parent, Part::path_component.text);
    } else {
        return join_path(parent, message(position));
    }
}

struct ShortcutMark {};

template <class Part>
inline constexpr bool is_shortcut = std::is_base_of_v<ShortcutMark, Part>;

/// Feeds each part the result of the one before, taking only shortcuts or only the others.
template <bool Shortcuts, class... Parts>
struct Chain {
    static constexpr OperationSet operations = (operations_of<Parts>() | ... | 0);

    template <class Device>
    static constexpr Form form(Form flowing) {
        ((flowing = is_shortcut<Parts> == Shortcuts ? form_after<Parts, Device>(flowing) : flowing), ...);
        return flowing;
    }

    template <class Device>
    static ValueId lower([[maybe_unused]] Lowering<Device>& lowering, ValueId flowing,
                         [[maybe_unused]] const std::string& name) {
        [[maybe_unused]] int position = -1;
        ((++position, flowing = is_shortcut<Parts> == Shortcuts
                                    ? lowering.template lower<Parts>(flowing, path_of<Parts>(name, position))
                                    : flowing),
         ...);
        return flowing;
    }
};

}  // namespace detail

/// Runs its layers in order. With none, it passes its input on.
template <class... Layers>
struct Sequential : detail::BuiltIn, detail::Chain<false, Layers...> {
    static_assert((!detail::is_shortcut<Layers> && ...), "runeline: a Shortcut belongs directly inside a Residual");
};

/// Inside a `Residual`, the layers that its input goes through before it is added.
template <class... Layers>
struct Shortcut : Sequential<Layers...>, detail::ShortcutMark {};

/// Runs its layers in order and adds its input to the result.
template <class... Layers>
struct Residual : detail::BuiltIn {
    static constexpr detail::OperationSet operations =
        (detail::operations_of<Layers>() | ... | detail::set_of<ops::Addition>);

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        const detail::Form body = detail::Chain<false, Layers...>::template form<Device>(input);
        const detail::Form bypass = detail::Chain<true, Layers...>::template form<Device>(input);
        const bool equal = body.channels <= 0 || bypass.channels <= 0 || body.channels == bypass.channels;
        return body.joined(bypass, detail::Form::Problem::residual).unless(equal, detail::Form::Problem::residual);
    }

    /// The body comes last, so that the addition can overwrite its result and leave the input for other readers.
    template <class Device>
    static detail::ValueId lower(detail::Lowering<Device>& lowering, detail::ValueId input, const std::string& name) {
        const detail::ValueId bypass = detail::Chain<true, Layers...>::lower(lowering, input, name);
        const detail::ValueId body = detail::Chain<false, Layers...>::lower(lowering, input, name);
        return lowering.builder.add(ops::Addition{}, name, {body, bypass});
    }
};

/// Feeds its input to every branch and joins their results along the channels or features.
template <class First, class... Rest>
struct Parallel : detail::BuiltIn {
    static constexpr detail::OperationSet operations =
        Sequential<First, Rest...>::operations | detail::set_of<ops::Concatenation>;

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        detail::Form all = detail::form_after<First, Device>(input);
        for (const detail::Form branch :
             std::array<detail::Form, sizeof...(Rest)>{detail::form_after<Rest, Device>(input)...}) {
            const bool known = all.channels > 0 && branch.channels > 0;
            all = all.joined(branch, detail::Form::Problem::parallel)
                      .with_channels(known ? all.channels + branch.channels : 0);
        }
        return all;
    }

    /// Each branch is joined as soon as it is done, so that its result need not outlive the next branch.
    template <class Device>
    static detail::ValueId lower(detail::Lowering<Device>& lowering, detail::ValueId input, const std::string& name) {
        [[maybe_unused]] int position = 0;
        detail::ValueId all = lowering.template lower<First>(input, detail::path_of<First>(name, 0));
        ((all = lowering.builder.add(
              ops::Concatenation{}, name,
              {all, lowering.template lower<Rest>(input, detail::path_of<Rest>(name, ++position))})),
         ...);
        return all;
    }
};

/// Puts `Name` in place of the layer's position in its parameters' names.
template <detail::FixedString Name, class Inner>
struct Named : detail::BuiltIn {
    static constexpr detail::FixedString<sizeof(Name.text)> path_component = Name;
    static constexpr detail::OperationSet operations = detail::operations_of<Inner>();

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return detail::form_after<Inner, Device>(input);
    }

    /// An enclosing combinator has already put the name into `path`; at the top there is none to do so.
    template <class Device>
    static detail::ValueId lower(detail::Lowering<Device>& lowering, detail::ValueId input, const std::string& path) {
        return lowering.template lower<Inner>(input, path.empty() ? std::string(path_component.text) : path);
    }
};

}  // namespace runeline
