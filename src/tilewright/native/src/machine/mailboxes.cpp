#include "machine/mailboxes.h"

namespace tilewright {

Mailboxes::Sent Mailboxes::send(const Route& route, int64_t sender, const Knowledge& knowledge, SiteId site) {
    const std::lock_guard lock(mutex_);
    Gathering& gathering = gatherings_[{route.channel, route.circle}];
    const int64_t generation = gathering.sent_by[route.seat < 0 ? sender : route.seat]++;
    const int64_t place = generation - gathering.delivered;
    if (place == std::ssize(gathering.pending)) {
        const Work identity = {route.channel, route.circle, static_cast<uint32_t>(generation)};
        gathering.pending.push_back(std::make_shared<Signal>(Signal{knowledge, identity, site}));
    } else {
        Knowledge& gathered = gathering.pending[place]->knowledge;
        const int64_t time = std::max(gathered.time, knowledge.time);
        gathered.learn(knowledge);
        gathered.time = time;
    }
    const std::shared_ptr<Signal> signal = gathering.pending[place];
    Sent sent{signal->identity, place + 1};
    if (++signal->senders < route.sender_count) return sent;

    signal->visible_from_round = route.within_block ? round_ : round_ + 1;
    gathering.pending.pop_front();
    ++gathering.delivered;
    for (const int64_t receiver : route.receivers) {
        auto& inbox = inboxes_[{route.channel, receiver}];
        inbox.push_back(signal);
        if (route.within_block) sent.backlog = std::max(sent.backlog, std::ssize(inbox));
    }
    return sent;
}

std::shared_ptr<const Signal> Mailboxes::receive(uint32_t channel, int64_t receiver) {
    const std::lock_guard lock(mutex_);
    auto& inbox = inboxes_[{channel, receiver}];
    for (auto signal = inbox.begin(); signal != inbox.end(); ++signal) {
        if ((*signal)->visible_from_round > round_) continue;
        auto taken = *signal;
        inbox.erase(signal);
        return taken;
    }
    return nullptr;
}

std::vector<Mailboxes::Leftover> Mailboxes::leftovers() const {
    std::vector<Leftover> left;
    for (const auto& [address, inbox] : inboxes_) {
        if (!inbox.empty()) left.push_back({address.first, inbox.back()->sent_at, address.second});
    }
    for (const auto& [address, gathering] : gatherings_) {
        if (!gathering.pending.empty())
            left.push_back({address.first, gathering.pending.back()->sent_at, kAnyCore});
    }
    return left;
}

}  // namespace tilewright
