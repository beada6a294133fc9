// Comes after the user's source, and marks the macros that it left defined.

#ifdef ASCENDC_CUBE_ONLY
__attribute__((annotate("cube_only"))) extern int tilewright_cube_only;
#endif

// Shows variables.py whether clang has looked for unset variables. Not in the precompiled header itself.
#ifdef TILEWRIGHT_PAST_PRECOMPILED
int tilewright_reads_unset() {
    int tilewright_never_set;
    return tilewright_never_set;
}
#endif
#define TILEWRIGHT_PAST_PRECOMPILED
