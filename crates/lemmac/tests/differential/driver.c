// Runs both compilations of each generated function on the same inputs, and prints where they differ.
// With RECORD, it writes the inputs and then the oracle's outputs, for code that runs elsewhere.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { POOL = 2048, OUTPUT = 4096, ROUNDS = 40 };

// The generator knows this layout.
struct input {
    uint8_t bytes[POOL];
    _Float16 halves[POOL / 2];
    float floats[POOL / 4];
    double doubles[POOL / 8];
    long double quads[POOL / 16];
};

typedef void function(const struct input *, uint8_t *, const struct input *);
extern function *const tested_all[], *const oracle_all[];

static uint64_t state = 1;

static uint64_t next(void) {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state >> 8;
}

static double real(void) {
    static const double special[] = {0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1e-40, 1e-310, 1e-6, INFINITY, -INFINITY, NAN};
    if (next() % 4 == 0) return special[next() % 12];
    return ldexp((double)(int64_t)(next() << 8), (int)(next() % (next() % 4 ? 24 : 200)) - 66);
}

// Runs of extreme bytes reach the carries, ties and limits that uniform bytes never would.
static void fill(struct input *input, int round) {
    static const uint8_t extreme[] = {0, 0xff, 0, 0xff, 0x80, 0x7f, 1, 0xfe};
    for (int at = 0; at < POOL;) {
        int length = round % 3 ? 1 + next() % (round % 3 == 1 ? 4 : 24) : 1;
        uint8_t byte = round % 3 && next() % 4 ? extreme[next() % (length > 1 ? 4 : 8)] : next();
        while (length-- && at < POOL) input->bytes[at++] = byte;
    }
    for (int at = 0; at < POOL / 2; at++) input->halves[at] = real();
    for (int at = 0; at < POOL / 4; at++) input->floats[at] = real();
    for (int at = 0; at < POOL / 8; at++) input->doubles[at] = real();
    for (int at = 0; at < POOL / 16; at++) input->quads[at] = real() / (long double)(1 + next() % 3);
}

static void print(const char *name, const uint8_t *bytes, int start) {
    printf(" %s ", name);
    for (int at = start; at < start + 32; at++) printf("%02x", bytes[at]);
}

int main(void) {
    static struct input inputs[ROUNDS];
    static _Alignas(16) uint8_t got[OUTPUT + 32], expected[OUTPUT + 32];
    for (int round = 0; round < ROUNDS; round++) fill(&inputs[round], round);
#ifdef RECORD
    fwrite(inputs, sizeof inputs, 1, stdout);
    for (int index = 0; oracle_all[index]; index++) {
        for (int round = 0; round < ROUNDS; round++) {
            memset(expected, 0x5a, OUTPUT);
            oracle_all[index](&inputs[round], expected, inputs);
            fwrite(expected, OUTPUT, 1, stdout);
        }
    }
#else
    for (int index = 0; tested_all[index]; index++) {
        // The number comes first, so that a crash shows whose it is.
        printf("\n%d", index), fflush(stdout);
        for (int round = 0; round < ROUNDS; round++) {
            memset(got, 0x5a, OUTPUT), memset(expected, 0x5a, OUTPUT);
            oracle_all[index](&inputs[round], expected, inputs);
            tested_all[index](&inputs[round], got, inputs);
            if (memcmp(got, expected, OUTPUT)) {
                int at = 0;
                while (got[at] == expected[at]) at++;
                printf(" round %d, from byte %d:", round, at & -16);
                print("got", got, at & -16), print("expected", expected, at & -16);
                break;
            }
        }
    }
#endif
}
