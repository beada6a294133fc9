// Tiling structs that are declared with macros. The kernel is given a plain struct of the same layout:
// a field is aligned to its element's size, and a nested struct and the whole to 8 bytes.
#pragma once

#include <cstdio>
#include <cstring>

#include "graph/ascend_string.h"
#include "tilewright/library_tiling.h"
#include "tilewright/notes.h"

namespace tilewright {
struct TilingStore;
}

namespace optiling {

class TilingDef {
public:
    size_t GetDataSize() const;
    void SaveToBuffer(void* buffer, size_t capacity, TILEWRIGHT_SITE);
    // From now on the fields live in `buffer`.
    void SetDataPtr(void* buffer, TILEWRIGHT_SITE);

    TilingDef(const TilingDef& other);
    TilingDef& operator=(const TilingDef& other);
    ~TilingDef();

protected:
    explicit TilingDef(const char* name);

    // Each returns the field's number. A `count` of 0 means a single value, not an array.
    int declare(const char* name, tilewright::Type type, size_t element_bytes, size_t count,
                tilewright::Site site);
    int declare_struct(const char* name, TilingDef& member, tilewright::Site site);
    int declare_struct(const char* name, const void* member, const tilewright::LibraryTiling& type,
                       tilewright::Site site);
    template <typename Library>
        requires requires { Library::describe(); }
    int declare_struct(const char* name, Library& member, tilewright::Site site) {
        return declare_struct(name, &member, Library::describe(), site);
    }

    void store(int field, const void* value, tilewright::Site site);
    void* find(int field) const;
    void finish();  // while the nested structs still exist

private:
    friend struct tilewright::TilingStore;

    tilewright::TilingStore* store_;
};

}  // namespace optiling

namespace tilewright {

bool register_tiling_struct(const char* op_type, const optiling::TilingDef& example);

}  // namespace tilewright

// clang-format off
#define BEGIN_TILING_DATA_DEF(Name)             \
    class Name : public ::optiling::TilingDef { \
    public:                                     \
        Name() : TilingDef(#Name) {}        \
        ~Name() { finish(); }
#define END_TILING_DATA_DEF };
// clang-format on

#define TILING_DATA_FIELD_DEF(T, name)                                                \
    void set_##name(T value, TILEWRIGHT_SITE) { store(name##_field_, &value, site); } \
    T get_##name() const { return *static_cast<T*>(find(name##_field_)); }            \
    int name##_field_ = declare(#name, ::tilewright::stored_type<T>(), sizeof(T), 0, TILEWRIGHT_THIS_LINE);

#define TILING_DATA_FIELD_DEF_ARR(T, count, name)                                             \
    void set_##name(const T* values, TILEWRIGHT_SITE) { store(name##_field_, values, site); } \
    T* get_##name() const { return static_cast<T*>(find(name##_field_)); }                    \
    int name##_field_ =                                                                       \
        declare(#name, ::tilewright::stored_type<T>(), sizeof(T), count, TILEWRIGHT_THIS_LINE);

#define TILING_DATA_FIELD_DEF_STRUCT(T, name) \
    T name;                                   \
    int name##_field_ = declare_struct(#name, name, TILEWRIGHT_THIS_LINE);

#define TILEWRIGHT_THIS_LINE ::tilewright::Site::here(__FILE__, "", __LINE__)

#define REGISTER_TILING_DATA_CLASS(op_type, Name) \
    TILEWRIGHT_ON_LOAD = ::tilewright::register_tiling_struct(#op_type, Name());
