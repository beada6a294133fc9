// Written as a tutorial shows it: fragments with no registration, and a kernel that disagrees with them.
#include "register/op_def_registry.h"

namespace ops {
REG_OP(Twice)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(axes, ListListInt, {{1}, {2, 3}})
    .OP_END();
}
