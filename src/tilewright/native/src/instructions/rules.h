// Rules of the reference that working code may break, and that are therefore warnings.
#pragma once

#include "dispatch/step.h"
#include "tilewright/rules.h"
#include "tilewright/vector.h"

namespace tilewright {

// `form` is the architecture's row with the types that the reference lists for the operand `role`.
void recommend_type(Step& step, const char* role, Type type, const char* form);
void recommend_type(Step& step, const char* role, Type type, TypeSet documented);
void recommend_before_buffers(Core& core, SiteId site);

// The chip has no such instruction from one type to the other.
void report_missing_pair(Step& step, Type from, Type to);
// The same, or it has the cast only in other modes.
void report_missing_cast(Step& step, Type from, Type to, Rounding rounding);

}  // namespace tilewright
