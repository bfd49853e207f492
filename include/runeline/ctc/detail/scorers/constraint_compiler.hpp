// Compiles allowed characters, a pattern and a lexicon to one automaton in which every state can still reach a match.
#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/ctc/detail/scorers/lexicon_automaton.hpp"
#include "runeline/ctc/detail/scorers/pattern_automaton.hpp"
#include "runeline/ctc/detail/scorers/pattern_parts.hpp"
#include "runeline/ctc/scorers/constraint.hpp"
#include "runeline/text/detail/normal_form.hpp"

namespace runeline::detail {

/// The automaton of the texts that both accept. `plain` has no fallbacks, and nor has the result.
inline Automaton intersection(const Automaton& plain, const Automaton& other, Symbol end, WorkLimit& limit) {
    std::vector<std::pair<StateId, StateId>> pairs{{0, 0}};
    std::map<std::pair<StateId, StateId>, StateId> numbers{{{0, 0}, 0}};
    Automaton result;
    while (result.size() < pairs.size()) {
        const std::pair<StateId, StateId> from = pairs[result.size()];
        other.for_each_way_on(from.second, [&](const Arc& way) {
            const Arc* arc = plain.view().find(from.first, way.symbol);
            limit.spend(arc == nullptr ? 0 : 1);
            if (arc != nullptr) {
                const auto target = way.symbol == end ? pairs[0] : std::pair(arc->next, way.next);
                const auto [entry, is_new] = numbers.try_emplace(target, static_cast<StateId>(pairs.size()));
                pairs.resize(numbers.size(), target);
                result.arcs.push_back({way.symbol, entry->second});
            }
        });
        std::sort(result.arcs.begin() + result.states.back().first_arc, result.arcs.end(),
                  [](const Arc& one, const Arc& another) { return one.symbol < another.symbol; });
        result.close_state();
    }
    return result;
}

/// Drops the arcs into states that reach no match, which would only waste the beam. It takes no fallbacks.
inline Automaton trimmed(const Automaton& automaton, Symbol end) {
    std::vector<std::vector<StateId>> sources(automaton.size());
    std::vector<StateId> pending;
    for (StateId state = 0; state < automaton.size(); ++state) {
        for (const Arc& arc : automaton.arcs_of(state)) {
            std::vector<StateId>& list = arc.symbol == end ? pending : sources[arc.next];
            list.resize(list.size() + (list.empty() || list.back() != state ? 1 : 0), state);
        }
    }
    std::vector<bool> alive(automaton.size());
    for (std::size_t next = 0; next < pending.size(); ++next) {
        if (const StateId state = pending[next]; !alive[state]) {
            alive[state] = true;
            pending.insert(pending.end(), sources[state].begin(), sources[state].end());
        }
    }
    Automaton result;
    for (StateId state = 0; state < automaton.size(); ++state) {
        const std::span<const Arc> arcs = automaton.arcs_of(state);
        std::copy_if(arcs.begin(), arcs.end(), std::back_inserter(result.arcs),
                     [&](const Arc& arc) { return arc.symbol == end || alive[arc.next]; });
        result.close_state();
    }
    return result;
}

class ConstraintCompiler {
public:
    ConstraintCompiler(const Alphabet& alphabet, const Characters& characters, std::vector<std::string>& warnings)
        : alphabet_(alphabet),
          characters_(characters),
          ignores_end_spaces_(alphabet.has_tokens()),
          warnings_(warnings),
          usable_(characters.size(), true) {}

    /// @throws InvalidInput if the pattern has a mistake, or no text that the alphabet spells can meet the constraint.
    std::shared_ptr<const TrackTables> compile(const Constraint& constraint, std::span<const std::string> hot_words) {
        if (constraint.allowed) {
            allow(*constraint.allowed);
        }
        Automaton automaton = constraint.lexicon ? lexicon_of(*constraint.lexicon, hot_words) : Automaton();
        if (constraint.pattern || !constraint.lexicon) {
            const Automaton matcher =
                PatternCompiler::compile(pattern_of(constraint.pattern.value_or(".*")), characters_, usable_, limit_);
            automaton =
                trimmed(constraint.lexicon ? intersection(matcher, automaton, characters_.size(), limit_) : matcher,
                        characters_.size());
        }
        require(!automaton.arcs_of(0).empty(), "no text can meet the constraint", missing_);
        return std::make_shared<TrackTables>(TrackTables{
            std::make_shared<Automaton>(std::move(automaton)), 0, characters_.spellings({characters_.size()}), {}});
    }

    /// Whether the constraint that was compiled has a lexicon that takes any number.
    [[nodiscard]] bool passes_numbers() const { return passes_numbers_; }

private:
    void allow(const std::string& allowed) {
        usable_.assign(characters_.size(), false);
        std::u32string unknown;
        for (const char32_t character : decode_utf8(composed(allowed))) {
            const Spelling parts = characters_.spell(character).value_or(Spelling());
            for (const Symbol symbol : parts) {
                usable_[symbol] = true;
            }
            unknown.append(parts.empty() ? 1 : 0, character);
        }
        require(std::count(usable_.begin(), usable_.end(), true) > 0,
                "none of the allowed characters is in the alphabet");
        if (!unknown.empty()) {
            warnings_.push_back("these allowed characters are not in the alphabet: " + encode_utf8(unknown));
        }
        if (const std::optional<Symbol> space = characters_.find(U' '); space && ignores_end_spaces_) {
            usable_[*space] = true;
        }
    }

    Automaton lexicon_of(const std::vector<std::string>& lines, std::span<const std::string> hot_words) {
        std::vector<std::string_view> words;
        for (const std::string& line : lines) {
            const std::vector<std::string_view> more = split_words(line);
            words.insert(words.end(), more.begin(), more.end());
        }
        require(!words.empty(), "the lexicon is empty");
        LexiconCompiler compiler(alphabet_, characters_, usable_, words);
        std::vector<std::string_view> left_out;
        for (const std::string_view word : words) {
            left_out.resize(left_out.size() + (compiler.add(word) ? 0 : 1), word);
        }
        require(left_out.size() < words.size(),
                "no word of the lexicon can be spelt with the alphabet's allowed characters");
        if (!left_out.empty()) {
            warnings_.push_back(message(left_out.size(), " of the lexicon's ", words.size(),
                                        " words cannot be spelt with the alphabet's allowed characters, such as ",
                                        in_quotes(left_out[0])));
        }
        for (const std::string& word : hot_words) {
            compiler.add_in_any_case(word);
        }
        passes_numbers_ = compiler.passes_numbers();
        return std::move(compiler).finish(limit_);
    }

    static void let_spaces_repeat(PatternNode& node, const std::vector<CharacterClass>& classes) {
        for (PatternNode& part : node.parts) {
            let_spaces_repeat(part, classes);
        }
        if (node.kind == PatternNode::Kind::character && classes[node.character_class].is_only_space()) {
            node = {PatternNode::Kind::repeat, {node}, 0, 1, PatternNode::unbounded};
        }
    }

    Pattern pattern_of(const std::string& text) {
        Pattern pattern = PatternParser::parse(find_invalid_utf8(text) == std::string::npos ? composed(text) : text);
        for (const CharacterClass& members : pattern.classes) {
            if (!members.negated && !members.ranges.empty() && !characters_.spell(members.ranges[0].first)) {
                missing_ = message(": ", describe_code_point(members.ranges[0].first), " is not in the alphabet");
            }
        }
        if (characters_.has_parts()) {
            PatternParts(pattern, characters_, limit_).rewrite(pattern.root);
        }
        if (ignores_end_spaces_) {
            let_spaces_repeat(pattern.root, pattern.classes);
            pattern.classes.push_back({{{U' ', U' '}}});
            const PatternNode spaces{PatternNode::Kind::repeat,
                                     {{PatternNode::Kind::character, {}, pattern.classes.size() - 1}},
                                     0,
                                     0,
                                     PatternNode::unbounded};
            pattern.root = {PatternNode::Kind::sequence, {spaces, pattern.root, spaces}};
        }
        return pattern;
    }

    const Alphabet& alphabet_;
    const Characters& characters_;
    bool ignores_end_spaces_;
    std::vector<std::string>& warnings_;
    std::vector<bool> usable_;
    bool passes_numbers_ = false;
    WorkLimit limit_;
    /// The likely reason why nothing matches.
    std::string missing_;
};

}  // namespace runeline::detail
