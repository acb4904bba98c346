//! What a kernel starts with, and what the loader takes and refuses.

use crate::tools::{checked_launch, compile, link, random_numbers, run, words_of};
use lemmac_sim::{Argument, CodeObject, Launch};

const GLOBALS: &str = "
    global uint numbers[3] = {10, 20, 30}, zeros[64];
    global uint *global last = numbers + 2;
    __attribute__((noinline, visibility(\"default\"))) uint plus_last(uint value) { return value + *last; }
    kernel void test(global uint *out) { out[0] = plus_last(++numbers[out[1]]) + zeros[out[1]]++; }";

#[test]
fn ids_and_sizes_with_partial_work_groups() {
    let source = "
        #define ID(axis, size) (__builtin_amdgcn_workgroup_id_##axis() * size + __builtin_amdgcn_workitem_id_##axis())
        kernel void test(global uint *out) {
            constant ushort *packet = __builtin_amdgcn_dispatch_ptr(), *hidden = __builtin_amdgcn_implicitarg_ptr();
            uint index = (ID(z, packet[4]) * __builtin_amdgcn_grid_size_y() + ID(y, hidden[7])) * 11 + ID(x, hidden[6]);
            out[index] += index + 1000 * hidden[0] + 10000 * hidden[9] + 100000 * hidden[32];
        }";
    let mut arguments = [Argument::Buffer(vec![0; 4 * 11 * 7 * 5])];
    let counts = run(&compile(source, "-c"), &Launch::new([11, 7, 5], [4, 3, 3]), &mut arguments).unwrap();
    assert_eq!(words_of(&arguments[0]), (332_000..332_000 + 11 * 7 * 5).collect::<Vec<_>>());
    assert_eq!(counts.waves, 18 + 4);
}

#[test]
fn relocations_and_global_variables() {
    let object = compile(GLOBALS, "-c -fvisibility=default");
    for object in [link(&object), object] {
        let mut arguments = [Argument::Buffer(vec![0; 8])];
        run(&object, &checked_launch(1, 1), &mut arguments).unwrap();
        assert_eq!(words_of(&arguments[0]), [41, 0]);
    }
}

#[test]
fn the_descriptor_chooses_whether_denormals_are_flushed() {
    let source = "kernel void test(global float *out) { out[0] *= 2; out[1] /= out[2]; }";
    for (flags, doubled) in [("-c", 6), ("-c -cl-denorms-are-zero", 0)] {
        let mut arguments =
            [Argument::Buffer([3, 1e-37_f32.to_bits(), 3_f32.to_bits()].map(u32::to_le_bytes).concat())];
        run(&compile(source, flags), &checked_launch(1, 1), &mut arguments).unwrap();
        assert_eq!(words_of(&arguments[0])[..2], [doubled, (1e-37_f32 / 3.0).to_bits()]);
    }
}

#[test]
fn counts_keep_waits_and_hints_apart() {
    let source = r#"kernel void test() { __asm volatile("s_nop 0\ns_delay_alu 0\ns_waitcnt 0\ns_mov_b32 s0, 0"); }"#;
    let counts = run(&compile(source, "-c"), &checked_launch(96, 96), &mut []).unwrap();
    assert_eq!([counts.instructions, counts.waits, counts.hints, counts.waves], [6, 3, 6, 3]);
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let source = "void missing(void); kernel void test() { CALL; }";
    for (flags, message) in [
        ("-DCALL -mwavefrontsize64", "wave64"),
        ("-DCALL -mcpu=gfx1030", "another chip"),
        ("-DCALL -mcode-object-version=4", "version 4"),
        ("-DCALL=missing()", "the symbol 'missing'"),
    ] {
        let error = run(&compile(source, &format!("-c {flags}")), &checked_launch(1, 1), &mut []).unwrap_err();
        assert!(error.0.contains(message), "{error}");
    }
}

#[test]
fn a_damaged_code_object_gives_an_error_and_no_panic() {
    let object = compile(GLOBALS, "-c -fvisibility=default");
    let (mut random, mut errors) = (random_numbers(), 0);
    for object in [link(&object), object] {
        assert!(CodeObject::load(&object[..object.len() / 2]).is_err());
        for _ in 0..1000 {
            let mut damaged = object.clone();
            for _ in 0..4 {
                damaged[random() as usize % object.len()] ^= 1 << (random() % 8);
            }
            let launch = Launch { step_limit: 200, ..checked_launch(1, 1) };
            errors += usize::from(run(&damaged, &launch, &mut [Argument::Buffer(vec![0; 8])]).is_err());
        }
    }
    assert!(errors > 500);
}
