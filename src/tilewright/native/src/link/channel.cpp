#include "link/channel.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <mutex>

#include "link/words.h"

namespace tilewright {
namespace {

int channel() {
    static const char* const text = std::getenv("TILEWRIGHT_CHANNEL");
    static const int descriptor = text ? std::atoi(text) : -1;
    return descriptor;
}

}  // namespace

void send(const JsonObject& event) {
    // Recursive, because a signal handler may report while its thread is in here.
    static auto& mutex = *new std::recursive_mutex;
    const std::string line = event.text() + "\n";
    const std::lock_guard lock(mutex);
    for (size_t sent = 0; sent < line.size();) {
        const ssize_t written =
            write(channel() < 0 ? STDERR_FILENO : channel(), &line[sent], line.size() - sent);
        if (written < 0 && errno != EINTR) return;
        if (written > 0) sent += written;
    }
}

std::optional<std::vector<std::string>> receive() {
    static auto& unread = *new std::string;
    size_t end;
    while ((end = unread.find('\n')) == std::string::npos) {
        char chunk[16384];
        const ssize_t got = read(channel(), chunk, sizeof chunk);
        if (got == 0 || (got < 0 && errno != EINTR)) return std::nullopt;
        if (got > 0) unread.append(chunk, got);
    }
    auto words = split_words(std::string_view(unread).substr(0, end));
    unread.erase(0, end + 1);
    return words;
}

}  // namespace tilewright
