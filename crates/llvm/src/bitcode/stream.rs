//! LLVM's bitstream container: nested blocks of records, each a code and a list of integers, written in full or
//! through an abbreviation.
//!
//! Every field is cut from one unaligned 64-bit load. Past the end the input reads as zeros, which end any number and
//! any block, so only lengths and the end of each record need a check.

use lemmac_ir::{Error, Result};
use std::hint::select_unpredictable;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const SET_BLOCK_ID: u32 = 1;
/// Literal fields take no input, so without a limit a few bits could stand for any amount of work.
const MAX_ABBREVIATION_FIELDS: u64 = 256;
const ALPHABET: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[cold]
pub(super) fn invalid(what: impl std::fmt::Display) -> Error {
    Error::new(format!("invalid bitcode: {what}"))
}

#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The next 57 bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position >> 3;
        let word = match self.bytes.get(start..start + 8) {
            Some(word) => u64::from_le_bytes(word.try_into().expect("the slice has eight bytes")),
            None => last_word(self.bytes, start),
        };
        word >> (self.position & 7)
    }

    /// At most 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// A number in chunks of 2 to 32 bits, each of whose top bit says that another follows.
    #[inline(always)]
    pub(super) fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), 0u32);
        while chunk & more != 0 {
            chunk = self.fixed(width);
            shift = shift.saturating_add(width - 1);
            value |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        value
    }

    /// Most fields are these. Up to three chunks take no branch, since their number is hard to predict.
    #[inline(always)]
    fn vbr6(&mut self) -> u64 {
        let word = self.peek();
        let last_chunks = !word & 0b100000_100000_100000;
        if last_chunks == 0 {
            return self.vbr(6);
        }
        self.position += last_chunks.trailing_zeros() as usize + 1;
        let chunks = word & (last_chunks ^ (last_chunks - 1));
        chunks & 31 | chunks >> 1 & 31 << 5 | chunks >> 2 & 31 << 10
    }

    /// One formula serves literals, fixed fields and up to two chunks, so that a field's kind costs no branch.
    #[inline(always)]
    fn field(&mut self, field: &Field) -> u64 {
        let word = self.peek();
        let has_second = word & field.more != 0;
        if has_second & (word >> field.width & field.more != 0) {
            return self.vbr(field.width);
        }
        self.position += (field.width << u32::from(has_second)) as usize;
        field.literal | word & field.mask | word >> 1 & select_unpredictable(has_second, field.second_mask, 0)
    }

    /// The number of items that follow, each at least a bit long.
    #[inline(always)]
    fn length(&mut self) -> Result<usize> {
        let length = self.vbr6();
        if length > self.remaining() as u64 {
            return Err(invalid("a record is longer than its block"));
        }
        Ok(length as usize)
    }

    #[inline]
    fn remaining(&self) -> usize {
        (self.bytes.len() * 8).saturating_sub(self.position)
    }

    /// Bytes that start and end at multiples of 32 bits.
    fn aligned_bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        let rest = self.bytes.get(self.position.next_multiple_of(32) / 8..).unwrap_or_default();
        let bytes = rest.get(..length).ok_or_else(|| invalid("a block or a blob is cut short"))?;
        self.position = self.position.next_multiple_of(32) + length.next_multiple_of(4) * 8;
        Ok(bytes)
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Field {
    literal: u64,
    /// Of a fixed field, or of one chunk.
    width: u32,
    mask: u64,
    /// The bit that says that another chunk follows, and the place of that chunk's bits in the value.
    more: u64,
    second_mask: u64,
}

impl Field {
    /// Two such chunks fit in one load.
    const MAX_CHUNK: u64 = 28;

    fn fixed(width: u32) -> Self {
        Self { width, mask: (1 << width) - 1, ..Self::default() }
    }

    fn vbr(width: u32) -> Self {
        let more = 1 << (width - 1);
        Self { literal: 0, width, mask: more - 1, more, second_mask: (more - 1) << (width - 1) }
    }
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Field),
    Vbr6Array,
    Char6Array,
    Blob,
}

struct Abbreviation {
    code: Field,
    fields: Box<[Field]>,
    tail: Tail,
}

impl Abbreviation {
    fn read(bits: &mut Bits) -> Result<Self> {
        const FIXED: u64 = 1;
        const VBR: u64 = 2;
        const ARRAY: u64 = 3;
        const CHAR6: u64 = 4;
        const BLOB: u64 = 5;
        let malformed = || invalid("a malformed abbreviation");
        let count = bits.vbr(5);
        if count > MAX_ABBREVIATION_FIELDS {
            return Err(malformed());
        }
        let mut fields = Vec::with_capacity(count as usize);
        let (mut has_array, mut tail) = (false, Tail::None);
        for remaining in (0..count).rev() {
            if bits.fixed(1) == 1 {
                fields.push(Field { literal: bits.vbr(8), ..Field::default() });
                continue;
            }
            match bits.fixed(3) {
                encoding @ (FIXED | VBR) => fields.push(match (encoding, bits.vbr(5)) {
                    (_, 0) => Field::default(),
                    (FIXED, width @ 1..=32) => Field::fixed(width as u32),
                    (VBR, width @ 2..=Field::MAX_CHUNK) => Field::vbr(width as u32),
                    _ => return Err(malformed()),
                }),
                ARRAY if remaining == 1 => has_array = true,
                CHAR6 if has_array => (has_array, tail) = (false, Tail::Char6Array),
                BLOB if remaining == 0 && !has_array => tail = Tail::Blob,
                _ => return Err(malformed()),
            }
        }
        if has_array {
            let element = fields.pop().ok_or_else(malformed)?;
            tail = if element == Field::vbr(6) { Tail::Vbr6Array } else { Tail::Array(element) };
        }
        let (&code, fields) = fields.split_first().ok_or_else(malformed)?;
        Ok(Self { code, fields: fields.into(), tail })
    }
}

/// The abbreviations that every block with a given id starts with.
#[derive(Default)]
pub(super) struct BlockInfo(Vec<Vec<Abbreviation>>);

impl BlockInfo {
    /// Above every id that LLVM uses.
    const BLOCK_IDS: u64 = 64;

    pub(super) fn read(block: Extent) -> Result<Self> {
        let (empty, mut info, mut record) = (Self::default(), Self::default(), Record::default());
        let (mut stream, mut described) = (block.open(&empty), None);
        loop {
            let entry = stream.next(&mut record)?;
            if !stream.own.is_empty() {
                let id: u64 = described.ok_or_else(|| invalid("an abbreviation belongs to no block"))?;
                if id < Self::BLOCK_IDS {
                    info.0.resize_with(info.0.len().max(id as usize + 1), Vec::new);
                    info.0[id as usize].append(&mut stream.own);
                }
                stream.own.clear();
            }
            match entry {
                Entry::End => return Ok(info),
                Entry::Record(SET_BLOCK_ID) => described = Some(record.get(0)?),
                _ => {}
            }
        }
    }
}

/// The last record read. One buffer serves all the records of a block.
#[derive(Default)]
pub(super) struct Record<'a> {
    /// It never shrinks, so that decoding only overwrites.
    buffer: Vec<u64>,
    length: usize,
    pub(super) blob: &'a [u8],
}

impl Record<'_> {
    /// Adds fields for the caller to fill.
    #[inline(always)]
    fn grow(&mut self, count: usize) -> &mut [u64] {
        let start = self.length;
        self.length += count;
        if self.length > self.buffer.len() {
            self.buffer.resize(self.length, 0);
        }
        &mut self.buffer[start..self.length]
    }

    #[inline(always)]
    pub(super) fn fields(&self) -> &[u64] {
        &self.buffer[..self.length]
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> Result<u64> {
        self.fields().get(index).copied().ok_or_else(short_record)
    }

    /// A field that older versions leave out.
    #[inline]
    pub(super) fn optional(&self, index: usize) -> u64 {
        self.fields().get(index).copied().unwrap_or(0)
    }

    pub(super) fn rest(&self, start: usize) -> &[u64] {
        self.fields().get(start..).unwrap_or_default()
    }

    pub(super) fn text(&self, start: usize) -> Box<[u8]> {
        to_bytes(self.rest(start))
    }
}

/// The fields of a record that are not yet read, for records in which their positions vary.
pub(super) struct Fields<'r>(pub(super) &'r [u64]);

impl<'r> Fields<'r> {
    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(short_record)
    }

    /// The next field, or zero at the end.
    #[inline(always)]
    pub(super) fn optional(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub(super) fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        self.0.split_off(..count as usize).ok_or_else(short_record)
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[cold]
fn short_record() -> Error {
    invalid("a record has too few fields")
}

pub(super) fn to_bytes(fields: &[u64]) -> Box<[u8]> {
    fields.iter().map(|&field| field as u8).collect()
}

/// Reads a number whose sign is in its lowest bit. Negative zero stands for the minimum.
#[inline]
pub(super) fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

/// An item of a table that a record refers to.
#[inline]
pub(super) fn lookup<'t, T>(table: &'t [T], index: u64, what: &str) -> Result<&'t T> {
    table.get(index as usize).ok_or_else(|| unknown(what, index))
}

#[cold]
pub(super) fn unknown(what: &str, number: u64) -> Error {
    invalid(format_args!("unknown {what} {number}"))
}

/// A block that has been stepped over, and can be opened at any time.
#[derive(Clone, Copy)]
pub(super) struct Extent<'a> {
    pub(super) id: u32,
    abbreviation_width: u32,
    pub(super) bytes: &'a [u8],
}

impl<'a> Extent<'a> {
    /// What follows the magic number, which reads like a block's inside.
    pub(super) fn top_level(bytes: &'a [u8]) -> Self {
        Self { id: u32::MAX, abbreviation_width: 2, bytes }
    }

    pub(super) fn open<'i>(self, info: &'i BlockInfo) -> Stream<'a, 'i> {
        Stream {
            bits: Bits::new(self.bytes),
            abbreviation_width: self.abbreviation_width,
            inherited: info.0.get(self.id as usize).map_or(&[], Vec::as_slice),
            own: Vec::new(),
        }
    }
}

pub(super) enum Entry<'a> {
    /// The code of the record that is now in the buffer.
    Record(u32),
    Block(Extent<'a>),
    End,
}

/// A position inside one block.
pub(super) struct Stream<'a, 'i> {
    bits: Bits<'a>,
    abbreviation_width: u32,
    inherited: &'i [Abbreviation],
    own: Vec<Abbreviation>,
}

impl<'a> Stream<'a, '_> {
    pub(super) fn remaining_bits(&self) -> usize {
        self.bits.remaining()
    }

    #[inline(always)]
    pub(super) fn next(&mut self, record: &mut Record<'a>) -> Result<Entry<'a>> {
        loop {
            match self.bits.fixed(self.abbreviation_width) {
                END_BLOCK if self.bits.position > self.bits.bytes.len() * 8 => return Err(cut_short()),
                END_BLOCK => return Ok(Entry::End),
                ENTER_BLOCK => return self.step_over_block().map(Entry::Block),
                DEFINE_ABBREVIATION => self.own.push(Abbreviation::read(&mut self.bits)?),
                id => return self.record(id, record).map(Entry::Record),
            }
        }
    }

    /// The next record's code, in a block that has no blocks of interest inside it.
    #[inline(never)]
    pub(super) fn next_record(&mut self, record: &mut Record<'a>) -> Result<Option<u32>> {
        loop {
            match self.next(record)? {
                Entry::Record(code) => return Ok(Some(code)),
                Entry::Block(_) => {}
                Entry::End => return Ok(None),
            }
        }
    }

    fn step_over_block(&mut self) -> Result<Extent<'a>> {
        let (id, width) = (self.bits.vbr(8), self.bits.vbr(4));
        if !(2..=32).contains(&width) {
            return Err(invalid("a malformed block header"));
        }
        self.bits.position = self.bits.position.next_multiple_of(32);
        let words = self.bits.fixed(32) as usize;
        Ok(Extent { id: id as u32, abbreviation_width: width as u32, bytes: self.bits.aligned_bytes(words * 4)? })
    }

    #[inline(always)]
    fn record(&mut self, id: u64, record: &mut Record<'a>) -> Result<u32> {
        // A copy, so that the position stays in a register.
        let mut bits = self.bits;
        record.length = 0;
        let code;
        if id == UNABBREVIATED {
            code = bits.vbr6();
            for field in record.grow(bits.length()?) {
                *field = bits.vbr6();
            }
        } else {
            let index = (id - FIRST_ABBREVIATION) as usize;
            let found = self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()));
            let abbreviation = found.ok_or_else(|| unknown("abbreviation", id))?;
            code =
                if abbreviation.code.width == 0 { abbreviation.code.literal } else { bits.field(&abbreviation.code) };
            let (forms, fields) = (&*abbreviation.fields, record.grow(abbreviation.fields.len()));
            for index in 0..forms.len() {
                fields[index] = bits.field(&forms[index]);
            }
            match &abbreviation.tail {
                Tail::None => {}
                Tail::Vbr6Array => {
                    for field in record.grow(bits.length()?) {
                        *field = bits.vbr6();
                    }
                }
                tail => bits = rare_tail(bits, tail, record)?,
            }
        }
        if bits.position > bits.bytes.len() * 8 {
            return Err(cut_short());
        }
        self.bits.position = bits.position;
        Ok(code as u32)
    }
}

#[inline(never)]
fn rare_tail<'a>(mut bits: Bits<'a>, tail: &Tail, record: &mut Record<'a>) -> Result<Bits<'a>> {
    let length = bits.length()?;
    match tail {
        Tail::Array(element) if element.width == 0 && length as u64 > MAX_ABBREVIATION_FIELDS => {
            return Err(invalid("an array's elements have no bits"));
        }
        Tail::Array(element) => record.grow(length).fill_with(|| bits.field(element)),
        Tail::Char6Array => record.grow(length).fill_with(|| ALPHABET[bits.fixed(6) as usize].into()),
        _ => record.blob = bits.aligned_bytes(length)?,
    }
    Ok(bits)
}

#[cold]
fn cut_short() -> Error {
    invalid("a block is cut short")
}
