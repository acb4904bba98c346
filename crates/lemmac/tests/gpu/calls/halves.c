// Functions that call each other across two objects. Each lane gives one result for each kind of call.
#define APART __attribute__((noinline))
#define LANE __builtin_amdgcn_workitem_id_x()
#define TIMES4(step, n) step(n##0) step(n##1) step(n##2) step(n##3)
#define TIMES16(step, n) TIMES4(step, n##0) TIMES4(step, n##1) TIMES4(step, n##2) TIMES4(step, n##3)
#define TIMES64(step, n) TIMES16(step, n##0) TIMES16(step, n##1) TIMES16(step, n##2) TIMES16(step, n##3)
#define TIMES256(step) TIMES64(step, 10) TIMES64(step, 11) TIMES64(step, 12) TIMES64(step, 13)

typedef unsigned word;
struct large { word words[40]; char tail; };

word even_steps(word value), odd_steps(word value), position(void), dynamic(word count), deep(word value);
word apply(word (*function)(word), word value), crowded(word value, word depth), crowded_too(word value, word depth);
struct large reversed(struct large record, word last);
void fill(word *words, word count);

// More scalars and vectors than there are registers stay live across a call, which only some lanes make.
#define VECTOR(n) word vector##n = cell * n;
#define SCALAR(n) word scalar##n = __builtin_amdgcn_readfirstlane(cell + n);
#define USE_VECTOR(n) sum = sum * 3 + vector##n;
#define USE_SCALAR(n) sum = sum * 5 + scalar##n;
#define CROWDED(name, other) \
  APART word name(word value, word depth) { \
    volatile word cell = value; \
    TIMES256(VECTOR) TIMES64(SCALAR, 10) TIMES64(SCALAR, 11) \
    word sum = depth && value % 3 ? other(value + LANE, depth - 1) : 1; \
    TIMES256(USE_VECTOR) TIMES64(USE_SCALAR, 10) TIMES64(USE_SCALAR, 11) \
    return sum; \
  }

#if HALF == 1
CROWDED(crowded, crowded_too)

APART word even_steps(word value) { return value < 2 ? 0 : 3 * odd_steps(value / 2) + value; }

APART void fill(word *words, word count) {
  for (word index = 0; index < count; index++) words[index] = index * count + LANE;
}

static word twice(word value) { return 2 * value; }

__attribute__((amdgpu_kernel)) void start(__attribute__((address_space(1))) word *out) {
  // LLVM counts few registers for a function that it cannot see.
  __asm__ volatile("" ::: "v191");
  out += 8 * (LANE + 32 * __builtin_amdgcn_workgroup_id_x());
  struct large record = {.tail = 9};
  fill(record.words, 40);
  out[0] = even_steps(LANE * 77);
  out[1] = position();
  out[2] = LANE % 5 ? dynamic(LANE % 7 + 1) : 0;
  out[3] = apply(LANE % 3 == 0 ? twice : LANE % 3 == 1 ? even_steps : deep, LANE + 5);
  out[4] = crowded(LANE, 3);
  struct large result = reversed(record, LANE);
  out[5] = result.words[LANE] + 100 * result.tail;
  out[6] = record.words[LANE];
}
#else
CROWDED(crowded_too, crowded)

APART word odd_steps(word value) { return value & 1 ? even_steps(value - 1) ^ value : even_steps(value) + 1; }

word position(void) {
  const __attribute__((address_space(4))) unsigned short *hidden = __builtin_amdgcn_implicitarg_ptr();
  const __attribute__((address_space(4))) unsigned short *packet = __builtin_amdgcn_dispatch_ptr();
  return LANE | __builtin_amdgcn_workgroup_id_x() << 6 | hidden[0] << 8 | packet[2] << 16;
}

word dynamic(word count) {
  word sum = 0;
  for (word round = 0; round < count % 3 + 1; round++) {
    word words[count + round];
    fill(words, count + round);
    sum = sum * 7 + words[count - 1] + even_steps(count);
  }
  return sum;
}

// Its frame is too large for an instruction's offset, and more aligned than the stack.
word deep(word value) {
  _Alignas(64) word words[1100];
  fill(words + 1000, 100);
  return words[1000 + value] + ((unsigned long)words & 63) + even_steps(value) * value;
}

word apply(word (*function)(word), word value) { return function(value) + value; }

struct large reversed(struct large record, word last) {
  struct large result = {.tail = record.tail + 1};
  record.words[last] = 5;
  for (word index = 0; index < 40; index++) result.words[index] = record.words[39 - index];
  return result;
}
#endif
