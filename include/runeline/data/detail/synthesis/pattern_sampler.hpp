// Draws random texts that match a pattern.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/random.hpp"
#include "runeline/text/detail/pattern.hpp"

namespace runeline::detail {

/// Draws texts that match a pattern. Shorthands and negated classes range over printable ASCII.
class PatternSampler {
public:
    explicit PatternSampler(std::string_view text) : pattern_(PatternParser::parse(text)) {
        for (const CharacterClass& each : pattern_.classes) {
            members_.push_back(members_of(each));
            require(!members_.back().empty(), "a class of the pattern holds no character that can be printed");
        }
    }

    [[nodiscard]] std::string characters() const {
        std::set<char32_t> all;
        for (const std::u32string& members : members_) {
            all.insert(members.begin(), members.end());
        }
        return encode_utf8(std::u32string(all.begin(), all.end()));
    }

    std::string operator()(RandomKey key) const {
        Random random(key);
        std::u32string text;
        Index work = 0;
        append(pattern_.root, random, text, work);
        return encode_utf8(text);
    }

private:
    std::u32string members_of(const CharacterClass& given) {
        std::u32string members;
        for (char32_t value = U' '; value <= U'~'; ++value) {
            members.append(given.lists(value) != given.negated ? 1 : 0, value);
        }
        for (const auto& [first, last] : given.negated ? decltype(given.ranges)() : given.ranges) {
            for (char32_t value = std::max<char32_t>(first, 0xA0); value <= last; ++value) {
                require(++listed_ <= 1000000, "the pattern's classes hold more than a million characters");
                members.append(is_scalar_value(value) ? 1 : 0, value);
            }
        }
        return members;
    }

    void append(const PatternNode& node, Random& random, std::u32string& text, Index& work) const {
        constexpr int most_extra_repeats = 8;
        require(++work <= 100000, "the pattern makes texts that are too long for a line");
        if (node.kind == PatternNode::Kind::character) {
            text += random.pick(members_[node.character_class]);
        } else if (node.kind == PatternNode::Kind::choice) {
            append(random.pick(node.parts), random, text, work);
        } else if (node.kind == PatternNode::Kind::repeat) {
            const int most = node.most == PatternNode::unbounded ? node.least + most_extra_repeats : node.most;
            for (Index count = random.integer(node.least, most); count > 0; --count) {
                append(node.parts[0], random, text, work);
            }
        } else {
            for (const PatternNode& part : node.parts) {
                append(part, random, text, work);
            }
        }
    }

    Pattern pattern_;
    std::vector<std::u32string> members_;
    Index listed_ = 0;
};

}  // namespace runeline::detail
