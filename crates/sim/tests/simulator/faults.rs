//! Each error, shown by damaging LLVM's code for a kernel that runs clean.

use crate::tools::{checked_launch, compile, run, tool};
use lemmac_sim::{Argument, Launch};

struct Listing(String);

impl Listing {
    /// The kernel gets 256 zeros in `out` and in `in`, and two work-groups of two waves.
    fn of(body: &str) -> Self {
        let source = format!(
            "\n#include \"prelude.h\"
            kernel void test(global uint *restrict out, global const uint *restrict in) {{ uint id = ITEM; {body} }}"
        );
        let listing = Self(String::from_utf8(compile(&source, "-S -I.")).unwrap());
        assert_eq!(listing.outcome(), "", "{}", listing.0);
        listing
    }

    fn outcome(&self) -> String {
        let object = tool("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj", self.0.as_bytes());
        let mut arguments = [vec![0; 1024], vec![0; 1024]].map(Argument::Buffer);
        let launch = Launch { step_limit: 20_000, ..checked_launch(128, 64) };
        run(&object, &launch, &mut arguments).err().map(|error| error.0).unwrap_or_default()
    }

    /// Replaces the text wherever it stands. A `;` in its place comments the rest of the line out.
    #[track_caller]
    fn with(&self, old: &str, new: &str) -> Self {
        assert!(self.0.contains(old), "no '{old}' in\n{}", self.0);
        Self(self.0.replace(old, new))
    }

    /// Runs these instructions, separated by `|`, at the kernel's end.
    fn ending_in(&self, instructions: &str) -> Self {
        self.with("s_endpgm", &format!("{}\ns_endpgm", instructions.replace('|', "\n")))
    }

    #[track_caller]
    fn fails(&self, pieces: &[&str]) {
        let outcome = self.outcome();
        assert!(pieces.iter().all(|piece| outcome.contains(piece)), "{outcome}\n{}", self.0);
    }
}

#[test]
fn loads_need_their_waits() {
    let listing = Listing::of("out[id] = in[id] + 1; out[id + 64] = in[id + 128] * 3;");
    listing.with("s_waitcnt lgkmcnt(0)", ";").fails(&["test+0x", "global_load_b32 [0x", "reads s", "lgkmcnt(0)"]);
    listing.with("s_waitcnt vmcnt(1)", ";").fails(&["v_add_nc_u32", "reads v", "vmcnt(1)"]);
    listing.with("vmcnt(0)", "vmcnt(1)").fails(&["reads v", "vmcnt(0)"]);
    listing.with("s_waitcnt vmcnt(1)", "v_mov_b32 v1, 0").fails(&["v_mov_b32", "overwrites v1"]);
    let second_load = "s_load_b32 s20, s[0:1]\ns_waitcnt lgkmcnt(1)";
    listing
        .with("s_load_b128", "s_mov_b64 s[22:23], s[0:1]\ns_load_b128")
        .with("s_waitcnt lgkmcnt(0)", &second_load.replace("0:1", "22:23"))
        .fails(&["lgkmcnt(0)"]);
    let shared = Listing::of("volatile local uint words[64]; words[id] = id; out[id] = words[id] + 1;");
    shared
        .ending_in("ds_load_b32 v1, v0|ds_load_b32 v2, v0|s_waitcnt lgkmcnt(1)|v_add_nc_u32 v1, v1, v2")
        .fails(&["reads v2", "lgkmcnt(0)"]);
}

#[test]
fn memory_has_bounds() {
    let listing = Listing::of("out[id + 192] = in[id];");
    listing.with("offset:768", "offset:769").fails(&["global_store_b32", "in lane 31", "offset 1021", "argument 1"]);
    listing.with("offset:768", "offset:-4").fails(&["offset -4"]);
    let shared = Listing::of("volatile local uint words[64]; words[id] = id;");
    shared.with("segment_fixed_size 256", "segment_fixed_size 252").fails(&["256 in the metadata, but 252"]);
    shared
        .with("fixed_size 256", "fixed_size 252")
        .with("fixed_size: 256", "fixed_size: 252")
        .fails(&["ds_store_b32", "outside the work-group's LDS"]);
    let private = Listing::of("volatile uint words[64]; words[id] = id;");
    private.with(".amdhsa_enable_private_segment 1", ";").fails(&["scratch_store_b32", "scratch, which has 0 bytes"]);
    let carrying = Listing::of("out[id] = in[(ulong)in[id] + id * 4];");
    carrying
        .with("v_add_co_ci_u32_e64", "v_cndmask_b32_e64 v7, 0, 0, vcc_lo\ns_mov_b32 vcc_lo, 0\nv_add_co_ci_u32_e64")
        .fails(&["outside the buffer of argument 2"]);
    listing.ending_in("s_getpc_b64 s[0:1]|global_store_b32 v0, v0, s[0:1]").fails(&["read-only"]);
    listing.ending_in("global_atomic_add_u32 v0, v0, s[0:1] offset:2").fails(&["not a multiple of 4"]);
}

#[test]
fn registers_have_to_be_granted() {
    let listing = Listing::of("out[id] = 1;");
    assert_eq!(listing.ending_in("v_mov_b32 v7, 0").outcome(), "");
    listing.ending_in("v_mov_b32 v8, 0").fails(&["v_mov_b32", "grants only 8"]);
    listing.ending_in("s_nop 0|s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)|v_mov_b32 v0, 0").fails(&["gave up"]);
}

#[test]
fn unwritten_bits_decide_nothing() {
    let listing = Listing::of("if (in[0] == 0) out[id] = 1;");
    listing.with("lshlrev_b32 v0, 2, v0", "lshlrev_b32 v0, 2, v4").fails(&["global_store_b32", "the address depends"]);
    listing.with("s_cmp_", ";").fails(&["s_cbranch_scc", "the branch depends"]);
    listing.ending_in("s_cmp_eq_u32 s50, 12345|s_cbranch_scc1 0").fails(&["the branch depends"]);
    listing.ending_in("v_cmpx_lt_f32 1.0, v7").fails(&["v_cmpx_lt_f32", "never written"]);
    let half_written = "v_mov_b16 v7.l, 4|v_and_b32 v7, MASK, v7|global_store_b32 v7, v0, s[0:1]";
    assert_eq!(listing.ending_in(&half_written.replace("MASK", "0xffff")).outcome(), "");
    listing.ending_in(&half_written.replace("MASK", "0x1ffff")).fails(&["the address depends"]);
    let spilled = Listing::of("volatile uint words[4]; words[id % 4] = 1; out[words[id % 4]] = 1;");
    spilled.with("scratch_store_b32", ";").fails(&["the address depends"]);
}

#[test]
fn runs_end() {
    let listing = Listing::of("out[id] = 1;");
    listing.ending_in("s_branch -1").fails(&["s_branch", "limit of 20000 steps"]);
    listing.ending_in("s_branch 5000").fails(&["s_branch", "outside the code"]);
    listing.ending_in("s_trap 2").fails(&["s_trap", "traps"]);
    listing.ending_in(".long 0xbfff0000").fails(&["test+0x", "unsupported instruction [0x00,0x00,0xff,0xbf]"]);
    listing.ending_in("s_round_mode 3|v_add_f32 v0, v0, v0").fails(&["other than to nearest"]);
}

#[test]
fn hazards_need_their_gaps() {
    let listing = Listing::of("out[id] = __builtin_amdgcn_rcpf(id) * 3;");
    listing.with("s_waitcnt_depctr", ";").fails(&["v_mul_f32", "transcendental"]);
    listing.with("s_waitcnt_depctr", &format!("{};", "v_nop\n".repeat(5))).fails(&["transcendental"]);
    assert_eq!(listing.with("s_waitcnt_depctr", &format!("{};", "v_nop\n".repeat(6))).outcome(), "");
    listing.ending_in("v_cmpx_eq_u32 v0, v0|v_nop|v_permlane16_b32 v0, v0, 0, 0").fails(&["follows v_cmpx"]);
    listing.ending_in("v_mad_u64_u32 v[0:1], null, v1, 3, 0").fails(&["share a register"]);
    listing.ending_in("s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)").fails(&["s_nop"]);
    let matrices = Listing::of(
        "VECTOR(_Float16, 16) matrix = ((global VECTOR(_Float16, 16) *)in)[id % 16], addend = matrix;
        matrix = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(matrix, matrix, addend, 0);
        ((global VECTOR(_Float16, 16) *)out)[id % 16] = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(matrix, matrix, addend, 0);",
    );
    matrices.with("v_nop", ";").fails(&["v_wmma_f16", "needs a v_nop"]);
}

#[test]
fn barriers_need_their_fences() {
    let shared = Listing::of("local uint words[64]; words[id] = in[id]; BARRIER(); out[id] = words[63 - id];");
    shared.with("s_waitcnt lgkmcnt(0)\n\ts_barrier", "s_barrier").fails(&["ds_load_b32", "wave 1 stored", "lgkmcnt"]);
    let global = Listing::of("out[id] = id; BARRIER(); out[64 + id] = out[63 - id];");
    global.with("s_waitcnt_vscnt", ";").fails(&["global_load_b32", "s_waitcnt_vscnt"]);
    global.with("buffer_gl0_inv", ";").fails(&["without buffer_gl0_inv"]);
    global.ending_in("s_load_b32 s9, s[0:1]").fails(&["scalar cache"]);
}

#[test]
fn messages_between_work_groups_need_release_and_acquire() {
    let listing = Listing::of(
        "if (id > 0) return;
        if (GROUP == 0) {
            out[1] = 7;
            __scoped_atomic_store_n(out, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
        } else {
            out[2] = out[__scoped_atomic_load_n(out, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)];
        }",
    );
    listing.with("s_waitcnt_vscnt", ";").fails(&["another work-group", "s_waitcnt_vscnt"]);
    listing.with("buffer_gl1_inv", ";").fails(&["without buffer_gl1_inv"]);
    listing.with("buffer_gl0_inv", ";").fails(&["without buffer_gl1_inv"]);
    listing.with("s_waitcnt vmcnt(0)\n\tbuffer_gl1_inv", "buffer_gl1_inv").fails(&["before the wait for the atomic"]);
}
