// Rewrites a pattern for an alphabet that spells some letters in parts: with separate accents, or as bytes.
#pragma once

#include <algorithm>
#include <vector>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/ctc/detail/scorers/work_limit.hpp"
#include "runeline/text/detail/pattern.hpp"

namespace runeline::detail {

class PatternParts {
public:
    PatternParts(Pattern& pattern, const Characters& characters, WorkLimit& limit)
        : classes_(pattern.classes), characters_(characters), limit_(limit) {}

    void rewrite(PatternNode& node) {
        for (PatternNode& part : node.parts) {
            rewrite(part);
        }
        if (node.kind == PatternNode::Kind::character) {
            const CharacterClass members = classes_[node.character_class];
            const bool is_open = members.negated || members.shorthands.find_first_of(U"wSD") != std::u32string::npos;
            node = is_open ? with_later_parts(node) : with_spellings(node, members);
        }
    }

private:
    /// A longer range is a whole script, most of which an alphabet that lacks its letters is not meant to read.
    static constexpr char32_t most_letters_of_a_range = 512;

    PatternNode node_for(CharacterClass members) {
        limit_.spend(20);
        classes_.push_back(std::move(members));
        return {PatternNode::Kind::character, {}, classes_.size() - 1};
    }

    /// What takes any letter takes its accents and its further bytes too.
    PatternNode with_later_parts(const PatternNode& letter) {
        const CharacterClass later{
            {{0x300, 0x36F}, {0x1161, 0x11C2}, {0x3099, 0x309A}, {first_stray_byte + 0x80, first_stray_byte + 0xBF}}};
        return {PatternNode::Kind::sequence,
                {letter, {PatternNode::Kind::repeat, {node_for(later)}, 0, 0, PatternNode::unbounded}}};
    }

    PatternNode with_spellings(const PatternNode& letter, const CharacterClass& members) {
        PatternNode choice{PatternNode::Kind::choice, {letter}};
        for (const auto& [first, last] : members.ranges) {
            for (char32_t value = first; value <= last && last - first < most_letters_of_a_range; ++value) {
                limit_.spend(10);
                const Spelling parts = is_scalar_value(value) ? characters_.spell(value).value_or(U"") : U"";
                if (parts.size() > 1) {
                    choice.parts.push_back(sequence_of(parts));
                }
            }
        }
        return choice.parts.size() == 1 ? letter : choice;
    }

    PatternNode sequence_of(const Spelling& parts) {
        PatternNode sequence;
        for (const Symbol part : parts) {
            sequence.parts.push_back(node_for({{{characters_.value(part), characters_.value(part)}}}));
        }
        return sequence;
    }

    std::vector<CharacterClass>& classes_;
    const Characters& characters_;
    WorkLimit& limit_;
};

}  // namespace runeline::detail
