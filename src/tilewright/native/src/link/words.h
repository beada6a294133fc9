// The text that the parent sends: words between spaces, with %XX escapes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

// The byte that two hexadecimal digits stand for.
inline uint8_t byte_of_digits(const char* digits) {
    const auto value = [](char digit) { return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10; };
    return value(digits[0]) << 4 | value(digits[1]);
}

inline std::vector<std::string> split_words(std::string_view line) {
    std::vector<std::string> words;
    for (size_t i = 0; i < line.size(); ++i) {
        if (line[i] == ' ') continue;
        if (i == 0 || line[i - 1] == ' ') words.emplace_back();
        if (line[i] != '%') {
            words.back() += line[i];
        } else if (i + 2 < line.size() && line[i + 1] != ' ') {
            words.back() += static_cast<char>(byte_of_digits(&line[i + 1]));
            i += 2;
        }
    }
    return words;
}

}  // namespace tilewright
