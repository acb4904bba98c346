//! The scalar unit's arithmetic, by opcode. Every function's third operand is SCC.

use super::IntegerFunction;
use super::integer::*;
use crate::bits::low_mask;
use crate::number::Kind::{self, *};
use Scc::*;

/// What an instruction leaves in SCC.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scc {
    Kept,
    NonZero,
    /// The exact result does not fit its kind: a carry, a borrow, or a signed overflow.
    Overflow,
    Less,
    NotLess,
}

#[derive(Clone, Copy)]
pub struct ScalarOperation {
    pub name: &'static str,
    pub result: Kind,
    pub sources: &'static [Kind],
    scc: Scc,
    function: IntegerFunction,
}

impl ScalarOperation {
    pub fn renamed(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn evaluate(&self, [first, second, scc, _]: [u64; 4]) -> (u64, bool) {
        let (s0, s1) = (self.sources[0].integer(first), self.sources.get(1).map_or(0, |kind| kind.integer(second)));
        let exact = (self.function)(s0, s1, scc.into());
        let result = exact as u64 & low_mask(self.result.width());
        let flag = match self.scc {
            Kept => scc != 0,
            NonZero => result != 0,
            Overflow => self.result.integer(result) != exact,
            Less => s0 < s1,
            NotLess => s0 >= s1,
        };
        (result, flag)
    }
}

fn row(
    name: &'static str,
    result: Kind,
    sources: &'static [Kind],
    scc: Scc,
    function: IntegerFunction,
) -> Option<ScalarOperation> {
    Some(ScalarOperation { name, result, sources, scc, function })
}

/// A second source is the destination, or from opcode 32 on EXEC.
pub fn sop1(opcode: u32) -> Option<ScalarOperation> {
    match opcode {
        0 => row("s_mov_b32", U32, &[U32], Kept, |s0, _, _| s0),
        1 => row("s_mov_b64", U64, &[U64], Kept, |s0, _, _| s0),
        2 => row("s_cmov_b32", U32, &[U32, U32], Kept, |s0, old, scc| if scc != 0 { s0 } else { old }),
        3 => row("s_cmov_b64", U64, &[U64, U64], Kept, |s0, old, scc| if scc != 0 { s0 } else { old }),
        4 => row("s_brev_b32", U32, &[U32], Kept, |s0, _, _| (s0 as u32).reverse_bits().into()),
        5 => row("s_brev_b64", U64, &[U64], Kept, |s0, _, _| (s0 as u64).reverse_bits().into()),
        8 => row("s_ctz_i32_b32", U32, &[U32], Kept, |s0, _, _| trailing_zeros(s0)),
        9 => row("s_ctz_i32_b64", U32, &[U64], Kept, |s0, _, _| trailing_zeros(s0)),
        10 => row("s_clz_i32_u32", U32, &[U32], Kept, |s0, _, _| leading(s0, 32)),
        11 => row("s_clz_i32_u64", U32, &[U64], Kept, |s0, _, _| leading(s0, 64)),
        12 => row("s_cls_i32", U32, &[I32], Kept, |s0, _, _| leading(s0, 32)),
        13 => row("s_cls_i32_i64", U32, &[I64], Kept, |s0, _, _| leading(s0, 64)),
        14 => row("s_sext_i32_i8", U32, &[U32], Kept, |s0, _, _| signed_field(s0, 8)),
        15 => row("s_sext_i32_i16", U32, &[U32], Kept, |s0, _, _| signed_field(s0, 16)),
        16 => row("s_bitset0_b32", U32, &[U32, U32], Kept, |s0, old, _| old & !(1 << (s0 & 31))),
        17 => row("s_bitset0_b64", U64, &[U32, U64], Kept, |s0, old, _| old & !(1 << (s0 & 63))),
        18 => row("s_bitset1_b32", U32, &[U32, U32], Kept, |s0, old, _| old | 1 << (s0 & 31)),
        19 => row("s_bitset1_b64", U64, &[U32, U64], Kept, |s0, old, _| old | 1 << (s0 & 63)),
        20 => row("s_bitreplicate_b64_b32", U64, &[U32], Kept, |s0, _, _| regroup(s0, 1, 2)),
        21 => row("s_abs_i32", I32, &[I32], NonZero, |s0, _, _| s0.abs()),
        22 => row("s_bcnt0_i32_b32", U32, &[U32], NonZero, |s0, _, _| (32 - s0.count_ones()).into()),
        23 => row("s_bcnt0_i32_b64", U32, &[U64], NonZero, |s0, _, _| (64 - s0.count_ones()).into()),
        24 => row("s_bcnt1_i32_b32", U32, &[U32], NonZero, |s0, _, _| s0.count_ones().into()),
        25 => row("s_bcnt1_i32_b64", U32, &[U64], NonZero, |s0, _, _| s0.count_ones().into()),
        26 => row("s_quadmask_b32", U32, &[U32], NonZero, |s0, _, _| regroup(s0, 4, 1)),
        27 => row("s_quadmask_b64", U64, &[U64], NonZero, |s0, _, _| regroup(s0, 4, 1)),
        28 => row("s_wqm_b32", U32, &[U32], NonZero, |s0, _, _| regroup(s0, 4, 4)),
        29 => row("s_wqm_b64", U64, &[U64], NonZero, |s0, _, _| regroup(s0, 4, 4)),
        30 => row("s_not_b32", U32, &[U32], NonZero, |s0, _, _| !s0),
        31 => row("s_not_b64", U64, &[U64], NonZero, |s0, _, _| !s0),
        32 => row("s_and_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 & s1),
        34 => row("s_or_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 | s1),
        36 => row("s_xor_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 ^ s1),
        38 => row("s_nand_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !(s0 & s1)),
        40 => row("s_nor_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !(s0 | s1)),
        42 => row("s_xnor_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !(s0 ^ s1)),
        44 => row("s_and_not0_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !s0 & s1),
        46 => row("s_or_not0_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !s0 | s1),
        48 => row("s_and_not1_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 & !s1),
        50 => row("s_or_not1_saveexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 | !s1),
        52 => row("s_and_not0_wrexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !s0 & s1),
        54 => row("s_and_not1_wrexec_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 & !s1),
        _ => None,
    }
}

pub fn sop2(opcode: u32) -> Option<ScalarOperation> {
    match opcode {
        0 => row("s_add_u32", U32, &[U32, U32], Overflow, |s0, s1, _| s0 + s1),
        1 => row("s_sub_u32", U32, &[U32, U32], Overflow, |s0, s1, _| s0 - s1),
        2 => row("s_add_i32", I32, &[I32, I32], Overflow, |s0, s1, _| s0 + s1),
        3 => row("s_sub_i32", I32, &[I32, I32], Overflow, |s0, s1, _| s0 - s1),
        4 => row("s_addc_u32", U32, &[U32, U32], Overflow, |s0, s1, scc| s0 + s1 + scc),
        5 => row("s_subb_u32", U32, &[U32, U32], Overflow, |s0, s1, scc| s0 - s1 - scc),
        6 => row("s_absdiff_i32", I32, &[I32, I32], NonZero, |s0, s1, _| signed_field(s0 - s1, 32).abs()),
        8 => row("s_lshl_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 << (s1 & 31)),
        9 => row("s_lshl_b64", U64, &[U64, U32], NonZero, |s0, s1, _| s0 << (s1 & 63)),
        10 => row("s_lshr_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 >> (s1 & 31)),
        11 => row("s_lshr_b64", U64, &[U64, U32], NonZero, |s0, s1, _| s0 >> (s1 & 63)),
        12 => row("s_ashr_i32", I32, &[I32, I32], NonZero, |s0, s1, _| s0 >> (s1 & 31)),
        13 => row("s_ashr_i64", I64, &[I64, U32], NonZero, |s0, s1, _| s0 >> (s1 & 63)),
        14 => row("s_lshl1_add_u32", U32, &[U32, U32], Overflow, |s0, s1, _| (s0 << 1) + s1),
        15 => row("s_lshl2_add_u32", U32, &[U32, U32], Overflow, |s0, s1, _| (s0 << 2) + s1),
        16 => row("s_lshl3_add_u32", U32, &[U32, U32], Overflow, |s0, s1, _| (s0 << 3) + s1),
        17 => row("s_lshl4_add_u32", U32, &[U32, U32], Overflow, |s0, s1, _| (s0 << 4) + s1),
        18 => row("s_min_i32", I32, &[I32, I32], Less, |s0, s1, _| s0.min(s1)),
        19 => row("s_min_u32", U32, &[U32, U32], Less, |s0, s1, _| s0.min(s1)),
        20 => row("s_max_i32", I32, &[I32, I32], NotLess, |s0, s1, _| s0.max(s1)),
        21 => row("s_max_u32", U32, &[U32, U32], NotLess, |s0, s1, _| s0.max(s1)),
        22 => row("s_and_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 & s1),
        23 => row("s_and_b64", U64, &[U64, U64], NonZero, |s0, s1, _| s0 & s1),
        24 => row("s_or_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 | s1),
        25 => row("s_or_b64", U64, &[U64, U64], NonZero, |s0, s1, _| s0 | s1),
        26 => row("s_xor_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 ^ s1),
        27 => row("s_xor_b64", U64, &[U64, U64], NonZero, |s0, s1, _| s0 ^ s1),
        28 => row("s_nand_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !(s0 & s1)),
        29 => row("s_nand_b64", U64, &[U64, U64], NonZero, |s0, s1, _| !(s0 & s1)),
        30 => row("s_nor_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !(s0 | s1)),
        31 => row("s_nor_b64", U64, &[U64, U64], NonZero, |s0, s1, _| !(s0 | s1)),
        32 => row("s_xnor_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !(s0 ^ s1)),
        33 => row("s_xnor_b64", U64, &[U64, U64], NonZero, |s0, s1, _| !(s0 ^ s1)),
        34 => row("s_and_not1_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 & !s1),
        35 => row("s_and_not1_b64", U64, &[U64, U64], NonZero, |s0, s1, _| s0 & !s1),
        36 => row("s_or_not1_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 | !s1),
        37 => row("s_or_not1_b64", U64, &[U64, U64], NonZero, |s0, s1, _| s0 | !s1),
        38 => row("s_bfe_u32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 >> (s1 & 31) & ones(s1 >> 16 & 127)),
        39 => row("s_bfe_i32", I32, &[I32, I32], NonZero, |s0, s1, _| signed_field(s0 >> (s1 & 31), s1 >> 16 & 127)),
        40 => row("s_bfe_u64", U64, &[U64, U32], NonZero, |s0, s1, _| s0 >> (s1 & 63) & ones(s1 >> 16 & 127)),
        41 => row("s_bfe_i64", I64, &[I64, U32], NonZero, |s0, s1, _| signed_field(s0 >> (s1 & 63), s1 >> 16 & 127)),
        42 => row("s_bfm_b32", U32, &[U32, U32], Kept, |s0, s1, _| ones(s0 & 31) << (s1 & 31)),
        43 => row("s_bfm_b64", U64, &[U32, U32], Kept, |s0, s1, _| ones(s0 & 63) << (s1 & 63)),
        44 => row("s_mul_i32", I32, &[I32, I32], Kept, |s0, s1, _| s0 * s1),
        45 => row("s_mul_hi_u32", U32, &[U32, U32], Kept, |s0, s1, _| (s0 * s1) >> 32),
        46 => row("s_mul_hi_i32", I32, &[I32, I32], Kept, |s0, s1, _| (s0 * s1) >> 32),
        48 => row("s_cselect_b32", U32, &[U32, U32], Kept, |s0, s1, scc| if scc != 0 { s0 } else { s1 }),
        49 => row("s_cselect_b64", U64, &[U64, U64], Kept, |s0, s1, scc| if scc != 0 { s0 } else { s1 }),
        50 => row("s_pack_ll_b32_b16", U32, &[U32, U32], Kept, |s0, s1, _| s0 & 0xffff | s1 << 16),
        51 => row("s_pack_lh_b32_b16", U32, &[U32, U32], Kept, |s0, s1, _| s0 & 0xffff | s1 & !0xffff),
        52 => row("s_pack_hh_b32_b16", U32, &[U32, U32], Kept, |s0, s1, _| s0 >> 16 | s1 & !0xffff),
        53 => row("s_pack_hl_b32_b16", U32, &[U32, U32], Kept, |s0, s1, _| s0 >> 16 | s1 << 16),
        _ => None,
    }
}

pub fn sopc(opcode: u32) -> Option<ScalarOperation> {
    match opcode {
        0 => row("s_cmp_eq_i32", U32, &[I32, I32], NonZero, |s0, s1, _| (s0 == s1).into()),
        1 => row("s_cmp_lg_i32", U32, &[I32, I32], NonZero, |s0, s1, _| (s0 != s1).into()),
        2 => row("s_cmp_gt_i32", U32, &[I32, I32], NonZero, |s0, s1, _| (s0 > s1).into()),
        3 => row("s_cmp_ge_i32", U32, &[I32, I32], NonZero, |s0, s1, _| (s0 >= s1).into()),
        4 => row("s_cmp_lt_i32", U32, &[I32, I32], NonZero, |s0, s1, _| (s0 < s1).into()),
        5 => row("s_cmp_le_i32", U32, &[I32, I32], NonZero, |s0, s1, _| (s0 <= s1).into()),
        6 => row("s_cmp_eq_u32", U32, &[U32, U32], NonZero, |s0, s1, _| (s0 == s1).into()),
        7 => row("s_cmp_lg_u32", U32, &[U32, U32], NonZero, |s0, s1, _| (s0 != s1).into()),
        8 => row("s_cmp_gt_u32", U32, &[U32, U32], NonZero, |s0, s1, _| (s0 > s1).into()),
        9 => row("s_cmp_ge_u32", U32, &[U32, U32], NonZero, |s0, s1, _| (s0 >= s1).into()),
        10 => row("s_cmp_lt_u32", U32, &[U32, U32], NonZero, |s0, s1, _| (s0 < s1).into()),
        11 => row("s_cmp_le_u32", U32, &[U32, U32], NonZero, |s0, s1, _| (s0 <= s1).into()),
        12 => row("s_bitcmp0_b32", U32, &[U32, U32], NonZero, |s0, s1, _| !s0 >> (s1 & 31) & 1),
        13 => row("s_bitcmp1_b32", U32, &[U32, U32], NonZero, |s0, s1, _| s0 >> (s1 & 31) & 1),
        14 => row("s_bitcmp0_b64", U32, &[U64, U32], NonZero, |s0, s1, _| !s0 >> (s1 & 63) & 1),
        15 => row("s_bitcmp1_b64", U32, &[U64, U32], NonZero, |s0, s1, _| s0 >> (s1 & 63) & 1),
        16 => row("s_cmp_eq_u64", U32, &[U64, U64], NonZero, |s0, s1, _| (s0 == s1).into()),
        17 => row("s_cmp_lg_u64", U32, &[U64, U64], NonZero, |s0, s1, _| (s0 != s1).into()),
        _ => None,
    }
}
