// Bit-fields, variadics, computed goto, atomics, and the constant expressions that older versions fold into.
#include <stdarg.h>
#define TWICE(x) ((x) * 2)

enum colour { RED = -1, BLUE = 7 };
struct list { struct list *next; void (*visit)(struct list); unsigned small : 3; enum colour colour; };
union either { long double real; __int128 whole; };

extern int optional __attribute__((weak));
static int table[4][3] = {{1, 2, 3}, {4}};
_Thread_local union either either = {1.25L};
int *middle = &table[2][1];
_Atomic int counter;

void consume(void *);
unsigned long strlen(const char *);

static inline int sum(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    int total = 0;
    while (count--) total += va_arg(arguments, int);
    va_end(arguments);
    return total;
}

long folded(void) { return (&optional ? 3 : 5) + ((long)&optional >> 2 & 7) * (&optional == middle); }

static int mixed(int left, int right) { int both = left * right + left; return TWICE(left); }

int run(const char *code, struct list *list, int length) {
    static void *labels[] = {&&step, &&stop};
    char buffer[length];
    struct list copy = *list;
    int expected = 1;
step:
    consume(buffer);
    __asm__ volatile("" : "+r"(length) : : "memory");
    copy.small += counter++ + mixed(length, *code);
    __c11_atomic_compare_exchange_weak(&counter, &expected, 2, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    for (int index = 0; index < length; index++) table[index][1] += (char)index;
    goto *labels[*code++];
stop:
    copy.visit(copy);
    return sum(2, copy.small, (int)strlen(code));
}
