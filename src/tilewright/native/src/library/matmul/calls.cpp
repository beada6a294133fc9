// The calls of a Matmul object: which core runs them, how results reach the caller, and when it waits.
#include <deque>
#include <map>
#include <utility>

#include "instructions/cube_service.h"
#include "instructions/moves.h"
#include "library/matmul/batch.h"
#include "library/matmul/engine.h"
#include "tilewright/rules.h"

namespace tilewright {
namespace {

// What the cube core has left in GM for the caller to fetch.
struct Result {
    Operand data;
    Footprint bytes;
    std::optional<Tile> tile;
    std::optional<Signal> ready;
};

struct Session {
    Engine engine;
    std::array<Stage, 4> inputs;  // by MatmulInput
    Stage output;
    std::deque<Result> results;
    std::deque<std::optional<Signal>> unawaited;
    std::optional<Signal> unfinished;  // the latest request that the caller has not waited for
    bool runs_ahead = false;
    // An Iterate that does not wait stands for all tiles, so each further GetTensorC moves on by itself.
    bool moves_on = false;
    bool tile_was_fetched = false;
    int64_t iterations_left = 0;
};

// Where both factors are shared, the first vector core's request stands for both.
struct SharedRequests {
    std::deque<Signal> asked;
    std::deque<std::optional<Signal>> answered;
};

// The object that has computed, and that the caller has waited for, since the last End.
struct Unended {
    const MatmulObject* object = nullptr;
    SiteId site = 0;
};

// Products that are not waited for may run side by side.
void take_turn(const MatmulObject& object, bool waits) {
    Core& core = current_core();
    Unended& last = core.state<Unended>();
    if (last.object && last.object != &object)
        core.fault("reference.matmul-not-ended", core.library_site, last.site);
    last = {waits && object.options.needs_end ? &object : nullptr, core.library_site};
}

// With the values of IterateMode.
enum Iteration : uint8_t { kByTiles = 1, kAllTiles = 2, kBatch = 4, kManyBatches = 8 };

void check_iteration(const Call& call, const MatmulObject& object, Iteration kind) {
    if (!(object.options.iterations & kind)) report_left_out(call, "iterateMode");
}

void check_transposition(const Call& call, const Matrix& matrix) {
    Core& core = current_core();
    if (matrix.is_transposed && !matrix.may_be_transposed) {
        core.fault("matmul.undeclared-transpose", core.library_site);
    } else if (matrix.type != Type::f16 && matrix.type != Type::bf16) {
        recommend(call, matrix.is_transposed == matrix.may_be_transposed, "isTranspose", matrix.is_transposed,
                  "the ISTRANS of its MatmulType, for types other than half and bfloat16_t");
    }
}

void check_batch(const Call& call, const MatmulObject& object) {
    recommend(call, object.a.layout == object.b.layout, "the LayoutMode of B",
              static_cast<int64_t>(object.b.layout), "that of A");
    recommend(call, !object.options.loads_panels, "doMultiDataLoad", 1, "0, as in the Norm template");
    recommend(call, !object.has_scale && !object.scales.ref.address, "the number of scales", 1,
              "0, since batches cannot be quantised");
    recommend(call, object.a.type != Type::i4, "the bits in an element", 4, "8 or more");
}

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
}

// These may change between the tiles of one product.
void update_settings(Engine& engine, const MatmulObject& object) {
    engine.object.bias = object.bias;
    engine.object.scales = object.scales;
    engine.object.scale = object.scale;
    engine.object.has_scale = object.has_scale;
    engine.object.user_data = object.user_data;
}

void deliver(const Call& call, Engine& engine, const Delivery& delivery) {
    const Footprint place = place_of(engine.object, engine.tile(), delivery);
    engine.drain(call, advanced(delivery.to, place.offset), place.inner.bytes, delivery.atomic);
}

// Writes the tile densely at `to`.
Result park(const Call& call, Engine& engine, const Operand& to, const OnCube& cube) {
    const Delivery dense{to, 0, true};
    deliver(call, engine, dense);
    return {to, place_of(engine.object, engine.tile(), dense), engine.tile(), cube.reply()};
}

int64_t extent_of(const Footprint& place) { return place.inner.count * place.inner.bytes; }

void fetch(const Call& call, const MatmulObject& object, const Result& result, const Delivery& delivery) {
    Core& core = current_core();
    await(result.ready);
    Footprint read = result.bytes, written = result.tile ? place_of(object, *result.tile, delivery) : read;
    if (object.c.format == MatrixFormat::aligned_nd && result.tile)
        read.bytes = written.bytes = read.inner.bytes;
    copy_spans(call, delivery.to, written, result.data, read);
    // The next request lets the cube core write there again.
    follow(core, Pipe::MTE3, Pipe::MTE2);
}

// Results reach the UB of another core through GM.
bool is_staged(const Delivery& delivery) {
    return delivery.to.ref.space == Space::UB && !architecture().is_coupled();
}

int64_t tile_bytes(const MatmulObject& object) {
    return bytes_of(object.c.type, object.tiling.baseM * round_up(object.tiling.baseN, kBlockBytes));
}

Operand stage_for(const Call& call, Session& session, const Operand& like, int64_t bytes) {
    if (current_core().kind == CoreKind::cube)
        unsupported(call, "a Matmul result in UB, called on the cube core");
    return session.output.room_for(call, like, bytes);
}

void compute_all(const Call& call, Engine& engine, Delivery delivery) {
    while (engine.advance()) {
        engine.compute(call, false, true);
        deliver(call, engine, delivery);
        if (delivery.is_sequential)
            delivery.to.ref.address += extent_of(place_of(engine.object, engine.tile(), delivery));
    }
}

void finish(Session& session, const std::optional<Signal>& reply, Completion completion) {
    give_way();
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
        session.results.push_back(park(call, session.engine, place, cube));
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

Result take_result(Session& session) {
    if (session.results.empty()) report_no_result();
    const Result result = session.results.front();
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

void report_left_out(const Call& call, const char* field) {
    Core& core = current_core();
    if (JsonObject* facts = core.fault("reference.matmul-left-out", core.site_of(call)))
        facts->with("field", field);
}

void matmul_init(MatmulObject& object, const TCubeTiling& tiling) {
    object.tiling = tiling;
    object.single = {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK};
    const auto either = [](int64_t whole, int64_t single) { return whole > 0 ? whole : single; };
    object.whole = {either(tiling.M, object.single.m), either(tiling.N, object.single.n),
                    either(tiling.Ka, object.single.k), either(tiling.Kb, object.single.k)};
    object.starts_over = true;
}

void matmul_set_input(const Call& call, MatmulObject& object, MatmulInput which, const Operand& data,
                      int64_t bytes) {
    if (!works_here(call, object)) return;
    const LibraryCall library(call);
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
    if (starts) check_iteration(call, object, kByTiles);
    if (starts) take_turn(object, waits);
    if (starts) start(call, session, with_a_first_tile(object), caller.sub_block_index);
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
        return give_way();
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
    Result result;
    {
        const OnCube cube(call);
        if (!to_ub) deliver(call, engine, direct);
        result = to_ub || copy ? park(call, engine, stage, cube) : Result{{}, {}, {}, cube.reply()};
    }
    session.unfinished.reset();
    give_way();
    if (!to_ub && !copy) return await(result.ready);
    fetch(call, engine.object, result, {copy ? *copy : delivery.to, 0, delivery.is_sequential});
}

Ref matmul_take_result(const Call& call, MatmulObject& object) {
    if (!works_here(call, object)) return object.workspace.ref;
    const LibraryCall library(call);
    const Result result = take_result(session_of(object));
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
    take_turn(object, completion == Completion::awaited);
    start(call, session, object, caller.sub_block_index);
    Engine& engine = session.engine;
    if (is_staged(delivery)) {
        const Operand stage = stage_for(call, session, delivery.to, tile_bytes(object));
        while (engine.advance()) {
            Result result;
            {
                const OnCube cube(call);
                engine.compute(call, false, true);
                result = park(call, engine, stage, cube);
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
    take_turn(object, completion == Completion::awaited);
    check_batch(call, object);
    check_iteration(call, object, std::string_view(call.name) == "IterateNBatch" ? kManyBatches : kBatch);
    const int64_t lane = current_core().sub_block_index;
    const bool to_ub = is_staged(delivery);
    const bool is_fetched_later =
        delivery.to.ref.address == object.workspace.ref.address && completion == Completion::never_awaited;
    const Batch batch(call, object, counts,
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
            compute_all(call, session.engine, {advanced(to, batch.result_offset(index)), atomic});
            if (!is_fetched_later || (index + 1) % per_loop) continue;
            const Operand first = advanced(to, batch.result_offset(index + 1 - per_loop));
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
    Unended& last = current_core().state<Unended>();
    if (last.object == &object) last = {};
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
