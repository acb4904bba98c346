//! The bitstream. Only blobs use abbreviations; every other record is written in full.

const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const OUTER_CODE_WIDTH: u32 = 2;
const CODE_WIDTH: u32 = 3;

#[derive(Default)]
pub struct Stream {
    pub bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
    /// Where the contents of each open block start.
    open_blocks: Vec<usize>,
}

impl Stream {
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            (self.pending, self.pending_bits) = (self.pending >> 32, self.pending_bits - 32);
        }
    }

    pub fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    pub fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    fn code(&mut self, code: u64) {
        self.fixed(code, if self.open_blocks.is_empty() { OUTER_CODE_WIDTH } else { CODE_WIDTH });
    }

    pub fn enter(&mut self, block: u32) {
        self.code(ENTER_BLOCK);
        self.vbr(block.into(), 8);
        self.vbr(CODE_WIDTH.into(), 4);
        self.align();
        self.fixed(0, 32);
        self.open_blocks.push(self.bytes.len());
    }

    pub fn leave(&mut self) {
        self.code(0);
        self.align();
        let start = self.open_blocks.pop().expect("a block is open");
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.named_record(code, fields, &[]);
    }

    /// The characters follow the fields.
    pub fn named_record(&mut self, code: u32, fields: &[u64], text: &[u8]) {
        self.code(PLAIN_RECORD);
        self.vbr(code.into(), 6);
        self.vbr((fields.len() + text.len()) as u64, 6);
        fields.iter().copied().chain(characters(text)).for_each(|field| self.vbr(field, 6));
    }

    /// At most one for each block.
    pub fn blob_record(&mut self, code: u32, fields: &[u64], blob: &[u8]) {
        const BLOB: u64 = 5;
        self.code(DEFINE_ABBREVIATION);
        self.vbr(fields.len() as u64 + 2, 5);
        for &literal in [code.into()].iter().chain(fields) {
            self.fixed(1, 1);
            self.vbr(literal, 8);
        }
        self.fixed(BLOB << 1, 4);
        self.code(FIRST_ABBREVIATION);
        self.vbr(blob.len() as u64, 6);
        self.align();
        blob.iter().for_each(|&byte| self.fixed(byte.into(), 8));
        self.align();
    }
}

pub fn characters(text: &[u8]) -> impl Iterator<Item = u64> {
    text.iter().map(|&byte| byte.into())
}

/// The sign goes to the lowest bit.
pub fn signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}
