// A bandwidth that is divided equally among all who are using it.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

namespace tilewright::timing {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

// Users by the moment at which they are due, the earliest on top.
using Agenda =
    std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>>;

// All users are served at one rate, so one count of the service given so far says who finishes next.
class SharedLink {
public:
    // `demand_ns` is the time that the user would need alone.
    void join(double now, double demand_ns, int user) {
        advance_to(now);
        users_.emplace(served_ns_ + demand_ns, user);
    }

    double next_finish() const {
        return users_.empty() ? kNever
                              : now_ + std::max(0.0, users_.top().first - served_ns_) * users_.size();
    }

    int finish_next() {
        advance_to(next_finish());
        const int user = users_.top().second;
        users_.pop();
        return user;
    }

private:
    void advance_to(double now) {
        if (!users_.empty()) served_ns_ += (now - now_) / users_.size();
        now_ = now;
    }

    Agenda users_;
    double now_ = 0;
    double served_ns_ = 0;
};

}  // namespace tilewright::timing
