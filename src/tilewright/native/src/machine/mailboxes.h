// Signals between cores. One is delivered when all its senders have sent it, and each receiver takes it once.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "machine/knowledge.h"

namespace tilewright {

struct Signal {
    Knowledge knowledge;
    Work identity = {};  // the same in the trace of every sender and receiver
    SiteId sent_at = 0;
    int64_t senders = 0;
    int64_t visible_from_round = 0;
};

class Mailboxes {
public:
    // In place of a receiver: whichever core asks first.
    static constexpr int64_t kAnyCore = -1;

    struct Route {
        uint32_t channel;  // what receivers wait on
        uint32_t group;    // tells apart the sets of senders that use one channel
        int64_t sender_count;
        std::span<const int64_t> receivers;
        bool within_block;
        int64_t rank = -1;  // which of the senders this is, where any core may be; else the core says
    };
    struct Sent {
        Work identity;
        int64_t backlog;  // how many such signals may now be outstanding
    };
    struct Leftover {
        uint32_t channel;
        SiteId sent_at;
        int64_t receiver;
    };

    Sent send(const Route& route, int64_t sender, const Knowledge& knowledge, SiteId site);
    // Null if none has arrived. Other blocks' signals arrive in the next round, whatever the threads do.
    std::shared_ptr<const Signal> receive(uint32_t channel, int64_t receiver);
    void next_round() { ++round_; }
    int64_t round() const { return round_; }
    // Signals that were sent and never taken.
    std::vector<Leftover> leftovers() const;

private:
    struct SenderGroup {
        std::map<int64_t, int64_t> sent_by;
        int64_t delivered = 0;
        std::deque<std::shared_ptr<Signal>> pending;
    };

    std::mutex mutex_;
    int64_t round_ = 0;
    std::map<std::pair<uint32_t, uint32_t>, SenderGroup> groups_;
    std::map<std::pair<uint32_t, int64_t>, std::deque<std::shared_ptr<const Signal>>> inboxes_;
};

}  // namespace tilewright
