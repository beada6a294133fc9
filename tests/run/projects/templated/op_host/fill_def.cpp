#include "register/op_def_registry.h"

namespace ops {
class Fill : public OpDef {
public:
    explicit Fill(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Output("y").Follow("x");
        Attr("value").Int();
        Attr("older").AttrType(OPTIONAL).Bool(false);
        OpAICoreConfig config;
        config.DynamicShapeSupportFlag(true).Input("x").DataType({ge::DT_INT16});
        AICore().AddConfig("ascend910b", config);
    }
};
OP_ADD(Fill);
}  // namespace ops
