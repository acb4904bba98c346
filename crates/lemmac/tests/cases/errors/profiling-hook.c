// error: compile
// clang: -pg
int f(void) { return 1; }
