// LocalTensor and GlobalTensor.
#pragma once

#include "ascendc/positions.h"
#include "ascendc/shape_info.h"
#include "ascendc/types.h"
#include "tilewright/input_reads.h"
#include "tilewright/system.h"
#include "tilewright/tensor.h"

namespace AscendC {

// No call looks at the position or the layout. The standard header that layouts need is slow to compile, so
// the default one has a type of its own.
struct EmptyLayout {};

template <typename T, TPosition position = TPosition::GM, typename LayoutType = EmptyLayout>
struct TensorTrait {
    using LiteType = T;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = position;

    constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}
    constexpr LayoutType& GetLayout() { return layout_; }
    constexpr const LayoutType& GetLayout() const { return layout_; }
    constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }
    constexpr auto GetShape() const { return layout_.GetShape(); }
    constexpr auto GetStride() const { return layout_.GetStride(); }

private:
    LayoutType layout_;
};

template <typename T>
struct is_tensorTrait : std::false_type {};
template <typename T, TPosition position, typename LayoutType>
struct is_tensorTrait<TensorTrait<T, position, LayoutType>> : std::true_type {};

template <typename T, TPosition position, typename LayoutType>
constexpr TensorTrait<T, position, LayoutType> MakeTensorTrait(const LayoutType& layout) {
    return layout;
}

}  // namespace AscendC

namespace tilewright {

template <typename T>
struct ElementOf {
    using type = T;
};
template <typename T, AscendC::TPosition position, typename Layout>
struct ElementOf<AscendC::TensorTrait<T, position, Layout>> {
    using type = T;
};

template <typename T>
constexpr int64_t bytes_of(uint64_t count) {
    return static_cast<int64_t>(kIsPacked<T> ? count / 2 : count * sizeof(T));
}

template <typename T>
constexpr uint64_t count_of(int64_t bytes) {
    return kIsPacked<T> ? bytes * 2 : bytes / sizeof(T);
}

template <typename T>
[[gnu::always_inline]] inline Elements elements(const Ref& ref) {
    return {ref, kTypeOf<T>, sizeof(T)};
}

// These two take the site in registers: a copy of it through the stack would stall on its narrow stores.
template <typename T, bool in_gm>
TILEWRIGHT_UNWATCHED T read_element(const Ref& ref, uint64_t index, const char* file, const char* function,
                                    int line) {
    if constexpr (in_gm && kTypeOf<T> != Type::opaque && !kIsPacked<T>) {
        const uint8_t* address = ref.address + index * sizeof(T);
        if (input_reads && input_reads->take(ref, kTypeOf<T>, address, address + sizeof(T))) [[likely]] {
            std::remove_cv_t<T> value;
            __builtin_memcpy(&value, address, sizeof value);
            return value;
        }
    }
    const Call call{"GetValue", Site::here(file, function, line)};
    const Elements tensor = elements<T>(ref);
    if constexpr (kTypeOf<T> == Type::i4) {
        const uint8_t pair = *static_cast<const uint8_t*>(scalar_read(call, tensor, index / 2));
        return T{static_cast<int8_t>(static_cast<int8_t>(index % 2 ? pair : pair << 4) >> 4)};
    } else {
        std::remove_cv_t<T> value;
        __builtin_memcpy(&value, scalar_read(call, tensor, index * sizeof(T)), sizeof(T));
        return value;
    }
}

template <typename T>
TILEWRIGHT_UNWATCHED void write_element(const Ref& ref, uint64_t index, T value, const char* file,
                                        const char* function, int line) {
    const Call call{"SetValue", Site::here(file, function, line)};
    const Elements tensor = elements<T>(ref);
    if constexpr (kTypeOf<T> == Type::i4) {
        auto* pair = static_cast<uint8_t*>(scalar_write(call, tensor, index / 2, &value));
        *pair = index % 2 ? (*pair & 0x0F) | value.value << 4 : (*pair & 0xF0) | (value.value & 0x0F);
    } else {
        __builtin_memcpy(scalar_write(call, tensor, index * sizeof(T), &value), &value, sizeof(T));
    }
}

}  // namespace tilewright

namespace AscendC {

template <typename T>
using PrimT = typename tilewright::ElementOf<T>::type;
using TTagType = int32_t;

enum class CacheMode : uint8_t { CACHE_MODE_DISABLE = 0, CACHE_MODE_NORMAL = 1, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode : uint8_t { READ = 1, WRITE = 2, RW = 3 };

template <typename T>
class LocalTensor {
public:
    using PrimType = PrimT<T>;

    LocalTensor() = default;
    LocalTensor(TPosition position, uint32_t address, uint32_t count, TILEWRIGHT_SITE)
        : LocalTensor(tilewright::local_at({"LocalTensor", site}, tilewright::space_of(position), address,
                                           tilewright::bytes_of<PrimType>(count)),
                      position) {
        SetSize(count);
    }
    explicit LocalTensor(uint32_t)
        requires(!std::is_same_v<T, PrimType>)
    {
        static_assert(sizeof(T) == 0, "unsupported: a LocalTensor sized by the layout of a TensorTrait");
    }
    LocalTensor(const tilewright::Ref& ref, TPosition position)
        : ref_(ref), bytes_(ref.end ? ref.end - ref.address : 0), position_(position) {}

    PrimType GetValue(uint32_t index, TILEWRIGHT_SITE) const {
        return tilewright::read_element<PrimType, false>(ref_, index, site.file, site.function, site.line);
    }
    template <typename Value>
    void SetValue(uint32_t index, Value value, TILEWRIGHT_SITE) const {
        tilewright::write_element(ref_, index, static_cast<PrimType>(value), site.file, site.function,
                                  site.line);
    }
    TILEWRIGHT_UNWATCHED PrimType& operator()(uint32_t index, TILEWRIGHT_SITE) const {
        return *static_cast<PrimType*>(tilewright::scalar_reference(
            {"operator()", site}, tilewright::elements<PrimType>(ref_), index * sizeof(PrimType)));
    }

    // The offset is signed, as the chip's 32-bit addresses wrap around.
    LocalTensor operator[](uint32_t offset) const {
        const auto bytes = static_cast<int32_t>(tilewright::bytes_of<PrimType>(offset));
        LocalTensor part = *this;
        part.ref_.address += bytes;
        part.bytes_ -= bytes;
        return part;
    }
    template <typename Other>
    LocalTensor<Other> ReinterpretCast() const {
        LocalTensor<Other> other(ref_, position_);
        other.SetBufferLen(bytes_);
        return other;
    }
    template <typename Other>
    void SetAddrWithOffset(const LocalTensor<Other>& source, uint32_t offset) {
        *this = source[offset].template ReinterpretCast<T>();
    }

    uint32_t GetSize() const { return tilewright::count_of<PrimType>(bytes_); }
    void SetSize(uint32_t count) { bytes_ = tilewright::bytes_of<PrimType>(count); }
    uint32_t GetLength() const { return bytes_; }
    void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
    int32_t GetPosition() const { return static_cast<int32_t>(position_); }
    ShapeInfo GetShapeInfo() const { return shape_; }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
    TTagType GetUserTag() const { return tilewright::user_tag(ref_); }
    void SetUserTag(TTagType tag) { tilewright::set_user_tag(ref_, tag); }

#ifdef ASCENDC_CPU_DEBUG
    using PhysicalAddress = PrimType*;
#else
    using PhysicalAddress = uint64_t;
#endif
    PhysicalAddress GetPhyAddr(uint32_t offset = 0) const {
        tilewright::expose_tensor(ref_);
        return reinterpret_cast<PhysicalAddress>((*this)[offset].ref_.address);
    }

    void Print(uint32_t count, TILEWRIGHT_SITE) const {
        tilewright::dump_tensor({"Print", site}, tilewright::operand(*this), 0, count, 32 / sizeof(PrimType));
    }
    void Print(TILEWRIGHT_SITE) const { Print(GetSize(), site); }
    int32_t ToFile(const char* path, TILEWRIGHT_SITE) const {
        return !tilewright::save_tensor({"ToFile", site}, tilewright::operand(*this), bytes_, path);
    }
    template <typename String>
        requires requires(const String& path) { path.c_str(); }
    int32_t ToFile(const String& path, TILEWRIGHT_SITE) const {
        return ToFile(path.c_str(), site);
    }

    // Takes what an operator such as `a * b` returns, and computes it into this tensor.
    template <typename Expression>
        requires requires(const Expression& expression, const LocalTensor& self) { expression.Run(self); }
    const LocalTensor& operator=(const Expression& expression) const {
        expression.Run(*this);
        return *this;
    }

    tilewright::Ref ref_;

private:
    uint32_t bytes_ = 0;
    TPosition position_ = TPosition::MAX;
    ShapeInfo shape_;
};

template <typename T>
class GlobalTensor {
public:
    using PrimType = PrimT<T>;

    void SetGlobalBuffer(PrimType* buffer) { ref_ = tilewright::locate(buffer); }
    void SetGlobalBuffer(PrimType* buffer, uint64_t count) {
        SetGlobalBuffer(buffer);
        ref_.end = ref_.address + tilewright::bytes_of<PrimType>(count);
    }

    PrimType GetValue(uint64_t index, TILEWRIGHT_SITE) const {
        return tilewright::read_element<PrimType, true>(ref_, index, site.file, site.function, site.line);
    }
    template <typename Value = PrimType>
    void SetValue(uint64_t index, Value value, TILEWRIGHT_SITE) const {
        tilewright::write_element(ref_, index, static_cast<PrimType>(value), site.file, site.function,
                                  site.line);
    }
    TILEWRIGHT_UNWATCHED PrimType& operator()(uint64_t index, TILEWRIGHT_SITE) const {
        return *static_cast<PrimType*>(tilewright::scalar_reference(
            {"operator()", site}, tilewright::elements<PrimType>(ref_), index * sizeof(PrimType)));
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor part = *this;
        part.ref_.address += tilewright::bytes_of<PrimType>(offset);
        return part;
    }
    template <typename Other>
    GlobalTensor<Other> ReinterpretCast() const {
        GlobalTensor<Other> other;
        other.ref_ = ref_;
        return other;
    }

    PrimType* GetPhyAddr(uint64_t offset = 0) const {
        return reinterpret_cast<PrimType*>((*this)[offset].ref_.address);
    }
    uint64_t GetSize(TILEWRIGHT_SITE) const {
        if (!ref_.end && ref_.address) tilewright::report_unsized({"GetSize", site});
        return ref_.end > ref_.address ? tilewright::count_of<PrimType>(ref_.end - ref_.address) : 0;
    }
    ShapeInfo GetShapeInfo() const { return shape_; }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        ref_.bypasses_l2 = mode == CacheMode::CACHE_MODE_DISABLE;
    }

    union {
        tilewright::Ref ref_ = {.space = tilewright::Space::GM};
        PrimType* address_;  // the Ref's first member, under the undocumented name that some kernels use
    };

private:
    ShapeInfo shape_;
};

}  // namespace AscendC
