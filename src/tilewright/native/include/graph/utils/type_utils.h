#pragma once

#include <string>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

class TypeUtils {
public:
    // False, leaving `length` alone, for a type whose size is not known.
    static bool GetDataTypeLength(DataType type, uint32_t& length);

    static std::string DataTypeToSerialString(DataType type);  // such as DT_FLOAT16
    static std::string FormatToSerialString(Format format);    // such as ND
    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

}  // namespace ge
