// Letter case and marks of every script, through utf8proc.
#pragma once

#include <utf8proc.h>

#include "runeline/text/detail/normal_form.hpp"

namespace runeline::detail {

inline char32_t upper_case(char32_t character) {
    return static_cast<char32_t>(utf8proc_toupper(static_cast<utf8proc_int32_t>(character)));
}

inline char32_t small_letter(char32_t character) {
    return static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(character)));
}

inline bool is_combining_mark(char32_t character) {
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ME;
}

inline bool is_lower_case(char32_t character) {
    return utf8proc_category(static_cast<utf8proc_int32_t>(character)) == UTF8PROC_CATEGORY_LL;
}

}  // namespace runeline::detail
