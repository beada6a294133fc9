#include "machine/mailboxes.h"

namespace tilewright {

Mailboxes::Sent Mailboxes::send(const Route& route, int64_t sender, const Knowledge& knowledge, SiteId site) {
    const std::lock_guard lock(mutex_);
    SenderGroup& group = groups_[{route.channel, route.group}];
    const int64_t generation = group.sent_by[route.rank < 0 ? sender : route.rank]++;
    const int64_t place = generation - group.delivered;
    if (place == std::ssize(group.pending)) {
        const Work identity = {route.channel, route.group, static_cast<uint32_t>(generation)};
        group.pending.push_back(std::make_shared<Signal>(Signal{knowledge, identity, site}));
    } else {
        Knowledge& gathered = group.pending[place]->knowledge;
        const int64_t time = std::max(gathered.time, knowledge.time);
        gathered.learn(knowledge);
        gathered.time = time;
    }
    const std::shared_ptr<Signal> signal = group.pending[place];
    Sent sent{signal->identity, place + 1};
    if (++signal->senders < route.sender_count) return sent;

    signal->visible_from_round = route.within_block ? round_ : round_ + 1;
    group.pending.pop_front();
    ++group.delivered;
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
    for (const auto& [address, group] : groups_) {
        if (!group.pending.empty()) left.push_back({address.first, group.pending.back()->sent_at, kAnyCore});
    }
    return left;
}

}  // namespace tilewright
