// Lets one file be OpenCL C for the GPU and plain C for the host. A work-item starts with three operands, `first`,
// `second` and `third`, and gives its results with EMIT. With UNIFORM there is one work-item in each work-group, so
// that the compiler uses the scalar unit.
#ifdef UNIFORM
#define GROUP_SIZE 1
#else
#define GROUP_SIZE 64
#endif
#define ITEMS 256
#define RESULTS 256

#ifdef __AMDGPU__
#define ITEM (GROUP_SIZE == 1 ? 0 : __builtin_amdgcn_workitem_id_x())
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define BARRIER() \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define EITHER(gpu, host) (gpu)
#else
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
extern _Thread_local uint ITEM, GROUP;
void BARRIER(void);
#define kernel
#define global
#define constant static const
#define local static
#define EITHER(gpu, host) (host)
#endif

#define VECTOR(type, length) __typeof__(type __attribute__((ext_vector_type(length))))
#define AS(type, value) __builtin_bit_cast(type, value)
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define CLAMP(value, lowest, highest) ((value) < (lowest) ? (lowest) : (value) > (highest) ? (highest) : (value))

#define EMIT(value) (results[__LINE__] = results[__LINE__] * 0x100000001b3 + (ulong)(value))
// NaNs differ in their payloads.
#define EMIT_FLOAT(bits, value) ({ __auto_type real = (value); EMIT(real != real ? 1 : AS(bits, real)); })

// `results` is indexed by the line, so that a difference names its line.
#define TEST \
  static inline __attribute__((always_inline)) void body(global ulong *, global const ulong *, global uint *, uint, \
                                                         ulong, ulong, ulong); \
  kernel void test(global ulong *restrict out, global const ulong *restrict in, global uint *common) { \
    uint id = GROUP * GROUP_SIZE + ITEM; \
    body(out + id * RESULTS, in, common, id, in[3 * id], in[3 * id + 1], in[3 * id + 2]); \
  } \
  static inline void body(global ulong *results, global const ulong *in, global uint *common, uint id, ulong first, \
                          ulong second, ulong third)

// LDS can only be declared in the kernel itself.
#define TEST_WITH_LDS kernel void test(global ulong *restrict out, global const ulong *restrict in, global uint *common)
