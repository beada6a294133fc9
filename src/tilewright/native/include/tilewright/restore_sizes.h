// Undoes hide_sizes.h.
#pragma pop_macro("N")
#pragma pop_macro("M")
