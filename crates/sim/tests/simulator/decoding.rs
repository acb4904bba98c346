//! Every opcode that the simulator accepts has the mnemonic and the size that LLVM's disassembler gives it.

use crate::tools::{random_numbers, try_tool};
use lemmac_sim::identify;
use std::collections::BTreeSet;

/// Each encoding's fixed bits, where its opcode lies, how many it has, and operands of which one set should suit.
const ENCODINGS: &[(u64, u32, u64, &[u64])] = &[
    (0x8000_0000, 23, 96, &[0]),
    (0xb000_0000, 23, 29, &[1, 0x7c_0000]),
    (0xbe80_0000, 8, 256, &[0, 128]),
    (0xbf00_0000, 16, 128, &[0]),
    (0xbf80_0000, 16, 128, &[0, 3]),
    (0xf400_0000, 18, 256, &[0]),
    (0x100, 25, 62, &[0]),
    (0x7e00_0000, 9, 128, &[0x100, 0]),
    (0x7c00_0100, 17, 256, &[0]),
    (0xd400_0000, 16, 1024, &[0x100 << 32, 0x7e, 0]),
    (0xcc00_4000, 16, 128, &[0x1802_0100 << 32, 0x1c02_2108 << 32]),
    (0xc800_0000, 17, 512, &[0x0000_0703_0000_0100, 0x0000_0103_0000_0100, 0x0000_0703_0000_0300]),
    (0xd800_0000, 18, 256, &[0]),
    (0xdc00_0000, 18, 128, &[0x7c << 48, 0x7c << 48 | 1 << 16, 0x7c << 48 | 2 << 16 | 1 << 14, 0x7c << 48 | 1 << 14]),
    (0xe000_0000, 18, 256, &[0]),
];

#[test]
fn mnemonics_and_sizes_are_llvms() {
    let (mut ours, mut listing) = (BTreeSet::new(), String::new());
    for &(fixed, start, count, operand_sets) in ENCODINGS {
        for bits in
            (0..count).flat_map(|opcode| operand_sets.iter().map(move |operands| fixed | opcode << start | operands))
        {
            let bytes = u128::from(bits).to_le_bytes();
            let Ok((name, size)) = identify(&bytes) else { continue };
            listing += &format!("[{}]\n", bytes[..size].iter().map(u8::to_string).collect::<Vec<_>>().join(","));
            ours.insert(name);
        }
    }
    let output = try_tool("llvm-mc-22 -triple=amdgcn -mcpu=gfx1100 -disassemble -show-encoding", listing.as_bytes());
    let mut confirmed = BTreeSet::new();
    for (text, encoding) in
        String::from_utf8(output.stdout).unwrap().lines().filter_map(|line| line.split_once("; encoding: ["))
    {
        let byte = |text: &str| u8::from_str_radix(&text[2..4], 16).unwrap();
        let bytes: Vec<u8> = encoding.split(',').map(byte).collect();
        let mnemonics = text
            .split("::")
            .map(|part| part.split_whitespace().next().unwrap().replace("_e32", "").replace("_e64", ""));
        let name = mnemonics.collect::<Vec<_>>().join(" :: ");
        assert_eq!(identify(&bytes), Ok((name.clone(), bytes.len())), "{text}");
        confirmed.insert(name);
    }
    assert!(ours.len() > 1000);
    assert_eq!(ours.difference(&confirmed).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn any_bytes_decode_or_are_refused() {
    let mut random = random_numbers();
    for _ in 0..50_000 {
        let bytes = [random().to_le_bytes(), random().to_le_bytes()].concat();
        let code = &bytes[..random() as usize % 16];
        assert!(identify(code).map_or(true, |(_, size)| size <= code.len()));
    }
}
