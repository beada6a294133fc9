// Gives every record of a launch its time. A core runs ahead as far as it can by itself; only copies
// to and from GM, which compete with those of other cores, are taken in the order of time.
#include <array>
#include <deque>

#include "l2_cache.h"
#include "problem.h"
#include "shared_link.h"

namespace tilewright::timing {
namespace {

struct Pipe {
    std::deque<int32_t> queue;   // issued, and not yet through
    std::deque<double> left_at;  // when each gave up its place in the queue, until the place is taken again
    double free_at = 0;
    double done_at = 0;
    int32_t last_work = kNoRecord;
    bool transferring = false;
    int parts_left = 0;  // of the transfer: the core's own time, its share of L2 and its share of HBM
    HbmTraffic in_hbm;
};

struct Core {
    int64_t index = -1;  // in the launch; negative while this place is idle
    int32_t next = 0;
    int32_t last = 0;
    int32_t awaiting = -1;
    bool reached_next = false;
    std::array<Pipe, kPipeCount> pipes;
};

struct Signal {
    int32_t missing = 0;
    int32_t latest = kNoRecord;
};

class EventLoop {
public:
    EventLoop(const Machine& machine, const Problem& problem)
        : machine_(machine),
          problem_(problem),
          cores_(machine.resident_blocks * machine.cores_per_block),
          signals_(machine.signal_count),
          cache_(machine) {
        for (int64_t i = 0; i < problem.first_record[machine.block_count * machine.cores_per_block]; ++i) {
            const Instruction& instruction = problem.instructions[i];
            if (instruction.action == Action::signal) ++signals_[instruction.link].missing;
        }
    }

    // The number of blocks that came to their end.
    int64_t run() {
        for (int place = 0; place < machine_.resident_blocks; ++place) {
            start_block(place, (place + 1) * machine_.start_interval_ns);
        }
        do {
            while (!ready_.empty()) {
                const int place = ready_.back();
                ready_.pop_back();
                advance(place);
            }
        } while (take_next_event());
        return finished_blocks_;
    }

private:
    static double next_of(const Agenda& agenda) { return agenda.empty() ? kNever : agenda.top().first; }

    static int take(Agenda& agenda) {
        const int user = agenda.top().second;
        agenda.pop();
        return user;
    }

    bool take_next_event() {
        const std::array due = {next_of(free_places_), next_of(starts_), next_of(own_ends_),
                                l2_.next_finish(), hbm_.next_finish()};
        const auto first = std::min_element(due.begin(), due.end());
        if (*first == kNever) return false;
        now_ = std::max(now_, *first);
        switch (first - due.begin()) {
            case 0: start_block(take(free_places_), now_); break;
            case 1: start_transfer(take(starts_)); break;
            case 2: finish_part(take(own_ends_)); break;
            case 3: finish_part(l2_.finish_next()); break;
            default: leave_hbm(hbm_.finish_next());
        }
        return true;
    }

    void start_block(int block_place, double start) {
        if (next_block_ == machine_.block_count) return;
        for (int member = 0; member < machine_.cores_per_block; ++member) {
            const int place = block_place * machine_.cores_per_block + member;
            Core& core = cores_[place];
            core.index = next_block_ * machine_.cores_per_block + member;
            core.next = problem_.first_record[core.index];
            core.last = problem_.first_record[core.index + 1];
            for (Pipe& pipe : core.pipes) {
                pipe.free_at = pipe.done_at = start + machine_.block_start_ns;
                pipe.last_work = kNoRecord;
                pipe.left_at.assign(machine_.queue_depth, start);
            }
            problem_.core_start_ns[core.index] = start;
            problem_.core_place[core.index] = place;
            ready_.push_back(place);
        }
        ++next_block_;
    }

    void advance(int place) {
        Core& core = cores_[place];
        if (core.index < 0) return;
        for (bool moved = true; moved;) {
            moved = false;
            while (core.next < core.last && issue(place)) moved = true;
            for (int pipe = 1; pipe < kPipeCount; ++pipe) moved |= drain(place, pipe);
        }
        if (core.next == core.last && is_drained(core)) finish_core(place);
    }

    // False if the scalar pipe has to wait for something whose time is not known yet.
    bool issue(int place) {
        Core& core = cores_[place];
        const Instruction& instruction = problem_.instructions[core.next];
        Pipe &scalar = core.pipes[kScalarPipe], &pipe = core.pipes[instruction.pipe];
        if (instruction.pipe != kScalarPipe) {
            if (pipe.left_at.empty()) return false;
            scalar.free_at = std::max(scalar.free_at, pipe.left_at.front());
            pipe.left_at.pop_front();
            pipe.queue.push_back(core.next);
        }
        if (!core.reached_next) problem_.issue_ns[core.next] = scalar.free_at += instruction.issue_ns;
        core.reached_next = instruction.pipe == kScalarPipe && !execute(place, core.next);
        if (core.reached_next) return false;
        ++core.next;
        return true;
    }

    bool drain(int place, int pipe_index) {
        Pipe& pipe = cores_[place].pipes[pipe_index];
        bool moved = false;
        while (!pipe.queue.empty() && !pipe.transferring && execute(place, pipe.queue.front())) {
            if (!pipe.transferring) leave_queue(pipe);
            moved = true;
        }
        return moved;
    }

    void leave_queue(Pipe& pipe) {
        pipe.left_at.push_back(pipe.free_at);
        pipe.queue.pop_front();
    }

    bool execute(int place, int32_t record) {
        Core& core = cores_[place];
        const Instruction& instruction = problem_.instructions[record];
        Pipe& pipe = core.pipes[instruction.pipe];
        const double start = problem_.start_ns[record] = std::max(pipe.free_at, problem_.issue_ns[record]);
        switch (instruction.action) {
            case Action::work: finish_work(pipe, record, start + instruction.hold_ns); return true;
            case Action::transfer:
                pipe.transferring = true;
                starts_.emplace(start, place * kPipeCount + instruction.pipe);
                return true;
            case Action::set:
            case Action::signal:
                pipe.free_at = start;
                problem_.end_ns[record] = std::max(start, pipe.done_at) + instruction.latency_ns;
                problem_.waited_for[record] = pipe.last_work;
                if (instruction.action == Action::signal) send(record);
                return true;
            case Action::barrier: return hold_until(pipe, record, pipe.last_work);
            case Action::wait: return hold_until(pipe, record, instruction.link, instruction.hold_ns);
            case Action::barrier_all:
                return is_drained(core) && hold_until(pipe, record, last_to_finish(core));
            case Action::await:
                core.awaiting = instruction.link;
                return signals_[core.awaiting].missing == 0 &&
                       hold_until(pipe, record, signals_[core.awaiting].latest);
        }
        return false;
    }

    bool hold_until(Pipe& pipe, int32_t record, int32_t cause, double lead_ns = 0) {
        if (cause != kNoRecord && problem_.end_ns[cause] < 0) return false;
        const double released =
            lead_ns > 0 ? std::max(problem_.start_ns[cause], end_of(cause) - lead_ns) : end_of(cause);
        pipe.free_at = problem_.end_ns[record] = std::max(problem_.start_ns[record], released);
        problem_.waited_for[record] = cause;
        return true;
    }

    // Results come in order, and time in which two instructions overlap is counted once.
    void finish_work(Pipe& pipe, int32_t record, double held_until) {
        const double end = std::max(held_until + problem_.instructions[record].latency_ns, pipe.done_at);
        problem_.busy_ns[record] = end - std::max(problem_.start_ns[record], pipe.done_at);
        pipe.done_at = problem_.end_ns[record] = end;
        pipe.free_at = held_until;
        pipe.last_work = record;
    }

    void send(int32_t record) {
        const int32_t number = problem_.instructions[record].link;
        Signal& signal = signals_[number];
        if (end_of(record) >= end_of(signal.latest)) signal.latest = record;
        if (--signal.missing > 0) return;
        for (int place = 0; place < std::ssize(cores_); ++place) {
            if (cores_[place].awaiting == number) ready_.push_back(place);
        }
    }

    void start_transfer(int user) {
        Pipe& pipe = pipe_of(user);
        const Instruction& instruction = problem_.instructions[pipe.queue.front()];
        const Transfer& transfer = problem_.transfers[instruction.link];
        const auto [fetched, written] = cache_.access(transfer);
        problem_.fetched_bytes[instruction.link] = fetched;
        problem_.written_back_bytes[instruction.link] = written;
        pipe.in_hbm = {fetched, written};
        pipe.parts_left = fetched + written > 0 ? 3 : 2;
        own_ends_.emplace(now_ + instruction.hold_ns + fetched * transfer.miss_ns_per_byte, user);
        l2_.join(now_, transfer.l2_ns, user);
        if (fetched + written > 0) join_hbm(user, transfer.hbm_weight);
    }

    void join_hbm(int user, double weight) {
        const auto [fetched, written] = pipe_of(user).in_hbm;
        in_hbm_.fetched_bytes += fetched;
        in_hbm_.written_bytes += written;
        const double read_share = in_hbm_.fetched_bytes / (in_hbm_.fetched_bytes + in_hbm_.written_bytes);
        const double turning = 1 + machine_.turnaround_cost * read_share * (1 - read_share);
        hbm_.join(now_, (fetched + written) * machine_.hbm_ns_per_byte * turning * weight, user);
    }

    void leave_hbm(int user) {
        in_hbm_.fetched_bytes -= pipe_of(user).in_hbm.fetched_bytes;
        in_hbm_.written_bytes -= pipe_of(user).in_hbm.written_bytes;
        finish_part(user);
    }

    void finish_part(int user) {
        Pipe& pipe = pipe_of(user);
        if (--pipe.parts_left > 0) return;
        finish_work(pipe, pipe.queue.front(), now_);
        pipe.transferring = false;
        leave_queue(pipe);
        ready_.push_back(user / kPipeCount);
    }

    void finish_core(int place) {
        Core& core = cores_[place];
        const int64_t index = std::exchange(core.index, -1);
        problem_.core_end_ns[index] = std::max(core.pipes[kScalarPipe].free_at, end_of(last_to_finish(core)));
        const int64_t members = machine_.cores_per_block;
        const double* ends = problem_.core_end_ns + index / members * members;
        if (*std::min_element(ends, ends + members) < 0) return;
        free_places_.emplace(*std::max_element(ends, ends + members), place / members);
        ++finished_blocks_;
    }

    static bool is_drained(const Core& core) {
        return std::all_of(core.pipes.begin(), core.pipes.end(),
                           [](auto& pipe) { return pipe.queue.empty(); });
    }

    int32_t last_to_finish(const Core& core) const {
        int32_t last = kNoRecord;
        for (const Pipe& pipe : core.pipes) {
            if (end_of(pipe.last_work) > end_of(last)) last = pipe.last_work;
        }
        return last;
    }

    double end_of(int32_t record) const { return record == kNoRecord ? 0 : problem_.end_ns[record]; }
    Pipe& pipe_of(int user) { return cores_[user / kPipeCount].pipes[user % kPipeCount]; }

    const Machine& machine_;
    const Problem& problem_;
    std::vector<Core> cores_;  // by place on the chip
    std::vector<Signal> signals_;
    std::vector<int> ready_;
    L2Cache cache_;
    SharedLink l2_, hbm_;
    HbmTraffic in_hbm_;  // of all the copies that HBM is serving
    Agenda free_places_, starts_, own_ends_;
    double now_ = 0;
    int64_t next_block_ = 0;
    int64_t finished_blocks_ = 0;
};

}  // namespace

extern "C" int64_t tilewright_schedule(const Machine* machine, const Problem* problem) {
    return EventLoop(*machine, *problem).run();
}

}  // namespace tilewright::timing
