// Looks like one of the files that PoCL makes of a kernel.
extern "C" void ENTRY() {}  // NOLINT(clang-diagnostic-reserved-identifier)
