// The calls of a Matmul object: which core runs them, and when the caller waits.
#include <deque>
#include <map>
#include <utility>

#include "instructions/moves.h"
#include "library/matmul/batch.h"
#include "library/matmul/call_rules.h"
#include "library/matmul/results.h"
#include "tilewright/rules.h"

namespace tilewright {
namespace {

struct Session {
    Engine engine;
    std::array<Stage, 4> inputs;  // by MatmulInput
    Stage output;
    std::deque<StoredResult> results;
    std::deque<std::optional<Signal>> unawaited;
    std::optional<Signal> unfinished;  // the latest request that the caller has not waited for
    bool runs_ahead = false;
    // An Iterate that does not wait stands for all tiles, so each further GetTensorC moves on by itself.
    bool moves_on = false;
    bool tile_was_fetched = false;
    int64_t iterations_left = 0;
    SiteId input_set_at = 0;  // since the last product started
};

// Where both factors are shared, the first vector core's request stands for both.
struct SharedRequests {
    std::deque<Signal> asked;
    std::deque<std::optional<Signal>> answered;
};

Session& session_of(const MatmulObject& object) {
    return current_core().state<std::map<const MatmulObject*, Session>>()[&object];
}

// One body serves both kinds of core, and an object works on only one of them.
bool works_here(const Call& call, const MatmulObject& object) {
    const Core& core = current_core();
    if (core.block->core_count == 1) return Step(call, Pipe::M, "").runs_here();
    return object.is_client == (core.kind == CoreKind::vector);
}

void start(const Call& call, Session& session, const MatmulObject& object, int64_t lane) {
    if (object.options.gives_partial_sums) unsupported(call, "isPartialOutput");
    if (object.options.adds_across_cores) unsupported(call, "intraBlockPartSum");
    session.engine.start(call, object, lane);
    session.runs_ahead = session.moves_on = false;
    session.input_set_at = 0;
}

// These may change between the tiles of one product.
void update_settings(Engine& engine, const MatmulObject& object) {
    engine.object.bias = object.bias;
    engine.object.scales = object.scales;
    engine.object.scale = object.scale;
    engine.object.has_scale = object.has_scale;
    engine.object.user_data = object.user_data;
    engine.object.in_hf32 = object.in_hf32;
    engine.object.hf32_ties_away = object.hf32_ties_away;
}

Operand stage_for(const Call& call, Session& session, const Operand& like, int64_t bytes) {
    if (current_core().kind == CoreKind::cube)
        unsupported(call, "a Matmul result in UB, called on the cube core");
    return session.output.room_for(call, like, bytes);
}

void finish(Session& session, const std::optional<Signal>& reply, Completion completion) {
    yield_to_partner();
    session.unfinished = completion == Completion::awaited ? std::nullopt : reply;
    if (completion == Completion::awaited) await(reply);
    if (completion == Completion::awaited_later) session.unawaited.push_back(reply);
}

// An Iterate that does not wait computes every tile into the user's workspace.
void run_ahead(const Call& call, Session& session, const OnCube& cube) {
    Operand place = session.engine.object.workspace;
    session.results.clear();
    while (session.engine.advance()) {
        session.engine.compute(call, false, true);
        session.results.push_back(store_tile(call, session.engine, place, cube));
        place.ref.address += extent_of(session.results.back().bytes);
    }
    session.runs_ahead = true;
    session.iterations_left = std::ssize(session.results);
}

// The vendor's Iterate computes its first tile before it looks at the shape, and kernels rely on that.
MatmulObject with_a_first_tile(MatmulObject object) {
    if (object.single.m && object.single.n) return object;
    current_core().fault("matmul.empty-shape", current_core().library_site);
    if (!object.single.m) object.single.m = object.tiling.baseM;
    if (!object.single.n) object.single.n = object.tiling.baseN;
    return object;
}

[[noreturn]] void report_no_result() {
    Core& core = current_core();
    core.fault("matmul.no-result", core.library_site);
    core.stop();
}

StoredResult take_result(Session& session) {
    if (session.results.empty()) report_no_result();
    const StoredResult result = session.results.front();
    session.results.pop_front();
    return result;
}

template <typename T>
T take_when_there(std::deque<T>& queue) {
    while (queue.empty()) yield_fiber(Core::Status::waiting);
    const T first = queue.front();
    queue.pop_front();
    return first;
}

}  // namespace

void matmul_init(MatmulObject& object, const TCubeTiling& tiling) {
    object.tiling = tiling;
    object.single = {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK};
    const auto either = [](int64_t whole, int64_t single) { return whole > 0 ? whole : single; };
    object.whole = {either(tiling.M, object.single.m), either(tiling.N, object.single.n),
                    either(tiling.Ka, object.single.k), either(tiling.Kb, object.single.k)};
    object.starts_over = true;
}

void matmul_set_whole(const Call& call, MatmulObject& object, const WholeShape& shape) {
    const auto sizes = [](const WholeShape& each) { return std::array{each.m, each.n, each.ka, each.kb}; };
    const SiteId earlier = sizes(shape) != sizes(object.whole) ? session_of(object).input_set_at : 0;
    if (earlier) current_core().fault("reference.shape-after-input", current_core().site_of(call), earlier);
    object.whole = shape;
    object.starts_over = true;
}

void matmul_set_input(const Call& call, MatmulObject& object, MatmulInput which, const Operand& data,
                      int64_t bytes) {
    if (!works_here(call, object)) return;
    const LibraryCall library(call);
    if (which != MatmulInput::scales) session_of(object).input_set_at = current_core().library_site;
    Operand reachable = in_cube_memory(data);
    if (data.ref.space == Space::UB) {
        if (current_core().kind == CoreKind::cube)
            unsupported(call, "a Matmul input in UB, called on the cube core");
        Session& session = session_of(object);
        await(std::exchange(session.unfinished, std::nullopt));
        reachable = session.inputs[static_cast<int>(which)].room_for(call, data, bytes);
        copy_spans(call, reachable, {bytes}, data, {bytes});
    }
    if (which == MatmulInput::bias || which == MatmulInput::scales) {
        (which == MatmulInput::bias ? object.bias : object.scales) = reachable;
        return;
    }
    Matrix& matrix = which == MatmulInput::a ? object.a : object.b;
    check_transposition(call, matrix);
    if (which == MatmulInput::a && matrix.type == Type::i4)
        recommend(call, !matrix.is_transposed, "isTranspose", 1, "0 for int4b_t");
    matrix.data = reachable;
    matrix.was_local = data.ref.space != Space::GM;
    object.starts_over = true;
}

bool matmul_iterate(const Call& call, MatmulObject& object, bool waits, bool accumulates,
                    const Operand* own_l0c) {
    if (!works_here(call, object)) return false;
    if (object.options.pairs_tiles) unsupported(call, "Iterate with ScheduleType::OUTER_PRODUCT");
    const LibraryCall library(call);
    Session& session = session_of(object);
    const Core& caller = current_core();
    const bool starts = std::exchange(object.starts_over, false);
    if (starts) {
        check_iteration(call, object, kByTiles);
        check_previous_ended(object, waits);
        start(call, session, with_a_first_tile(object), caller.sub_block_index);
    }
    update_settings(session.engine, object);
    if (starts && !waits && caller.kind == CoreKind::vector && object.result_is_local &&
        object.workspace.ref.address)
        run_ahead(call, session, OnCube(call));
    if (session.runs_ahead) return session.iterations_left-- > 0;
    if (!session.engine.advance()) return false;
    session.moves_on = !waits && caller.kind == CoreKind::vector;
    session.tile_was_fetched = false;
    const OnCube cube(call);
    session.engine.compute(call, accumulates, false, own_l0c);
    session.unfinished = cube.reply(Pipe::MTE2);
    return true;
}

void matmul_get_tile(const Call& call, MatmulObject& object, const Delivery& delivery, const Operand* copy) {
    if (!works_here(call, object)) return;
    const LibraryCall library(call);
    Session& session = session_of(object);
    Engine& engine = session.engine;
    if (!object.options.allows_tiles) report_left_out(call, "enableGetTensorC");
    const bool to_ub = delivery.to.ref.space == Space::UB;
    if (session.runs_ahead && !to_ub)
        unsupported(call, "GetTensorC to GM after an Iterate into the workspace");
    if (session.moves_on && session.tile_was_fetched && !matmul_iterate(call, object, false, false, nullptr))
        report_no_result();
    session.tile_was_fetched = true;
    if (session.runs_ahead || !engine.holds_tile()) {
        fetch(call, engine.object, take_result(session), delivery);
        return yield_to_partner();
    }
    update_settings(engine, object);
    if (architecture().is_coupled()) {
        const OnCube cube(call);
        deliver(call, engine, delivery);
        if (copy) deliver(call, engine, {*copy, 0, delivery.is_sequential});
        return;
    }
    const Operand stage =
        to_ub || copy ? stage_for(call, session, delivery.to, tile_bytes(object)) : Operand{};
    const Delivery direct{in_cube_memory(delivery.to), delivery.atomic, delivery.is_sequential};
    StoredResult result;
    {
        const OnCube cube(call);
        if (!to_ub) deliver(call, engine, direct);
        result =
            to_ub || copy ? store_tile(call, engine, stage, cube) : StoredResult{{}, {}, {}, cube.reply()};
    }
    session.unfinished.reset();
    yield_to_partner();
    if (!to_ub && !copy) return await(result.ready);
    fetch(call, engine.object, result, {copy ? *copy : delivery.to, 0, delivery.is_sequential});
}

Ref matmul_take_result(const Call& call, MatmulObject& object) {
    if (!works_here(call, object)) return object.workspace.ref;
    const LibraryCall library(call);
    const StoredResult result = take_result(session_of(object));
    await(result.ready);
    return result.data.ref;
}

void matmul_copy_result(const Call& call, MatmulObject& object, const Operand& to) {
    if (!works_here(call, object)) return;
    const LibraryCall library(call);
    fetch(call, object, take_result(session_of(object)), {to});
}

void matmul_iterate_all(const Call& call, MatmulObject& object, const Delivery& delivery,
                        Completion completion, bool is_fake) {
    if (!works_here(call, object)) return;
    const LibraryCall library(call);
    Core& caller = current_core();
    Session& session = session_of(object);
    object.starts_over = true;
    check_iteration(call, object, kAllTiles);
    check_previous_ended(object, completion == Completion::awaited);
    start(call, session, object, caller.sub_block_index);
    Engine& engine = session.engine;
    if (is_staged(delivery)) {
        const Operand stage = stage_for(call, session, delivery.to, tile_bytes(object));
        while (engine.advance()) {
            StoredResult result;
            {
                const OnCube cube(call);
                engine.compute(call, false, true);
                result = store_tile(call, engine, stage, cube);
            }
            fetch(call, object, result, {delivery.to});
        }
        return finish(session, std::nullopt, completion);
    }

    const bool is_shared =
        object.a.is_shared && object.b.is_shared && object.is_client && caller.block->core_count > 2;
    SharedRequests& shared = caller.block->cores[0]->state<SharedRequests>();
    if (is_shared && caller.sub_block_index == 1) {
        shared.asked.push_back(make_signal(caller, Pipe::MTE3, caller.library_site));
        return finish(session, take_when_there(shared.answered), completion);
    }
    const std::optional<Signal> partner =
        is_shared ? std::optional(take_when_there(shared.asked)) : std::nullopt;
    const Delivery direct{in_cube_memory(delivery.to), delivery.atomic, delivery.is_sequential};
    std::optional<Signal> reply;
    {
        const OnCube cube(call);
        await(partner);
        if (!is_fake) compute_all(call, engine, direct);
        reply = cube.reply();
    }
    if (is_shared) shared.answered.push_back(reply);
    finish(session, reply, completion);
}

void matmul_iterate_batch(const Call& call, MatmulObject& object, const Delivery& delivery,
                          const BatchCall& counts, Completion completion) {
    if (!works_here(call, object)) return;
    const LibraryCall library(call);
    Session& session = session_of(object);
    check_previous_ended(object, completion == Completion::awaited);
    check_batch(call, object);
    check_iteration(call, object, std::string_view(call.name) == "IterateNBatch" ? kManyBatches : kBatch);
    const int64_t lane = current_core().sub_block_index;
    const bool to_ub = is_staged(delivery);
    const bool is_fetched_later =
        delivery.to.ref.address == object.workspace.ref.address && completion == Completion::never_awaited;
    const ProductBatch batch(
        call, object, counts,
        delivery.to.ref.space == Space::UB || is_fetched_later || delivery.is_sequential);
    const Operand to =
        to_ub ? stage_for(call, session, delivery.to, batch.result_bytes()) : in_cube_memory(delivery.to);
    const int64_t per_loop = batch.size() / std::max<int64_t>(counts.loops, 1);
    object.starts_over = true;
    session.results.clear();
    std::optional<Signal> reply;
    {
        const OnCube cube(call);
        for (int64_t index = 0; index < batch.size(); ++index) {
            start(call, session, batch.product(index), lane);
            const int64_t atomic = batch.adds_to_earlier(index) ? 1 : delivery.atomic;
            compute_all(call, session.engine, {after_bytes(to, batch.result_offset(index)), atomic});
            if (!is_fetched_later || (index + 1) % per_loop) continue;
            const Operand first = after_bytes(to, batch.result_offset(index + 1 - per_loop));
            session.results.push_back({first, {batch.result_offset(per_loop)}, std::nullopt, cube.reply()});
        }
        reply = cube.reply();
    }
    if (to_ub)
        fetch(call, object, {to, {batch.result_bytes()}, std::nullopt, std::exchange(reply, std::nullopt)},
              delivery);
    finish(session, reply, completion);
}

void matmul_end(MatmulObject& object) {
    object.starts_over = true;
    note_end(object);
}

void matmul_wait(const Call& call, MatmulObject& object) {
    Core& core = current_core();
    if (!works_here(call, object) || core.kind == CoreKind::cube) return;
    const LibraryCall library(call);
    auto& unawaited = session_of(object).unawaited;
    if (unawaited.empty()) {
        core.fault("matmul.nothing-to-wait-for", core.library_site);
        core.stop();
    }
    await(unawaited.front());
    unawaited.pop_front();
}

}  // namespace tilewright
