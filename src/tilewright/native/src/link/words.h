// The text that the parent sends: words between spaces, with %XX escapes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

inline std::vector<std::string> split_words(std::string_view line) {
    const auto digit = [](char letter) { return letter <= '9' ? letter - '0' : (letter | 0x20) - 'a' + 10; };
    std::vector<std::string> words;
    for (size_t i = 0; i < line.size(); ++i) {
        if (line[i] == ' ') continue;
        if (i == 0 || line[i - 1] == ' ') words.emplace_back();
        if (line[i] != '%') {
            words.back() += line[i];
        } else if (i + 2 < line.size() && line[i + 1] != ' ') {
            words.back() += static_cast<char>(digit(line[i + 1]) << 4 | digit(line[i + 2]));
            i += 2;
        }
    }
    return words;
}

}  // namespace tilewright
