// error: compile
// clang: -mbranch-protection=standard
int unprotected(void) { return 0; }
