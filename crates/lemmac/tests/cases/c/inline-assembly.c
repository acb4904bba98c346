// run: all
// Every kind of constraint, and the aliases that people write.
#include <arm_neon.h>
#include <stdint.h>
#include <stdio.h>

static volatile uint64_t first = 0x123456789abcdef1, second = 0xfedcba9876543217;

#define ONE(TEXT) do { \
    uint64_t result = 99; \
    __asm__(TEXT : "+&r"(result) : "r"(first), "r"(second) : "cc"); \
    printf("%s: %lx\n", TEXT, result); \
  } while (0)

static void aliases(void) {
  ONE("umaddl %x0, %w1, %w2, %x0"); ONE("rev %w0, %w1"); ONE("rev32 %0, %1"); ONE("cls %0, %2"); ONE("rbit %0, %1");
  ONE("mov %0, #-2"); ONE("mov %w0, #-2"); ONE("mov %0, 0xff00"); ONE("movk %0, #7, lsl #32"); ONE("movz %w0, #7");
  ONE("add %0, %1, #-3"); ONE("add %0, %1, #2, lsl #12"); ONE("sub %w0, %w1, %w2, lsr #3"); ONE("add %0, %1, %w2, sxtw");
  ONE("and %w0, %w1, #-16"); ONE("bic %w0, %w1, #15"); ONE("orr %0, %1, #(1 << 4) | 8 + 0"); ONE("mvn %0, %1, lsl #1");
  ONE("lsl %w0, %w1, #5"); ONE("lsr %0, %1, #60"); ONE("asr %0, %2, #9"); ONE("ror %w0, %w1, #7"); ONE("lsl %0, %1, %2");
  ONE("mul %0, %1, %2"); ONE("mneg %w0, %w1, %w2"); ONE("umull %0, %w1, %w2"); ONE("smull %0, %w1, %w2");
  ONE("neg %0, %1"); ONE("sxtb %0, %w1"); ONE("uxth %w0, %w1"); ONE("sxtw %0, %w1"); ONE("UMULH %0, %1, %2");
  ONE("cmp %1, %2; cset %w0, cc"); ONE("cmp %1, #-1\n\tcsetm %0, ne"); ONE("tst %1, #1\n cinc %0, %1, ne // comment");
  ONE("subs xzr, %1, %2 /* a; comment */; cneg %0, %1, gt"); ONE("adds %0, %1, %2; adc %0, %0, xzr");
  ONE("negs %0, %1; sbcs %0, %0, %2; ngc %0, %0"); ONE("ands %w0, %w1, #0xf0; beq 1f; add %0, %0, 1; 1:");
  ONE(".inst 0xd503201f\n nop; yield; dmb ish; dmb ishld; dsb sy; isb; clrex; csdb");
  ONE("mov %0, #5\n1: sub %0, %0, #2\n tbz %0, #63, 1b\n b .Ldone%=\n mov %0, 0\n.Ldone%=:");
  ONE("stp %1, %2, [sp, #-16]!; ldr %0, [sp, #8]; ldp x16, x17, [sp], #16; add %0, %0, x16");
  ONE("mrs %0, fpcr; msr fpcr, %0; mrs x17, CNTVCT_EL0; mrs x17, s3_3_c13_c0_2");
}

__attribute__((noinline)) static int exclusive_add(int *counter, int amount) {
  int result, failed;
  __asm__ volatile("prfm pstl1strm, %2\n1: ldaxr %w0, %2\n add %w0, %w0, %w3\n stlxr %w1, %w0, %2\n cbnz %w1, 1b"
                   : "=&r"(result), "=&r"(failed), "+Q"(*counter) : "Ir"(amount) : "memory");
  return result;
}

__attribute__((noinline)) static unsigned __int128 wide_sum(uint64_t low, uint64_t high) {
  __asm__("adds %0, %0, %2\n adc %1, %1, %3" : "+&r"(low), "+&r"(high) : "r"(low), "r"(low) : "cc");
  return (unsigned __int128)high << 64 | low;
}

__attribute__((noinline)) static long system_write(const char *text, long length) {
  register long number __asm__("x8") = 64, result __asm__("x0") = 1, count __asm__("x2") = length;
  register const char *address __asm__("x1") = text;
  __asm__ volatile("svc #0" : "+r"(result) : "r"(number), "r"(address), "r"(count) : "memory");
  return result + length;
}

__attribute__((noinline)) static double clobbers(long kept, double also_kept) {
  __asm__ volatile("mov x0, 1; mov x19, 2; mov x30, 3; fmov d0, #1.0; movi v8.16b, #4" ::: "x0", "x19", "x30", "v0", "d8");
  return kept + also_kept;
}

static void operands(void) {
  uint64_t cells[4] = {first, second, 3, 4}, result;
  __asm__("ldr %0, %1" : "=r"(result) : "m"(cells[1]));
  __asm__("str %x1, %0" : "=m"(cells[2]) : "rZ"(0L));
  __asm__("ldur %0, [%1, #-8]; prfm pldl2keep, [%1, #64]; prfm pldl1keep, %a1" : "=&r"(cells[3]) : "r"(cells + 1), "m"(cells));
  printf("%lx %lx %lx\n", result, cells[2], cells[3]);
  __asm__("ldr %0, [%1, %2]; add %0, %0, %3; sub %0, %0, #%n4; eor %0, %0, %5"
          : "=&r"(result) : "r"(cells), "r"(8L), "I"(4095), "i"(-7), "L"(0xff00L), "m"(cells));
  __asm__ volatile("" : "+r,m"(result) : : "memory");
  __asm__ volatile("" : "+m,r"(cells[0]) : : "memory");
  int is_below;
  __asm__("cmp %1, %2" : "=@cclo"(is_below) : "r"(first), "r"(second));
  printf("%lx %lx %d\n", result, cells[0], is_below);

  double root, moved;
  uint32_t bits;
  __asm__("fsqrt %d0, %d1" : "=w"(root) : "w"((double)first));
  __asm__("eor %0, %1, #1 << 63" : "=r"(moved) : "r"(root));
  __asm__("cnt %0.8b, %1.8b; addv %b0, %0.8b" : "=w"(bits) : "w"(first));
  printf("%g %g %u\n", root, moved, bits);
  uint32x4_t sum = vdupq_n_u32(first), loaded, other = vdupq_n_u32(5);
  __asm__("ld1 {%1.4s}, [%3]; add %0.4s, %0.4s, %1.4s; ushr %2.4s, %2.4s, #1"
          : "+w"(sum), "=&x"(loaded), "+w"(other) : "r"(cells), "m"(cells));
  __asm__("mov %w0, %1.s[2]" : "=r"(bits) : "w"(sum));
  printf("%x %x %x\n", bits, loaded[1], other[3]);
}

int main(void) {
  long written = system_write("direct\n", 7);
  int counter = 5, added = exclusive_add(&counter, first);
  unsigned __int128 sum = wide_sum(second, first);
  printf("%ld %d %d %lx %lx %g\n", written, added, counter, (uint64_t)(sum >> 64), (uint64_t)sum, clobbers(written, counter));
  aliases();
  operands();
}
