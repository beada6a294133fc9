#include "instructions/cross_core.h"

namespace tilewright {
namespace {

Knowledge knowledge_to_send(Core& core, Pipe pipe) {
    core.global.catch_up(pipe, core.order);
    Knowledge knowledge = core.global.known_to(pipe);
    Clock& own = knowledge.in_block[core.index - knowledge.first_core];
    join(own, core.order.after(pipe));
    own[index_of(Pipe::S)] = core.order.after(Pipe::S)[index_of(Pipe::S)];
    core.global.end_epoch();
    ++core.global.knowledge.time;
    return knowledge;
}

int64_t send_now(Core& core, Pipe pipe, SiteId site, const Mailboxes::Route& route) {
    const auto sent = core.launch->mailboxes.send(route, core.index, knowledge_to_send(core, pipe), site);
    core.order.issue("signal", pipe, site, sent.identity);
    return sent.backlog;
}

}  // namespace

int64_t send(Core& core, Pipe pipe, SiteId site, const Mailboxes::Route& route) {
    if (!core.open_waits.holds(pipe)) return send_now(core, pipe, site, route);
    const std::vector receivers(route.receivers.begin(), route.receivers.end());
    core.open_waits.defer(pipe, [&core, pipe, site, receivers, later = route]() mutable {
        later.receivers = receivers;
        send_now(core, pipe, site, later);
    });
    return 0;
}

void receive(Core& core, SiteId site, uint32_t channel, int64_t receiver, Pipe pipe) {
    if (pipe != Pipe::S) return core.open_waits.wait(channel, pipe, site);
    std::shared_ptr<const Signal> signal;
    while (!(signal = core.launch->mailboxes.receive(channel, receiver))) yield_fiber(Core::Status::waiting);
    take_signal(core, *signal, site);
}

Signal make_signal(Core& sender, Pipe pipe, SiteId site) {
    const Work identity = {kLibrary, static_cast<uint32_t>(sender.index),
                           static_cast<uint32_t>(sender.trace.issued())};
    const Signal signal{knowledge_to_send(sender, pipe), identity, site};
    sender.order.issue("signal", pipe, site, identity);
    return signal;
}

void take_signal(Core& receiver, const Signal& signal, SiteId site) {
    receiver.order.issue("await", Pipe::S, site, signal.identity);
    receiver.global.end_epoch();
    receiver.global.knowledge.learn(signal.knowledge);
    receiver.order.learn_everywhere(signal.knowledge.of(receiver.index));
}

void require_resident(Core& core, SiteId site) {
    LaunchState& launch = *core.launch;
    launch.joins_blocks = true;
    if (launch.resident()) return;
    if (JsonObject* facts = core.fault("deadlock.too-many-blocks", site)) {
        facts->with("block_dim", launch.launch.block_dim).with("cores", launch.physical_blocks);
    }
    core.stop();
}

std::vector<int64_t> cores_of(const LaunchState& launch, std::optional<CoreKind> kind, int64_t first,
                              int64_t last) {
    std::vector<int64_t> found;
    for (int64_t core = first; core < last; ++core) {
        if (!kind || launch.kind_at(core % launch.cores_per_block) == *kind) found.push_back(core);
    }
    return found;
}

}  // namespace tilewright
