// One call of a high-level API: its parameter checks, its operands and its work area.
#pragma once

#include <vector>

#include "common/types.h"
#include "tilewright/library.h"

namespace tilewright::library {

inline bool is_given(const Operand& operand) { return operand.type != Type::opaque; }

// The same memory as elements of another type.
Operand as(Type type, const Operand& operand);
Operand advanced(const Operand& operand, int64_t elements);
Scalar number(Type type, double value);
double value_of(const Scalar& scalar);

// Each check reports what it finds. The mask is full and in normal mode at both ends of the scope.
class Scope {
public:
    explicit Scope(const Request& request);
    ~Scope();

    // Whether this core has a vector pipe, and the chip has the API for this type, by its row of the table.
    bool accepts(Type type, const char* row = "library");
    // Also that the shape is sound, with rows of whole blocks. An empty one has nothing to do.
    bool accepts(Type type, const Matrix& shape, const char* row = "library");
    bool require(bool holds, const char* parameter, int64_t value, const char* rule);
    // Warns unless the reference lists the type, by this row of the table.
    void recommend_type(Type type, const char* row);
    void report_overlap(const char* role);
    // For one form of a call whose other forms may work in place. Call it before any operand is used.
    void keep_operands_apart() { needs_operands_apart_ = !reuses_source; }
    // Warns of a defined element whose size is outside these bounds. 0 passes, since padding is often 0.
    void recommend_sizes(const Operand& src, int64_t count, float low, float high, const char* domain);
    // Warns unless the rows are padded with zeros.
    void recommend_zero_padding(const Operand& src, const Matrix& shape);
    // For an operand that the vendor's code changes in a way that nothing may depend on.
    void leave_undefined(const Operand& operand, const char* role, int64_t bytes);

    // Checks an operand under the name that the user knows, and keeps the work area clear of it.
    void reads(const Operand& operand, const char* role, int64_t bytes, int64_t alignment = kBlockBytes);
    void writes(const Operand& operand, const char* role, int64_t bytes, int64_t alignment = kBlockBytes);

    int64_t room() const { return usable_ - taken_; }
    bool has_room(int64_t bytes);
    Operand take(int64_t bytes, Type type);
    // Gives back all that was taken after `last`, and `last` itself.
    void give_back(const Operand& last);

    const Call call;
    const bool reuses_source;

private:
    struct Use {
        const char* role;
        uint8_t* begin;
        uint8_t* end;
    };

    void check_apart();
    void leave_sources_undefined();
    void use(const Operand& operand, const char* role, int64_t bytes, int64_t alignment, bool written);

    LibraryCall inside_;
    WorkArea area_;
    int64_t usable_;
    const char* overlapping_role_ = nullptr;  // the operand that lies in the work area, and cuts it short
    bool needs_operands_apart_;
    std::vector<Use> sources_, results_;  // kept only for those two checks
    int64_t taken_ = 0;
    int64_t max_taken_ = 0;
};

}  // namespace tilewright::library
