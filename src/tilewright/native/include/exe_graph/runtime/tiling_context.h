// What a tiling function is given, and where it leaves its decisions.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

// The bytes that the kernel receives.
class TilingData {
public:
    TilingData(void* data, size_t capacity) : data_(static_cast<uint8_t*>(data)), capacity_(capacity) {}

    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }

    template <typename T>
    ge::graphStatus Append(const T* values, size_t count) {
        if (size_ + count * sizeof(T) > capacity_) return ge::GRAPH_FAILED;
        __builtin_memcpy(data_ + size_, values, count * sizeof(T));
        size_ += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <typename T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }

private:
    uint8_t* data_;
    size_t capacity_;
    size_t size_ = 0;
};

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const StorageShape* GetInputShape(size_t index) const { return shape_of(input(index)); }
    const StorageShape* GetRequiredInputShape(size_t ir_index) const { return shape_of(input(ir_index, 0)); }
    const StorageShape* GetOptionalInputShape(size_t ir_index) const { return shape_of(input(ir_index, 0)); }
    const StorageShape* GetDynamicInputShape(size_t ir_index, size_t member) const {
        return shape_of(input(ir_index, member));
    }
    const Stride* GetInputStride(size_t index) const {
        return input(index) ? &input(index)->GetStride() : nullptr;
    }
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(output(index)); }

    fe::PlatFormInfos* GetPlatformInfo() const;
    const void* GetCompileInfo() const;
    template <typename T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(GetCompileInfo());
    }
    int32_t GetDeterministic() const { return 0; }

    ge::graphStatus SetBlockDim(uint32_t block_dim, TILEWRIGHT_SITE);
    ge::graphStatus SetSimdNumBlocks(uint32_t block_dim, TILEWRIGHT_SITE) {
        return SetBlockDim(block_dim, site);
    }
    uint32_t GetBlockDim() const;
    ge::graphStatus SetTilingKey(uint64_t key, TILEWRIGHT_SITE);
    uint64_t GetTilingKey() const;
    size_t* GetWorkspaceSizes(size_t count, TILEWRIGHT_SITE);
    size_t GetWorkspaceNum() const;

    TilingData* GetRawTilingData();
    template <typename T>
    T* GetTilingData(TILEWRIGHT_SITE) {
        return static_cast<T*>(tiling_data_as(__PRETTY_FUNCTION__, sizeof(T), site));
    }

    // InitValue is applied whether or not this is set, with a warning if it is not.
    ge::graphStatus SetNeedAtomic(bool need) { return keep(need_atomic_, need); }
    bool NeedAtomic() const { return need_atomic_; }
    // Whether all cores start together, as they always do here.
    ge::graphStatus SetScheduleMode(uint32_t mode) { return keep(schedule_mode_, mode); }
    uint32_t GetScheduleMode() const { return schedule_mode_; }
    // UB that SIMT code may not use as its cache. Atlas A2 runs no such code.
    ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return keep(local_memory_bytes_, bytes); }
    uint32_t GetLocalMemorySize() const { return local_memory_bytes_; }

private:
    static const StorageShape* shape_of(const Tensor* tensor) {
        return tensor ? &tensor->GetShape() : nullptr;
    }
    static ge::graphStatus keep(uint32_t& setting, uint32_t value) {
        setting = value;
        return ge::GRAPH_SUCCESS;
    }
    void* tiling_data_as(const char* signature, size_t bytes, tilewright::Site site);

    uint32_t need_atomic_ = false;
    uint32_t schedule_mode_ = 0;
    uint32_t local_memory_bytes_ = 0;
};

// For the function of TilingParse, which fills in the compile info before the tiling function runs.
class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    fe::PlatFormInfos* GetPlatformInfo() const;
    const char* GetCompiledJson() const { return "{}"; }
    template <typename T>
    T* GetCompiledInfo() const {
        return static_cast<T*>(compile_info());
    }

private:
    void* compile_info() const;
};

}  // namespace gert
