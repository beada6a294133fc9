// Counting scalar arithmetic, and sampling long loops in a timing-only run.
//
// A loop runs its first turns until they have used a quarter of its budget. If the rest would cost far more
// than the budget, only some bursts of them run, spread over the loop, and then the last turns. The records
// of the bursts get a weight that makes up for the turns left out. Inner loops share their parent's budget.
#include "tilewright/scalar_probes.h"

#include <cmath>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>

#include "link/settings.h"
#include "machine/launch_state.h"

namespace tilewright {
namespace {

// In the units of Trace::effort(), for all cores of a launch together.
constexpr double kLaunchBudget = Trace::kRecordEffort << 20;
constexpr double kMinBudget = Trace::kAccessEffort << 10;
// As many accesses as fill the data cache. A loop that makes fewer may find its lines there, so it runs
// whole.
constexpr double kCacheEffort = Trace::kAccessEffort << 13;
constexpr int kMaxBursts = 8;
// A burst has a multiple of these turns if it can: as many floats fill a line of the data cache.
constexpr int64_t kLineTurns = 16;
// A gap is a multiple of this if it can be, so that code which takes 2, 3 or 4 buffers in turn stays in step.
constexpr int64_t kBufferCycle = 12;
constexpr int64_t kIrregular = INT64_MIN, kNoJump = -1;
// Products depend on what L2 holds of their factors, and need longer samples to show it.
constexpr int kCubeBudgets = 4;

// After how many turns the number of their records repeats, or 1 if it does not. `issued` is by turn.
int64_t period_of(std::span<const int64_t> issued) {
    // The first turns may fill a pipeline.
    issued = issued.subspan(std::min<size_t>(issued.size(), 2));
    const int64_t turns = std::ssize(issued) - 1;
    if (turns < 2) return 1;
    const auto same = [&](int64_t a, int64_t b) {
        return issued[a + 1] - issued[a] == issued[b + 1] - issued[b];
    };
    std::vector<int64_t> border(turns);  // as in the search of Knuth, Morris and Pratt
    for (int64_t turn = 1, length = 0; turn < turns; ++turn) {
        while (length > 0 && !same(turn, length)) length = border[length - 1];
        border[turn] = length += same(turn, length);
    }
    const int64_t period = turns - border.back();
    return 2 * period <= turns ? period : 1;
}

class Loop {
public:
    // `jumps` counts those of all the core's loops.
    Loop(Core& core, const Call& call, double budget, int64_t& jumps)
        : call_(call),
          jumps_(jumps),
          jumps_before_(jumps),
          budget_(std::max(budget, kMinBudget)),
          effort_before_(core.trace.effort()),
          issued_before_(core.trace.issued()),
          first_record_(core.trace.kept.records.size()),
          outer_weight_(core.trace.weight()) {}

    double inner_budget() const {
        return budget_ / std::clamp<int64_t>(turns_ + turns_left_ - 1, 1, kMaxBursts);
    }
    void end(Core& core) const { core.trace.set_weight(outer_weight_, core.last_site); }

    int64_t begin_turn(Core& core, std::span<int64_t> values) {
        if (phase_ == Phase::over) return kNoJump;
        observe(values);
        const bool is_regular = steps_[0] != kIrregular;
        if (phase_ == Phase::shortened || (!is_regular && phase_ != Phase::first_turns)) {
            // A bound that has not followed the jump is not made of the counters.
            const bool has_followed = values[0] <= distance_after_jump_;
            if (!has_followed || phase_ != Phase::shortened)
                core.trace.set_weight(outer_weight_, core.last_site);
            phase_ = has_followed && phase_ != Phase::shortened ? Phase::first_turns : Phase::over;
            return kNoJump;
        }
        if (phase_ == Phase::first_turns) {
            if (core.trace.issued() > issued_before_) issued_.push_back(core.trace.issued());
            const double spent = core.trace.effort() - effort_before_;
            if (4 * spent < budget_ || turns_ < (spent > budget_ && jumps_ > jumps_before_ ? 2 : 3))
                return kNoJump;
            if (!is_regular) return shorten(core, values, spent) ? 0 : kNoJump;
            if (!plan(core, spent)) return kNoJump;
        }
        if (until_change_-- > 0) return kNoJump;
        if (phase_ != Phase::warming) return jump(core, values);
        begin_burst(core);
        return kNoJump;
    }

private:
    enum class Phase : uint8_t { first_turns, warming, burst, shortened, over };

    // A value that does not move by the same step in every turn is left as it is by a jump.
    void observe(std::span<const int64_t> values) {
        const int64_t gained = turns_ ? values_[0] - values[0] : 0;
        for (size_t i = 0; i < values.size(); ++i) {
            const int64_t step = values[i] - std::exchange(values_[i], values[i]);
            const int64_t direction = step == gained ? 1 : step == -gained ? -1 : 0;
            steps_[i] = turns_ <= 1 || steps_[i] == step ? step : kIrregular;
            if (gained) directions_[i] = !gained_ || directions_[i] == direction ? direction : 0;
        }
        gained_ += gained;
        max_gain_ = std::max(max_gain_, gained);
        turns_left_ = gained > 0 ? ceil_div(values[0], gained) : values[0];
        if (turns_++ > 0 && gained <= 0) steps_[0] = kIrregular;
    }

    // For a loop whose steps differ: the counter of its condition moves on, and the turns that remain stand
    // for all. Whatever else it counts goes on from where it was.
    bool shorten(Core& core, std::span<int64_t> values, double spent) {
        if (gained_ <= 0 || std::ranges::count(directions_, 0) >= SampledLoop::kMaxValues - 1) return false;
        const int64_t distance = values[0];
        const int64_t kept = std::max<int64_t>((budget_ - spent) * gained_ / spent, 2 * max_gain_);
        const int64_t skipped = (distance - kept) / (2 * max_gain_) * (2 * max_gain_);
        if (jumps_ == jumps_before_ && spent * (gained_ + distance) < kCacheEffort * gained_) return false;
        if (2 * skipped < distance || meets_other_cores(core)) return false;
        for (size_t i = 0; i < values.size(); ++i) values[i] = values_[i] += skipped * directions_[i];
        note_jump(core, outer_weight_ * distance / (distance - skipped));
        phase_ = Phase::shortened;
        return true;
    }

    bool plan(Core& core, double spent) {
        const double each = spent / (turns_ - 1);
        const int64_t affordable = std::max((budget_ - spent) / each, 2.0);
        // A long turn fills the data cache by itself.
        warm_turns_ = each < kCacheEffort && jumps_ == jumps_before_;
        if (warm_turns_ && spent + each * turns_left_ < kCacheEffort) return false;
        // An inner loop runs often, with its bursts in other places each time, so one may do.
        const int64_t min_bursts = budget_ > 4 * kMinBudget ? 4 : 1;
        burst_turns_ = affordable > min_bursts * kLineTurns ? round_up(affordable / kMaxBursts, kLineTurns)
                       : affordable >= 16                   ? 4
                                                            : 2;
        if (turns_left_ < 2 * (affordable + 1)) return false;
        const int64_t period = period_of(issued_);
        burst_turns_ = round_up(burst_turns_, period);
        const int64_t bursts = std::max<int64_t>(affordable / (burst_turns_ + warm_turns_), 1);
        const int64_t spare = turns_left_ - bursts * (burst_turns_ + warm_turns_) - 1 - warm_turns_;
        cycle_ = std::lcm(2 * period, spare >= kMaxBursts * kBufferCycle * period ? kBufferCycle : 2);
        if (spare < cycle_) phase_ = Phase::over;
        if (meets_other_cores(core)) return false;
        to_skip_ = spare / cycle_ * cycle_;
        bursts_ = bursts;
        return true;
    }

    // Then they would all have to leave out the same turns.
    bool meets_other_cores(const Core& core) {
        const auto crosses = [](const TraceRecord& record) {
            return record.opcode == std::string_view("signal") || record.opcode == std::string_view("await");
        };
        const auto& records = core.trace.kept.records;
        if (std::any_of(records.begin() + first_record_, records.end(), crosses)) phase_ = Phase::over;
        return phase_ == Phase::over;
    }

    // Each burst lies somewhere in its own part of the loop. Even gaps could fall in step with the code.
    int64_t jump(Core& core, std::span<int64_t> values) {
        constexpr double kGoldenRatio = 0.6180339887;
        const double place = begun_ + std::fmod((jumps_ + 1) * kGoldenRatio, 1);
        const int64_t wanted = std::min<int64_t>(to_skip_, to_skip_ * place / bursts_) / cycle_ * cycle_;
        const int64_t turns = wanted - std::exchange(skipped_, wanted);
        for (size_t i = 0; i < values.size(); ++i) {
            if (steps_[i] != kIrregular) values[i] = values_[i] += turns * steps_[i];
        }
        note_jump(core, outer_weight_);
        phase_ = Phase::warming;
        until_change_ = 0;
        if (!warm_turns_) begin_burst(core);
        return turns;
    }

    void note_jump(Core& core, double weight) {
        ++jumps_;
        distance_after_jump_ = values_[0];
        core.trace.set_weight(weight, core.last_site);
        core.trace.note_guess(core.trace.sampled_at, core.sites(call_));
        core.trace.held_lines.forget_all();
    }

    void begin_burst(Core& core) {
        phase_ = begun_++ == bursts_ ? Phase::over : Phase::burst;
        if (phase_ == Phase::over) return;
        const double gain = static_cast<double>(to_skip_) / (bursts_ * burst_turns_);
        core.trace.set_weight(outer_weight_ * (1 + gain), core.last_site);
        until_change_ = burst_turns_ - 1;
    }

    Call call_;
    int64_t& jumps_;
    int64_t jumps_before_;
    double budget_;
    int64_t effort_before_;
    int64_t issued_before_;
    size_t first_record_;
    double outer_weight_;

    std::array<int64_t, SampledLoop::kMaxValues> values_ = {}, steps_ = {};
    std::array<int64_t, SampledLoop::kMaxValues> directions_ =
        {};  // 1 or -1 if it moves as the distance does
    Phase phase_ = Phase::first_turns;
    int64_t gained_ = 0;  // the distance that the turns so far have covered, and the most of one
    int64_t max_gain_ = 0;
    int64_t distance_after_jump_ = 0;
    std::vector<int64_t> issued_;  // by the core, before each of the first turns
    int64_t turns_ = 0;            // that have begun
    int64_t turns_left_ = 0;       // with the one that begins; at the first, no more than this

    int64_t bursts_ = 0;
    int64_t burst_turns_ = 0;
    int64_t warm_turns_ = 0;  // before each burst, to fill the data cache again; they stand for themselves
    int64_t cycle_ = 0;
    int64_t to_skip_ = 0;

    int64_t begun_ = 0;  // bursts
    int64_t skipped_ = 0;
    int64_t until_change_ = 0;  // turns
};

struct OpenLoops {
    std::vector<Loop> loops;
    int64_t jumps = 0;
};

}  // namespace

void count_block(const uint16_t* operations, const char* file, const char* function, int line) {
    Core* core = running_core;
    if (core && core->trace.count_block(operations)) [[unlikely]] {
        core->trace.begin_scalar_run(core->sites({"scalar code", Site::here(file, function, line)}));
    }
}

void note_steering_reads(int count) {
    if (!running_core) return;
    Trace& trace = running_core->trace;
    trace.steers_until = std::max(trace.steers_until, trace.scalar_accesses() + count);
}

bool begin_loop(const char* file, const char* function, int line) {
    Core* core = running_core;
    if (!core || !core->launch->samples_loops) return false;
    auto& [loops, jumps] = core->state<OpenLoops>();
    const double own =
        kLaunchBudget * (core->kind == CoreKind::cube ? kCubeBudgets : 1) / core->launch->core_count();
    // It shrinks as it is used, in case a loop that cannot be sampled starts this one again and again.
    const double budget =
        loops.empty() ? own * own / (own + core->trace.effort()) : loops.back().inner_budget();
    loops.emplace_back(*core, Call{"a loop", Site::here(file, function, line)}, budget, jumps);
    return true;
}

int64_t begin_turn(int64_t* values, int count) {
    return running_core->state<OpenLoops>().loops.back().begin_turn(*running_core, {values, values + count});
}

void end_loop() {
    std::vector<Loop>& loops = running_core->state<OpenLoops>().loops;
    loops.back().end(*running_core);
    loops.pop_back();
}

}  // namespace tilewright
