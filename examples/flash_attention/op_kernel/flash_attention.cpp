// o = softmax(q @ k.T / sqrt(head size)) @ v, for each head
//
// A job is one block of queries. Where a head has few, as in decoding, the block stacks heads that share k
// and v, and several jobs may split the keys. For each block of keys, a step passes through the workspace:
//
//     cube     scores = q @ k.T
//     vector   weights = exp(scores - the maximum so far)
//     cube     partial = weights @ v
//     vector   output = output * rescale + partial
//
// Both sides start a step before they finish the one before it, so that neither waits for the other.
#include "flash_attention_cube.h"
#include "flash_attention_rows.h"
#include "kernel_operator.h"

using namespace AscendC;
using namespace oncube;
using namespace rowwise;

constexpr uint16_t SCORES_READY = 0;
constexpr uint16_t WEIGHTS_READY = 1;
constexpr uint16_t PARTIAL_READY = 2;

__aicore__ inline uint64_t JobCount(const FlashAttentionTilingData& tiling) {
    return tiling.heads / tiling.stack * Pieces(tiling.stack * tiling.queries, tiling.jobRows) *
           tiling.splits;
}

// The rows of q are counted over all heads. Those of a stack of heads follow one another, and fit one block.
struct Job {
    __aicore__ inline Job(uint64_t index, const FlashAttentionTilingData& tiling) {
        const uint64_t stackRows = tiling.stack * tiling.queries, blocks = Pieces(stackRows, tiling.jobRows);
        const uint64_t block = index / tiling.splits, stack = block / blocks;
        // Each head starts one block further on, which evens out the cores' shares of a causal mask.
        const uint64_t inStack = (block + stack) % blocks * tiling.jobRows;
        firstRow = stack * stackRows + inStack;
        rows = Smaller(tiling.jobRows, stackRows - inStack);
        split = index % tiling.splits;
        firstKey = split * tiling.splitKeys;
        keyOffset = (stack * tiling.stack / tiling.group * tiling.keys + firstKey) * tiling.headSize;
        const uint64_t hidden = tiling.causal ? stackRows - inStack - rows : 0;
        keys = Smaller(tiling.splitKeys, tiling.keys - hidden - firstKey);
        keyBlock = tiling.keyBlock;
    }
    __aicore__ inline uint64_t Steps() const { return Pieces(keys, keyBlock); }
    __aicore__ inline uint32_t KeysOf(uint64_t step) const {
        return Smaller(keyBlock, keys - step * keyBlock);
    }

    uint64_t firstRow, firstKey;
    uint64_t keyOffset;  // in k and v
    uint64_t keys;       // of its split, that its last query sees
    uint32_t rows, split, keyBlock;
};

// One AI core's part of the workspace. Steps use its two sets of matrices in turn. The three flags also keep
// a set from being overwritten early: whoever writes it has waited for a flag that its last reader set later.
template <typename T>
class Handover {
public:
    __aicore__ inline void Init(GM_ADDR workspace, uint64_t core, const FlashAttentionTilingData& tiling) {
        keyPitch = tiling.keyBlock;
        headPitch = Padded(tiling.headSize, FRACTAL);
        scoresSize = tiling.queryBlock * keyPitch;
        partialSize = tiling.queryBlock * headPitch;
        const uint64_t scoresBytes = BUFFER_NUM * scoresSize * sizeof(float);
        const uint64_t weightsBytes = BUFFER_NUM * scoresSize * sizeof(T);
        const uint64_t partialBytes = BUFFER_NUM * partialSize * sizeof(float);
        GM_ADDR start = workspace + core * (scoresBytes + weightsBytes + partialBytes);
        scores.SetGlobalBuffer((__gm__ float*)start, BUFFER_NUM * scoresSize);
        start += scoresBytes;
        weights.SetGlobalBuffer((__gm__ T*)start, BUFFER_NUM * scoresSize);
        start += weightsBytes;
        partial.SetGlobalBuffer((__gm__ float*)start, BUFFER_NUM * partialSize);
    }
    __aicore__ inline GlobalTensor<float> Scores(uint64_t step, uint32_t row) const {
        return scores[step % BUFFER_NUM * scoresSize + row * keyPitch];
    }
    __aicore__ inline GlobalTensor<T> Weights(uint64_t step, uint32_t row) const {
        return weights[step % BUFFER_NUM * scoresSize + row * keyPitch];
    }
    __aicore__ inline GlobalTensor<float> Partial(uint64_t step, uint32_t row) const {
        return partial[step % BUFFER_NUM * partialSize + row * headPitch];
    }

    uint32_t keyPitch, headPitch;

private:
    GlobalTensor<float> scores, partial;
    GlobalTensor<T> weights;
    uint32_t scoresSize, partialSize;
};

template <typename T>
class CubeKernel {
public:
    __aicore__ inline CubeKernel(TPipe& pipe, const FlashAttentionTilingData& tiling) : tiling(tiling) {
        const uint32_t headPitch = Padded(tiling.headSize, FRACTAL);
        const uint32_t widest = tiling.keyBlock > headPitch ? tiling.keyBlock : headPitch;
        // The queries keep one buffer for a whole job.
        cube.a.Init(pipe, BUFFER_NUM + 1, tiling.queryBlock * widest, tiling.queryBlock * tiling.baseK);
        cube.b.Init(pipe, BUFFER_NUM, tiling.keyBlock * headPitch, widest * tiling.baseK);
        cube.Init(pipe, tiling.queryBlock * widest, tiling.baseK, tiling.sumBuffers);
    }

    __aicore__ inline void Init(GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR workspace) {
        const uint64_t keySize = tiling.heads / tiling.group * tiling.keys * tiling.headSize;
        qGm.SetGlobalBuffer((__gm__ T*)q, tiling.heads * tiling.queries * tiling.headSize);
        kGm.SetGlobalBuffer((__gm__ T*)k, keySize);
        vGm.SetGlobalBuffer((__gm__ T*)v, keySize);
        handover.Init(workspace, GetBlockIdx(), tiling);
    }

    // Each product is preceded by the load of k or v for the next one.
    __aicore__ inline void Process() {
        for (uint64_t index = GetBlockIdx(); index < JobCount(tiling); index += GetBlockNum()) {
            const Job job(index, tiling);
            cube.a.template Load<false>(Rows(qGm, job.firstRow * tiling.headSize), job.rows, 0,
                                        tiling.headSize);
            Panel<T> queries = cube.a.Take(tiling.headSize);
            LoadKeysOrLastValues(job, 0);
            LoadKeysOrLastValues(job, 1);
            ComputeScores(job, queries, 0);
            for (uint64_t step = 0; step < job.Steps(); ++step) {
                if (step + 1 < job.Steps()) {
                    LoadValues(job, step);
                    ComputeScores(job, queries, step + 1);
                }
                CrossCoreWaitFlag(WEIGHTS_READY);
                cube.a.template Load<false>({handover.Weights(step, 0), 0, handover.keyPitch}, job.rows, 0,
                                            job.KeysOf(step));
                LoadKeysOrLastValues(job, step + 2);
                ComputePartial(job, step);
            }
            cube.a.Release(queries);
        }
    }

private:
    __aicore__ inline Matrix<T> Rows(const GlobalTensor<T>& tensor, uint64_t start) const {
        return {tensor, static_cast<int64_t>(start), tiling.headSize};
    }

    __aicore__ inline void LoadKeysOrLastValues(const Job& job, uint64_t step) {
        if (step < job.Steps()) {
            const Matrix<T> k = Rows(kGm, job.keyOffset + step * tiling.keyBlock * tiling.headSize);
            cube.b.template Load<false>(k, job.KeysOf(step), 0, tiling.headSize);
        } else if (step == job.Steps()) {
            LoadValues(job, step - 1);
        }
    }

    __aicore__ inline void LoadValues(const Job& job, uint64_t step) {
        cube.b.template Load<true>(Rows(vGm, job.keyOffset), tiling.headSize, step * tiling.keyBlock,
                                   job.KeysOf(step));
    }

    __aicore__ inline void ComputeScores(const Job& job, Panel<T>& queries, uint64_t step) {
        Panel<T> keys = cube.b.Take(tiling.headSize);
        cube.template Multiply<false, false>(queries, keys, job.rows, job.KeysOf(step), tiling.headSize);
        cube.b.Release(keys);
        cube.Store(Matrix<float>{handover.Scores(step, 0), 0, handover.keyPitch}, job.rows, job.KeysOf(step));
        CrossCoreSetFlag<WITHIN_AI_CORE, PIPE_FIX>(SCORES_READY);
    }

    __aicore__ inline void ComputePartial(const Job& job, uint64_t step) {
        Panel<T> weights = cube.a.Take(job.KeysOf(step));
        Panel<T> values = cube.b.Take(job.KeysOf(step));
        cube.template Multiply<false, true>(weights, values, job.rows, tiling.headSize, job.KeysOf(step));
        cube.a.Release(weights);
        cube.b.Release(values);
        cube.Store(Matrix<float>{handover.Partial(step, 0), 0, handover.headPitch}, job.rows,
                   tiling.headSize);
        CrossCoreSetFlag<WITHIN_AI_CORE, PIPE_FIX>(PARTIAL_READY);
    }

    const FlashAttentionTilingData& tiling;
    Multiplier<T> cube;
    Handover<T> handover;
    GlobalTensor<T> qGm, kGm, vGm;
};

// Takes half of each job's rows, in groups that fit its queues.
template <typename T>
class VectorKernel {
    static constexpr uint32_t GROUP_SIZE = 8192;
    static constexpr uint32_t MAX_ROWS = 64;

public:
    __aicore__ inline VectorKernel(TPipe& pipe, const FlashAttentionTilingData& tiling) : tiling(tiling) {
        const uint32_t outputSize = tiling.queryBlock / 2 * Padded(tiling.headSize, FRACTAL);
        pipe.InitBuffer(inQueue, BUFFER_NUM, GROUP_SIZE * sizeof(float));
        pipe.InitBuffer(outQueue, BUFFER_NUM, GROUP_SIZE * sizeof(T));
        pipe.InitBuffer(outputBuffer, outputSize * sizeof(float));
        pipe.InitBuffer(numbersBuffer, (2 + BUFFER_NUM) * MAX_ROWS * sizeof(float));
        math.Init(pipe, MAX_ROWS);
        output = outputBuffer.Get<float>();
        top = numbersBuffer.Get<float>();
        total = top[MAX_ROWS];
        rescales = top[2 * MAX_ROWS];
    }

    __aicore__ inline void Init(GM_ADDR o, GM_ADDR workspace) {
        oGm.SetGlobalBuffer((__gm__ T*)o, tiling.heads * tiling.queries * tiling.headSize);
        handover.Init(workspace, GetBlockIdx() / 2, tiling);
        const uint64_t shares = tiling.heads * tiling.queries * tiling.splits;
        topsGm.SetGlobalBuffer((__gm__ float*)(workspace + tiling.sharesOffset));
        totalsGm = topsGm[shares];
        outputsGm = topsGm[2 * shares];
    }

    __aicore__ inline void Process() {
        for (uint64_t index = GetBlockIdx() / 2; index < JobCount(tiling); index += GetBlockNum()) {
            const Job job(index, tiling);
            Start(job);
            ComputeWeights(job, 0);
            for (uint64_t step = 0; step < job.Steps(); ++step) {
                if (step + 1 < job.Steps()) {
                    ComputeWeights(job, step + 1);
                }
                AddPartial(step);
            }
            if (tiling.splits == 1) {
                Finish(job);
            } else {
                SaveShare(job);
            }
        }
        if (tiling.splits == 1) return;
        SyncAll();
        for (uint64_t row = GetBlockIdx(); row < tiling.heads * tiling.queries; row += 2 * GetBlockNum()) {
            JoinShares(row);
        }
    }

private:
    // A multiple of 8, so that a group's numbers start on a block.
    __aicore__ inline uint32_t GroupRows(uint32_t pitch) const {
        return GROUP_SIZE / pitch / BLOCK_FLOATS * BLOCK_FLOATS;
    }

    __aicore__ inline LocalTensor<float> Rescale(uint64_t step) const {
        return rescales[step % BUFFER_NUM * MAX_ROWS];
    }

    __aicore__ inline void Start(const Job& job) {
        firstRow = job.rows * GetSubBlockIdx() / 2;
        rows = job.rows * (GetSubBlockIdx() + 1) / 2 - firstRow;
        Duplicate(top, LOWEST, MAX_ROWS);
        Duplicate(total, 0.0f, MAX_ROWS);
        Duplicate(output, 0.0f, tiling.queryBlock / 2 * handover.headPitch);
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void ComputeWeights(const Job& job, uint64_t step) {
        const uint32_t groupRows = GroupRows(handover.keyPitch);
        CrossCoreWaitFlag(SCORES_READY);
        for (uint32_t row = 0; row < rows; row += groupRows) {
            const Tile group(Smaller(groupRows, rows - row), job.KeysOf(step));
            LocalTensor<float> scores =
                CopyIn(handover.Scores(step, firstRow + row), handover.keyPitch, group);
            Muls(scores, scores, tiling.scale, group.Size());
            PipeBarrier<PIPE_V>();
            if (tiling.causal) {
                HideLaterKeys(scores, job.firstRow + firstRow + row, job.firstKey + step * tiling.keyBlock,
                              group);
            }
            math.SoftmaxStep(scores, top[row], total[row], Rescale(step)[row], group);
            CopyOut(handover.Weights(step, firstRow + row), handover.keyPitch, scores, group);
            inQueue.FreeTensor(scores);
        }
        CrossCoreSetFlag<WITHIN_AI_CORE, PIPE_MTE3>(WEIGHTS_READY);
    }

    __aicore__ inline void HideLaterKeys(const LocalTensor<float>& scores, uint64_t firstQueryRow,
                                         uint64_t firstKey, const Tile& group) {
        for (uint32_t row = 0; row < group.rows; ++row) {
            const uint64_t firstHidden =
                tiling.keys - tiling.queries + (firstQueryRow + row) % tiling.queries + 1;
            const uint64_t visible = firstHidden - Smaller(firstHidden, firstKey);
            if (visible >= group.columns) {
                continue;
            }
            // An operand starts on a block, so a mask of bits serves the rest of the block that is cut.
            const uint32_t cut = visible % BLOCK_FLOATS;
            const uint32_t block = row * group.pitch + visible - cut;
            uint64_t mask[2] = {(0xFFu << cut) & 0xFFu, 0};
            Duplicate(scores[block], LOWEST, mask, 1, 1, BLOCK_FLOATS);
            const uint32_t rest = (row + 1) * group.pitch - block - BLOCK_FLOATS;
            if (rest > 0) {
                Duplicate(scores[block + BLOCK_FLOATS], LOWEST, rest);
            }
        }
        PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void AddPartial(uint64_t step) {
        const uint32_t groupRows = GroupRows(handover.headPitch);
        CrossCoreWaitFlag(PARTIAL_READY);
        for (uint32_t row = 0; row < rows; row += groupRows) {
            const Tile group(Smaller(groupRows, rows - row), tiling.headSize);
            const LocalTensor<float> sums = output[row * group.pitch];
            math.Apply<Op::MUL>(sums, Rescale(step)[row], group);
            LocalTensor<float> partial = CopyIn(handover.Partial(step, firstRow + row), group.pitch, group);
            Add(sums, sums, partial, group.Size());
            PipeBarrier<PIPE_V>();
            inQueue.FreeTensor(partial);
        }
    }

    __aicore__ inline void Finish(const Job& job) {
        const uint32_t groupRows = GroupRows(handover.headPitch);
        for (uint32_t row = 0; row < rows; row += groupRows) {
            const Tile group(Smaller(groupRows, rows - row), tiling.headSize);
            const LocalTensor<float> sums = output[row * group.pitch];
            math.Apply<Op::DIV>(sums, total[row], group);
            CopyOut(oGm[(job.firstRow + firstRow + row) * tiling.headSize], tiling.headSize, sums, group);
        }
    }

    // In the workspace the shares of one row lie side by side.
    __aicore__ inline void SaveShare(const Job& job) {
        if (rows == 0) return;
        const uint64_t share = (job.firstRow + firstRow) * tiling.splits + job.split;
        const Tile column(rows, 1);
        const uint8_t repeats = Pieces(rows, BLOCK_FLOATS);
        LocalTensor<float> numbers = outQueue.AllocTensor<float>();
        Brcb(numbers, top, repeats, {2, 16});
        Brcb(numbers[MAX_ROWS * column.pitch], total, repeats, {2, 16});
        outQueue.EnQue(numbers);
        numbers = outQueue.DeQue<float>();
        Store(topsGm[share], tiling.splits, numbers, column);
        Store(totalsGm[share], tiling.splits, numbers[MAX_ROWS * column.pitch], column);
        Store(outputsGm[share * tiling.headSize], tiling.splits * tiling.headSize, output,
              Tile(rows, tiling.headSize));
        outQueue.FreeTensor(numbers);
        PipeBarrier<PIPE_ALL>();  // the next job clears the output
    }

    // Each share counts as much as exp(its top - the largest top).
    __aicore__ inline void JoinShares(uint64_t row) {
        const uint64_t share = row * tiling.splits;
        const Tile numbers(1, tiling.splits), shares(tiling.splits, tiling.headSize),
            result(1, tiling.headSize);
        LocalTensor<float> weights = CopyIn(topsGm[share], tiling.splits, numbers);
        math.Reduce<Op::MAX>(top, weights, numbers);
        math.Exponentiate(weights, top, numbers);

        LocalTensor<float> totals = CopyIn(totalsGm[share], tiling.splits, numbers);
        Mul(totals, totals, weights, tiling.splits);
        PipeBarrier<PIPE_V>();
        math.Reduce<Op::ADD>(total, totals, numbers);
        inQueue.FreeTensor(totals);

        LocalTensor<float> sums = CopyIn(outputsGm[share * tiling.headSize], tiling.headSize, shares);
        math.Apply<Op::MUL>(sums, weights, shares);
        for (uint32_t left = tiling.splits; left > 1; left -= left / 2) {
            Add(sums, sums, sums[(left - left / 2) * shares.pitch], left / 2 * shares.pitch);
            PipeBarrier<PIPE_V>();
        }
        math.Apply<Op::DIV>(sums, total, result);
        CopyOut(oGm[row * tiling.headSize], tiling.headSize, sums, result);
        inQueue.FreeTensor(weights);
        inQueue.FreeTensor(sums);
    }

    // The caller frees the result.
    __aicore__ inline LocalTensor<float> CopyIn(const GlobalTensor<float>& src, uint32_t pitch,
                                                const Tile& group) {
        LocalTensor<float> local = inQueue.AllocTensor<float>();
        Load(local, src, pitch, group);
        inQueue.EnQue(local);
        return inQueue.DeQue<float>();
    }

    __aicore__ inline void CopyOut(const GlobalTensor<T>& dst, uint32_t pitch, const LocalTensor<float>& src,
                                   const Tile& group) {
        LocalTensor<T> local = outQueue.AllocTensor<T>();
        Convert(local, src, group.Size());
        outQueue.EnQue(local);
        local = outQueue.DeQue<T>();
        Store(dst, pitch, local, group);
        outQueue.FreeTensor(local);
    }

    const FlashAttentionTilingData& tiling;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    TBuf<TPosition::VECCALC> outputBuffer, numbersBuffer;
    RowMath math;
    Handover<T> handover;
    GlobalTensor<T> oGm;
    GlobalTensor<float> topsGm, totalsGm, outputsGm;  // of each row and split
    LocalTensor<float> output;                        // not yet divided by `total`
    LocalTensor<float> top, total, rescales;          // of the online softmax, one for each row
    uint32_t firstRow, rows;                          // this core's half of the job
};

extern "C" __global__ __aicore__ void flash_attention(GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR o,
                                                      GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    if ASCEND_IS_AIC {
        CubeKernel<DTYPE_Q> op(pipe, tilingData);
        op.Init(q, k, v, GetUserWorkspace(workspace));
        op.Process();
    }
    if ASCEND_IS_AIV {
        VectorKernel<DTYPE_Q> op(pipe, tilingData);
        op.Init(o, GetUserWorkspace(workspace));
        op.Process();
    }
}
