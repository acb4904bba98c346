; error: opt
int main(void) { return 0; }
