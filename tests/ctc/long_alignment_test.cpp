// Recordings that are too long for the whole table of frames by characters.
#include "runeline/ctc/alignment.hpp"
#include "runeline/ctc/detail/transcript/path_tokens.hpp"
#include "runeline/ctc/text_alignment.hpp"
#include "support/checks.hpp"

namespace long_alignment_test {

using namespace support;

constexpr Index classes = 12;
constexpr rl::detail::AlignmentPolicy whole_table{
    .least_pruned = 1e300, .most_exact = 1e300, .checkpoint_frames = 1000};
constexpr rl::detail::AlignmentPolicy bounded{.least_pruned = 0, .most_exact = 1e300, .checkpoint_frames = 37};
constexpr rl::detail::AlignmentPolicy corridor_alone{.least_pruned = 0, .most_exact = 0};

/// Noisy scores, and the transcript that comes with them.
struct Recording {
    explicit Recording(std::uint64_t seed, float height = 8) : random(seed), peak(height) {}

    void frame(rl::Label best) {
        for (rl::Label label = 0; label < classes; ++label) {
            logits.push_back(random.uniform(-2, 2) + (label == best ? peak : 0));
        }
    }

    void pause(Index frames) {
        while (frames-- > 0) {
            frame(0);
        }
    }

    rl::Label any_label() { return static_cast<rl::Label>(random.uniform(1, classes - 0.01F)); }

    void say(rl::Label label, bool is_written) {
        if (is_written) {
            labels.push_back(label);
            starts.push_back(count_of(logits) / classes);
        }
        frame(label);
        pause(1 + any_label() % 3);
    }

    void speak(Index count, bool is_written = true) {
        while (count-- > 0) {
            say(any_label(), is_written);
        }
    }

    void write_unspoken(Index count) {
        while (count-- > 0) {
            labels.push_back(any_label());
            starts.push_back(-1);
        }
    }

    [[nodiscard]] rl::View<const float> view() const { return {logits.data(), {count_of(logits) / classes, classes}}; }

    [[nodiscard]] rl::Alignment aligned(const rl::detail::AlignmentPolicy& policy) const {
        const rl::detail::SurveyedItem<float> item(view(), 0, rl::ScoreKind::logits);
        return rl::detail::align_pieces(item, labels, 0, policy).value().alignment;
    }

    [[nodiscard]] double share_on_time(const rl::Alignment& found) const {
        double count = 0;
        for (std::size_t index = 0; index < starts.size(); ++index) {
            count += std::abs(found.tokens.at(index).peak - starts[index]) <= 1 ? 1 : 0;
        }
        return count / static_cast<double>(starts.size());
    }

    rl::Random random;
    float peak;
    std::vector<float> logits;
    rl::Labels labels;
    std::vector<Index> starts;
};

std::vector<Index> starts_of(const rl::Alignment& alignment) {
    std::vector<Index> starts;
    for (const rl::AlignedToken& token : alignment.tokens) {
        starts.push_back(token.start);
    }
    return starts;
}

TEST_CASE("a search that the corridor bounds finds the whole table's path, however poor the transcript") {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        Recording recording(seed, static_cast<float>(2 * (seed % 4)));
        recording.speak(150);
        seed < 4 ? recording.speak(120, false) : recording.write_unspoken(120);
        recording.speak(100);
        const rl::Alignment expected = recording.aligned(whole_table);
        const rl::Alignment found = recording.aligned(bounded);
        CHECK(found.log_prob == expected.log_prob);
        CHECK(starts_of(found) == starts_of(expected));
    }
}

TEST_CASE("silence, speech that is left out and text that is not spoken do not derail the corridor") {
    Recording recording(1);
    recording.speak(500, false);
    recording.speak(600);
    recording.pause(4000);
    recording.speak(600);
    recording.speak(1500, false);
    recording.speak(600);
    recording.write_unspoken(60);
    recording.speak(600);
    recording.speak(500, false);
    const rl::Alignment found = recording.aligned(corridor_alone);
    CHECK(found.labels() == recording.labels);
    CHECK(recording.share_on_time(found) > 0.94);
}

TEST_CASE("a text that repeats itself keeps its place in the corridor") {
    Recording recording(2);
    recording.speak(30);
    const rl::Labels refrain = recording.labels;
    for (std::size_t index = 0; index < 3000; ++index) {
        recording.say(refrain[index % refrain.size()], true);
        recording.pause(index % 700 == 0 ? 500 : 0);
    }
    CHECK(recording.share_on_time(recording.aligned(corridor_alone)) > 0.99);
}

TEST_CASE("a recording far past the table's limit is aligned, as labels and as text") {
    Recording recording(3);
    recording.speak(30'000);
    CHECK(recording.share_on_time(rl::align(recording.view(), recording.labels)) > 0.99);
    const rl::Alphabet alphabet = rl::Alphabet::of_characters("abcdefghijk");
    CHECK(recording.share_on_time(rl::align(recording.view(), alphabet.decode(recording.labels), alphabet)) > 0.99);
}

}  // namespace long_alignment_test
