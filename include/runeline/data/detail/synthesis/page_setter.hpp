// Sets columns of paragraphs, tables and figures on a piece of a page.
#pragma once

#include "runeline/data/detail/synthesis/line_renderer.hpp"
#include "runeline/data/detail/synthesis/page_figures.hpp"
#include "runeline/data/text_source.hpp"

namespace runeline::detail {

/// Gaps between words are under an em, and those between columns over 1.4 em.
class PageSetter {
public:
    PageSetter(const TextSource& text, const FontSet& fonts, Index side, RandomKey key)
        : ink(side, side), panels(side, side), text_(text), fonts_(fonts), key_(key), random_(key.child(0)) {
        const float lean = random_.chance(0.45F) ? (random_.chance(0.65F) ? 0.07F : 0.38F) : 0;
        angle_ = random_.uniform(-lean, lean);
        frame_ = PageFrame(side, angle_);
        medium = random_medium(random_);
        em = 7 * std::pow(60 / 7.0F, (random_.uniform() + random_.uniform() * random_.uniform()) * 0.62F);
        em = (std::min)(random_.chance(0.1F) ? 2 * em : em, 60.0F);
        medium = em < 13 && medium != Medium::screen ? Medium::grey_scan : medium;
        text_share_ = random_.chance(0.3F) ? random_.uniform(0, 0.5F) : 0.8F;
        set_columns();
    }

    Canvas ink;
    /// 1 where the colours of a button or a banner apply.
    Canvas panels;
    std::vector<TextBox> lines;
    Medium medium = Medium::screen;
    /// The body text's, in pixels.
    float em = 0;

private:
    struct Style {
        Font* font = nullptr;
        GlyphShape shape;
        float tracking = 0;
        float pitch = 0;
        /// 0 for flush left, 1 for flush right.
        float alignment = 0;
        bool justifies = false;
        bool in_capitals = false;
    };

    Style random_style(float size) {
        Style style;
        style.font = &fonts_.pick(U"a", random_, random_.chance(medium == Medium::receipt ? 0.6F : 0.03F));
        style.shape = Typesetting::random(medium, random_).shape;
        style.shape.boldness *= size / style.shape.size * (random_.chance(0.2F) ? 3.0F : 1.0F);
        style.shape.size = size;
        style.shape.turn = -angle_;
        style.tracking = size * (random_.chance(0.1F) ? random_.uniform(0, 0.3F) : random_.uniform(-0.02F, 0.04F));
        style.pitch = size * (random_.chance(0.7F) ? random_.uniform(1, 1.35F) : random_.uniform(1.3F, 2.4F));
        style.alignment = random_.chance(0.6F) ? 0 : static_cast<float>(random_.integer(1, 2)) / 2;
        style.justifies = style.alignment == 0 && random_.chance(0.5F);
        style.in_capitals = random_.chance(0.25F);
        return style;
    }

    void set_columns() {
        const float reach = frame_.reach();
        const Style body = random_style(em);
        const float top = -reach + (random_.chance(0.2F) ? random_.uniform(0, reach) : -random_.uniform(0, em));
        const bool is_table = random_.chance(0.3F);
        for (float left = -reach + random_.uniform(-10 * em, reach / 2); left < reach;) {
            const float right = left + em * (is_table ? random_.uniform(0.7F, 8) : random_.uniform(5, 22));
            for (float y = top; y < reach;) {
                y = set_block({left, y, right, reach}, body);
            }
            left = right + em * (random_.chance(0.5F) ? random_.uniform(1.4F, 2.2F) : random_.uniform(2, 8));
            if (const float middle = (left + right) / 2; random_.chance(0.15F)) {
                draw_rule(frame_, {middle, -reach, middle + random_.uniform(1, 3), reach}, ink, random_);
            }
        }
    }

    /// Returns where the next block starts.
    float set_block(Area area, const Style& body) {
        if (random_.chance(text_share_)) {
            const bool differs = random_.chance(0.25F);
            const float size = std::clamp(em * random_.uniform(0.7F, 2), 7.0F, 64.0F);
            return set_paragraph(area, differs ? random_style(size) : body);
        }
        const Index kind = random_.integer(0, 3);
        area.bottom = area.top + body.pitch * static_cast<float>(kind == 0 ? 1 : random_.integer(1, 8));
        if (kind == 0) {
            set_separator(area, body);
        } else if (kind == 1) {
            draw_figure(frame_, {area.left, area.top + em / 4, area.right, area.bottom - em / 4}, ink, next_key());
        }
        return area.bottom;
    }

    /// A rule, or a row of dashes or stars as a till prints.
    void set_separator(const Area& area, const Style& style) {
        const float y = (area.top + area.bottom) / 2;
        if (random_.chance(0.5F)) {
            draw_rule(frame_, {area.left, y, area.right, y + 1 + random_.uniform(0, em / 6)}, ink, random_);
            return;
        }
        const char32_t mark = random_.pick(std::u32string_view(U"--=*._"));
        style.font->set_shape(style.shape);
        for (float x = area.left; x < area.right - em;) {
            x += (std::max)(draw(mark, x, y + em / 4, style), em / 5);
        }
    }

    float set_paragraph(Area area, const Style& style) {
        const float size = style.shape.size;
        const Index count = random_.chance(0.4F) ? 1 : random_.integer(2, 9);
        const bool has_panel = random_.chance(0.08F);
        const bool is_ruled = random_.chance(0.08F);
        const float padding = has_panel ? size * random_.uniform(0.1F, 0.5F) : 0;
        const float end = area.top + 2 * padding + style.pitch * static_cast<float>(count);
        if (has_panel) {
            frame_.paint(panels, {area.left - size / 3, area.top, area.right + size / 3, end},
                         [](float /*x*/, float /*y*/) { return 1.0F; });
        }
        style.font->set_shape(style.shape);
        for (Index line = 0; line < count; ++line) {
            const float baseline = area.top + padding + style.pitch * (static_cast<float>(line) + 0.5F) + 0.29F * size;
            if (std::abs(baseline) < frame_.reach() + size) {
                set_line(area, baseline, style, line + 1 == count || !style.justifies ? random_.uniform(0.1F, 2) : 1);
            }
            if (const float y = baseline + size * random_.uniform(0.1F, 0.3F); is_ruled) {
                draw_rule(frame_, {area.left, y, area.right, y + 1 + size / 20}, ink, random_);
            }
        }
        return end;
    }

    /// As many characters as fit, each with its advance.
    std::vector<std::pair<char32_t, float>> fill_line(const Style& style, float room) {
        const float size = style.shape.size;
        const float space = (std::min)(style.font->advance(U' ') * random_.uniform(0.9F, 1.5F), 0.75F * size);
        std::vector<std::pair<char32_t, float>> glyphs;
        while (room > 0) {
            for (char32_t character : decode_utf8(text_.generate(next_key())) + U' ') {
                character -= style.in_capitals && character >= U'a' && character <= U'z' ? U'a' - U'A' : 0;
                const bool is_gap = character == U' ' || !style.font->has(character);
                if (room > 0 && (!is_gap || (!glyphs.empty() && glyphs.back().first != U' '))) {
                    glyphs.emplace_back(is_gap ? U' ' : character,
                                        (is_gap ? space : style.font->advance(character)) + style.tracking);
                    room -= (std::max)(glyphs.back().second, 1.0F);
                }
            }
            room -= 0.1F;
        }
        while (glyphs.size() > 1 && (std::exchange(room, 1.0F) <= 0 || glyphs.back().first == U' ')) {
            glyphs.pop_back();
        }
        return glyphs;
    }

    void set_line(const Area& column, float baseline, const Style& style, float share) {
        const float size = style.shape.size;
        const float room = column.right - column.left;
        const auto glyphs = fill_line(style, room * (std::min)(share, 1.0F));
        float slack = room;
        float gaps = 0;
        for (const auto& glyph : glyphs) {
            slack -= glyph.second;
            gaps += glyph.first == U' ' ? 1.0F : 0.0F;
        }
        if (glyphs.empty() || slack < 0) {
            return;
        }
        const float widening = style.justifies ? (std::min)(slack / (std::max)(gaps, 1.0F), 0.3F * size) : 0;
        const float left = column.left + style.alignment * slack;
        float x = left;
        for (const auto& glyph : glyphs) {
            if (glyph.first != U' ' && std::abs(x) < frame_.reach() + size) {
                draw(glyph.first, x, baseline, style);
            }
            x += glyph.second + (glyph.first == U' ' ? widening : 0);
        }
        lines.push_back(frame_.box_of({left, baseline - 0.85F * size, x - style.tracking, baseline + 0.27F * size}));
    }

    float draw(char32_t character, float x, float baseline, const Style& style) {
        const Point origin = frame_.on_canvas(x, baseline);
        return style.font->draw(character, static_cast<float>(origin.x), static_cast<float>(origin.y), ink);
    }

    RandomKey next_key() { return key_.child(++keys_used_); }

    const TextSource& text_;
    const FontSet& fonts_;
    RandomKey key_;
    Index keys_used_ = 0;
    Random random_;
    float angle_ = 0;
    PageFrame frame_{0, 0};
    /// Of the blocks.
    float text_share_ = 0;
};

}  // namespace runeline::detail
