// Arrays that are alive together keep their own room, whichever way control reaches them.
// run: all
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static void fill(char *bytes, int value, int size) { memset(bytes, value, size); }

__attribute__((noinline)) static int sum(const char *bytes, int size) {
    int total = 0;
    while (size--) total += bytes[size];
    return total;
}

__attribute__((noinline)) static int scopes(int rounds) {
    char outer[40];
    int total = 0;
    fill(outer, 1, 40);
    for (int round = 0; round < rounds; round++) {
        char each[100];
        fill(each, round, 100);
        if (round & 1) {
            _Alignas(64) char aligned[30];
            fill(aligned, 3, 30);
            total += sum(aligned, 30) + (int)((unsigned long)aligned % 64);
        } else {
            char first[200], second[20];
            fill(first, 5, 200), fill(second, 7, 20);
            if (round == 4) continue;
            total += sum(first, 200) * sum(second, 20);
        }
        total += sum(each, 100);
    }
    {
        char last[300];
        fill(last, 9, 300);
        total += sum(last, 300);
    }
    return total + sum(outer, 40);
}

int main(void) { printf("%d %d\n", scopes(0), scopes(7)); }
