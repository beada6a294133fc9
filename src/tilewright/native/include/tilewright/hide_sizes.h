// Users give sizes as -D M=... and -D N=..., which are also a pipe and fields of TCubeTiling. Code that names
// those stands between this header and restore_sizes.h.
#pragma push_macro("M")
#pragma push_macro("N")
#undef M
#undef N
