//! Global memory, LDS and scratch.
//!
//! Each region of global memory has a slot of the address space to itself, so an access that strays from one never
//! lands in another. A buffer starts just below a multiple of 4 GiB, so a lost carry strays too.

use crate::Result;
use crate::bits::{Bits, LANES};
use crate::ordering::Ordering;
use std::ops::Range;

pub const SHARED_APERTURE: u64 = 0x1000_0000 << 32;
pub const PRIVATE_APERTURE: u64 = 0x2000_0000 << 32;
const SLOT_WIDTH: u32 = 40;
/// The code object is the first region.
pub const IMAGE_BASE: u64 = 3 << (SLOT_WIDTH - 1);
const BUFFER_ALIGNMENT: u64 = 256;

pub struct Region {
    pub name: String,
    pub bytes: Vec<u8>,
    pub writable: Vec<Range<usize>>,
}

pub struct Global {
    pub regions: Vec<Region>,
    /// If the launch asks for that check.
    pub ordering: Option<Ordering>,
}

fn base_of(index: usize) -> u64 {
    if index == 0 { IMAGE_BASE } else { IMAGE_BASE + ((index as u64) << SLOT_WIDTH) - BUFFER_ALIGNMENT }
}

fn from_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, byte| value << 8 | u64::from(*byte))
}

impl Global {
    /// Returns the region's address.
    pub fn add(&mut self, name: String, bytes: Vec<u8>, is_writable: bool) -> u64 {
        let writable = is_writable.then_some(0..bytes.len()).into_iter().collect();
        self.regions.push(Region { name, bytes, writable });
        base_of(self.regions.len() - 1)
    }

    fn locate(&self, address: u64, size: usize, verb: &str) -> Result<(usize, Range<usize>)> {
        let index = ((address >> SLOT_WIDTH) as usize).wrapping_sub(1);
        let Some(Region { name, bytes, .. }) = self.regions.get(index) else {
            fail!("{verb} {size} bytes at {address:#x}, outside every buffer");
        };
        let offset = address.wrapping_sub(base_of(index)) as i64;
        if offset < 0 || offset as usize + size > bytes.len() {
            fail!("{verb} {size} bytes at offset {offset}, outside {name}, which has {} bytes", bytes.len());
        }
        Ok((index, offset as usize..offset as usize + size))
    }

    pub fn load(&self, address: u64, size: usize) -> Result<Bits> {
        let (index, range) = self.locate(address, size, "reads")?;
        Ok(Bits::known(from_bytes(&self.regions[index].bytes[range])))
    }

    pub fn store(&mut self, address: u64, size: usize, bits: Bits) -> Result<()> {
        let (index, range) = self.locate(address, size, "writes")?;
        let region = &mut self.regions[index];
        if !region.writable.iter().any(|part| part.start <= range.start && range.end <= part.end) {
            fail!("writes {size} bytes at offset {} of {}, which is read-only there", range.start, region.name);
        }
        region.bytes[range].copy_from_slice(&bits.value.to_le_bytes()[..size]);
        Ok(())
    }
}

/// A work-group's LDS or a lane's scratch. It starts unwritten, and grows as it is written.
#[derive(Clone)]
pub struct Local {
    name: &'static str,
    size: u64,
    values: Vec<u8>,
    unknown: Vec<u8>,
}

pub type Scratch = [Local; LANES];

impl Local {
    pub fn new(name: &'static str, size: u64) -> Self {
        Self { name, size, values: Vec::new(), unknown: Vec::new() }
    }

    fn locate(&mut self, offset: u64, size: usize, verb: &str) -> Result<Range<usize>> {
        if offset + size as u64 > self.size {
            fail!("{verb} {size} bytes at offset {offset}, outside {}, which has {} bytes", self.name, self.size);
        }
        let end = offset as usize + size;
        while self.values.len() < end {
            self.values.extend(Bits::unwritten(64).value.to_le_bytes());
            self.unknown.extend([0xff; 8]);
        }
        Ok(offset as usize..end)
    }

    pub fn load(&mut self, offset: u64, size: usize) -> Result<Bits> {
        let range = self.locate(offset, size, "reads")?;
        Ok(Bits { value: from_bytes(&self.values[range.clone()]), unknown: from_bytes(&self.unknown[range]) })
    }

    pub fn store(&mut self, offset: u64, size: usize, bits: Bits) -> Result<()> {
        let range = self.locate(offset, size, "writes")?;
        self.values[range.clone()].copy_from_slice(&bits.value.to_le_bytes()[..size]);
        self.unknown[range].copy_from_slice(&bits.unknown.to_le_bytes()[..size]);
        Ok(())
    }
}
