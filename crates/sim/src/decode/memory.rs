//! SMEM, DS, FLAT, GLOBAL and SCRATCH, and the cache instructions of MUBUF.
//!
//! A mnemonic says all that such an instruction does, so the tables hold only names, which are then taken apart.

use super::scalar::Control;
use super::vector::{CrossLane, Movement};
use super::{Body, Decoded, Encoding, NULL, VECTORS};
use crate::operations::{Operation, atomic};

pub struct ScalarLoad {
    pub destination: u32,
    pub words: u32,
    pub base: u32,
    pub index: u32,
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Flat,
    Scratch,
    Global,
    Shared,
}

/// The address is the sum of the two registers and an access's offset.
pub struct Transfer {
    pub space: Space,
    pub vector_address: Option<u32>,
    pub scalar_address: Option<u32>,
    pub bytes: u32,
    pub action: Action,
    /// GLC, with which a load goes past the caches.
    pub is_coherent: bool,
    /// For the `d16` forms, whether the register's high half is the one.
    pub half: Option<bool>,
    /// Two for the `2addr` forms.
    pub accesses: Vec<Access>,
}

pub enum Action {
    Load { signed: bool },
    Store,
    Atomic { operation: Operation, second_data: u32, returns: bool },
}

pub struct Access {
    pub offset: i64,
    pub data: u32,
    pub destination: u32,
}

/// Each run of names starts at its opcode.
type Names = [(u32, &'static str)];

const FLAT: &Names = &[
    (16, "load_u8 load_i8 load_u16 load_i16 load_b32 load_b64 load_b96 load_b128"),
    (24, "store_b8 store_b16 store_b32 store_b64 store_b96 store_b128"),
    (30, "load_d16_u8 load_d16_i8 load_d16_b16 load_d16_hi_u8 load_d16_hi_i8 load_d16_hi_b16"),
    (36, "store_d16_hi_b8 store_d16_hi_b16"),
    (51, "swap_b32 cmpswap_b32 add_u32 sub_u32 csub_u32 min_i32 min_u32 max_i32 max_u32"),
    (60, "and_b32 or_b32 xor_b32 inc_u32 dec_u32"),
    (65, "swap_b64 cmpswap_b64 add_u64 sub_u64 min_i64 min_u64 max_i64 max_u64 and_b64 or_b64 xor_b64 inc_u64 dec_u64"),
    (80, "cmpswap_f32 min_f32 max_f32"),
    (86, "add_f32"),
];

const DATA_SHARE: &Names = &[
    (0, "add_u32 sub_u32 rsub_u32 inc_u32 dec_u32 min_i32 max_i32 min_u32 max_u32 and_b32 or_b32 xor_b32 mskor_b32"),
    (13, "store_b32 store_2addr_b32 store_2addr_stride64_b32 cmpstore_b32 cmpstore_f32 min_f32 max_f32"),
    (21, "add_f32"),
    (30, "store_b8 store_b16 add_rtn_u32 sub_rtn_u32 rsub_rtn_u32 inc_rtn_u32 dec_rtn_u32 min_rtn_i32 max_rtn_i32"),
    (39, "min_rtn_u32 max_rtn_u32 and_rtn_b32 or_rtn_b32 xor_rtn_b32 mskor_rtn_b32 storexchg_rtn_b32"),
    (48, "cmpstore_rtn_b32 cmpstore_rtn_f32 min_rtn_f32 max_rtn_f32"),
    (54, "load_b32 load_2addr_b32 load_2addr_stride64_b32 load_i8 load_u8 load_i16 load_u16"),
    (64, "add_u64 sub_u64 rsub_u64 inc_u64 dec_u64 min_i64 max_i64 min_u64 max_u64 and_b64 or_b64 xor_b64 mskor_b64"),
    (77, "store_b64 store_2addr_b64 store_2addr_stride64_b64 cmpstore_b64 cmpstore_f64 min_f64 max_f64"),
    (96, "add_rtn_u64 sub_rtn_u64 rsub_rtn_u64 inc_rtn_u64 dec_rtn_u64 min_rtn_i64 max_rtn_i64 min_rtn_u64"),
    (104, "max_rtn_u64 and_rtn_b64 or_rtn_b64 xor_rtn_b64 mskor_rtn_b64 storexchg_rtn_b64"),
    (112, "cmpstore_rtn_b64 cmpstore_rtn_f64 min_rtn_f64 max_rtn_f64"),
    (118, "load_b64 load_2addr_b64 load_2addr_stride64_b64 add_rtn_f32"),
    (160, "store_b8_d16_hi store_b16_d16_hi load_u8_d16 load_u8_d16_hi load_i8_d16 load_i8_d16_hi"),
    (166, "load_u16_d16 load_u16_d16_hi"),
    (222, "store_b96 store_b128"),
    (254, "load_b96 load_b128"),
];

fn find(names: &Names, opcode: u32) -> Option<&'static str> {
    names.iter().find_map(|(first, run)| run.split(' ').nth(opcode.checked_sub(*first)? as usize))
}

/// All but the address and the registers, from a name such as `load_d16_hi_i8`.
fn describe(name: &'static str, space: Space) -> Option<Transfer> {
    let stem = name.split('_').next()?;
    let (suffix, width) =
        name.split('_').find_map(|part| Some((part, part.strip_prefix(['b', 'u', 'i', 'f'])?.parse::<u32>().ok()?)))?;
    let action = match stem {
        "load" => Action::Load { signed: suffix.starts_with('i') },
        "store" => Action::Store,
        _ => Action::Atomic {
            operation: atomic::operation(stem, suffix)?,
            second_data: 0,
            returns: name.contains("rtn"),
        },
    };
    let half = name.contains("d16").then(|| name.contains("_hi"));
    Some(Transfer {
        space,
        vector_address: None,
        scalar_address: None,
        bytes: width / 8,
        action,
        is_coherent: false,
        half,
        accesses: Vec::new(),
    })
}

pub(super) fn flat(encoding: &Encoding) -> Decoded {
    let segments = [("flat", Space::Flat), ("scratch", Space::Scratch), ("global", Space::Global)];
    let (prefix, space) = *segments.get(encoding.field(16, 2) as usize)?;
    let name = find(FLAT, encoding.field(18, 7))?;
    let mut transfer = describe(name, space)?;
    let (data, destination) = (encoding.field(40, 8), encoding.field(56, 8));
    transfer.vector_address = (space != Space::Scratch || encoding.flag(55)).then(|| encoding.field(32, 8));
    transfer.scalar_address = Some(encoding.field(48, 7)).filter(|&code| code != NULL && space != Space::Flat);
    let offset = if space == Space::Flat { encoding.field(0, 12).into() } else { encoding.signed(0, 13) };
    transfer.is_coherent = encoding.flag(14);
    transfer.accesses.push(Access { offset, data, destination });
    let name = match &mut transfer.action {
        Action::Atomic { .. } if space == Space::Scratch || space == Space::Flat && name == "csub_u32" => return None,
        Action::Atomic { second_data, returns, .. } => {
            (*second_data, *returns) = (data + transfer.bytes / 4, encoding.flag(14));
            format!("{prefix}_atomic_{name}")
        }
        _ => format!("{prefix}_{name}"),
    };
    Some((name, Body::Memory(transfer)))
}

pub(super) fn data_share(encoding: &Encoding) -> Decoded {
    let [address, data, other_data, destination] = [32, 40, 48, 56].map(|start| encoding.field(start, 8));
    let offset = encoding.field(0, 16);
    let moving = |name: &str, movement| {
        let sources = [address, data, other_data].map(|register| VECTORS + register);
        Some((name.into(), Body::CrossLane(CrossLane { movement, destination, sources })))
    };
    let is_global_data_share = encoding.flag(17);
    let name = match encoding.field(18, 8) {
        _ if is_global_data_share => return None,
        53 if offset < 0xe000 => return moving("ds_swizzle_b32", Movement::Swizzle(offset)),
        178 => return moving("ds_permute_b32", Movement::Push(offset)),
        179 => return moving("ds_bpermute_b32", Movement::Pull(offset)),
        opcode => find(DATA_SHARE, opcode)?,
    };
    let mut transfer = Transfer { vector_address: Some(address), ..describe(name, Space::Shared)? };
    if let Action::Atomic { second_data, .. } = &mut transfer.action {
        *second_data = other_data;
    }
    transfer.accesses = if name.contains("2addr") {
        let unit = i64::from(transfer.bytes) * if name.contains("stride64") { 64 } else { 1 };
        let [first, second] = [0, 8].map(|start| unit * i64::from(encoding.field(start, 8)));
        vec![
            Access { offset: first, data, destination },
            Access { offset: second, data: other_data, destination: destination + transfer.bytes / 4 },
        ]
    } else {
        vec![Access { offset: offset.into(), data, destination }]
    };
    Some((format!("ds_{name}"), Body::Memory(transfer)))
}

pub(super) fn buffer(encoding: &Encoding) -> Decoded {
    let level = encoding.field(18, 8).checked_sub(43).filter(|&level| level < 2)?;
    Some((format!("buffer_gl{level}_inv"), Body::Control(Control::Invalidate(level))))
}

pub(super) fn scalar(encoding: &Encoding) -> Decoded {
    match encoding.field(18, 8) {
        opcode @ 0..5 => {
            let load = ScalarLoad {
                destination: encoding.field(6, 7),
                words: 1 << opcode,
                base: 2 * encoding.field(0, 6),
                index: encoding.field(57, 7),
                offset: encoding.signed(32, 21),
            };
            Some((format!("s_load_b{}", 32 << opcode), Body::ScalarLoad(load)))
        }
        32 => Some(("s_gl1_inv".into(), Body::Control(Control::InvalidateScalars))),
        33 => Some(("s_dcache_inv".into(), Body::Control(Control::InvalidateScalars))),
        _ => None,
    }
}
