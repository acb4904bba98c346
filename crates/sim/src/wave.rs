//! One wave's registers. Every read and write goes through here, and is checked.

use crate::Result;
use crate::bits::{Bits, LANES, Lanes, lanes_of, low_mask};
use crate::decode::vector::Operand;
use crate::decode::{EXEC, LITERAL, M0, NULL, VECTORS};
use crate::hazards::Hazards;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE, Scratch};
use crate::number::{Kind, Mode};
use crate::waits::{Ticket, Waits};

/// The constants with the codes 240 to 248. The last is the hardware's 1/(2 pi).
const INLINE_FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub state: State,
    /// The address of the next instruction.
    pub next: u64,
    /// The literal of the instruction that is running.
    pub literal: u32,
    pub scc: Bits,
    pub mode: Mode,
    pub waits: Waits,
    pub scratch: Scratch,
    pub hazards: Hazards,
    scalars: [Bits; 128],
    vectors: Vec<Lanes>,
}

impl Wave {
    pub fn new(entry: u64, mode: Mode, vector_count: usize, scratch: Scratch) -> Self {
        let mut scalars = [Bits::unwritten(32); 128];
        scalars[EXEC as usize..].fill(Bits::known(0));
        Self {
            state: State::Running,
            next: entry,
            literal: 0,
            scc: Bits::unwritten(1),
            mode,
            waits: Waits::new(vector_count),
            scratch,
            hazards: Hazards::default(),
            scalars,
            vectors: vec![[Bits::unwritten(32); LANES]; vector_count],
        }
    }

    pub fn exec(&self) -> u32 {
        self.scalars[EXEC as usize].value as u32
    }

    pub fn release_vectors(&mut self) {
        self.vectors.clear();
    }

    fn check_scalars(&self, code: u32, width: u32, verb: &str) -> Result<()> {
        if !matches!(code, 0..108 | M0..128) {
            fail!("{verb} the operand with code {code}, which a kernel cannot use there");
        }
        if width == 64 && code % 2 == 1 {
            fail!("{verb} a pair of scalar registers that starts at an odd one, s{code}");
        }
        (code..code + width.div_ceil(32)).try_for_each(|register| self.waits.check_scalar(register, verb))
    }

    /// A scalar register or a constant, as 32 or 64 bits.
    pub fn scalar(&self, code: u32, kind: Kind) -> Result<Bits> {
        let width = if kind.width() == 64 { 64 } else { 32 };
        let constant = match code {
            NULL => 0,
            128..=192 => u64::from(code - 128),
            193..=208 => (192 - i64::from(code)) as u64,
            235 => SHARED_APERTURE,
            236 => SHARED_APERTURE | low_mask(32),
            237 => PRIVATE_APERTURE,
            238 => PRIVATE_APERTURE | low_mask(32),
            240..=248 => match kind {
                Kind::F16 | Kind::F16x2 => Kind::F16,
                Kind::BF16 | Kind::BF16x2 => Kind::BF16,
                _ if width == 64 => Kind::F64,
                _ => Kind::F32,
            }
            .round(INLINE_FLOATS[code as usize - 240]),
            253 => return Ok(self.scc),
            LITERAL if kind == Kind::F64 => u64::from(self.literal) << 32,
            LITERAL if kind == Kind::I64 => self.literal as i32 as u64,
            LITERAL => self.literal.into(),
            _ => {
                self.check_scalars(code, width, "reads")?;
                let low = self.scalars[code as usize];
                return Ok(if width == 64 { low.with_field(32, 32, self.scalars[code as usize + 1]) } else { low });
            }
        };
        Ok(Bits::known(constant & low_mask(width)))
    }

    pub fn set_scalar(&mut self, code: u32, width: u32, bits: Bits) -> Result<()> {
        if code == NULL {
            return Ok(());
        }
        self.check_scalars(code, width, "overwrites")?;
        if code == EXEC {
            bits.field(0, 32).deciding("the branch that EXEC stands for")?;
        }
        for word in 0..width / 32 {
            self.scalars[(code + word) as usize] = bits.field(32 * word, 32);
        }
        Ok(())
    }

    fn granted(&self, register: u32) -> Result<usize> {
        match self.vectors.len() {
            count if (register as usize) < count => Ok(register as usize),
            0 => fail!("uses v{register} after the wave gave up its vector registers"),
            count => fail!("uses v{register}, but the kernel's descriptor grants only {count} vector registers"),
        }
    }

    /// A whole register, of which only the given half has to be ready.
    pub fn vector(&mut self, register: u32, half: Option<bool>) -> Result<&Lanes> {
        let register = self.granted(register)?;
        self.waits.check_vector(register, half, "reads", Ticket::default())?;
        Ok(&self.vectors[register])
    }

    /// Writes a register or a half of it in some lanes. A load brings its ticket.
    pub fn set_vector(
        &mut self,
        register: u32,
        half: Option<bool>,
        mask: u32,
        lanes: &Lanes,
        ticket: Ticket,
    ) -> Result<()> {
        let register = self.granted(register)?;
        self.waits.check_vector(register, half, "overwrites", ticket)?;
        self.waits.expect_vector(register, half, ticket);
        let (start, width) = half.map_or((0, 32), |is_high| (16 * u32::from(is_high), 16));
        let target = &mut self.vectors[register];
        for lane in lanes_of(mask) {
            target[lane] = target[lane].with_field(start, width, lanes[lane]);
        }
        Ok(())
    }

    /// Any operand in every lane, cut to its width and with its sign modifiers applied.
    pub fn read(&mut self, operand: Operand) -> Result<Lanes> {
        let width = operand.kind.width();
        let mut lanes = match operand.code.checked_sub(VECTORS) {
            None => [self.scalar(operand.code, operand.kind)?; LANES],
            Some(register) => *self.vector(register, (width == 16).then_some(operand.is_high))?,
        };
        if width == 64 && operand.code >= VECTORS {
            for (low, high) in lanes.iter_mut().zip(self.vector(operand.code - VECTORS + 1, None)?) {
                *low = low.with_field(32, 32, *high);
            }
        }
        if width < 32 || operand.cleared | operand.flipped != 0 {
            for bits in &mut lanes {
                *bits = bits.field(16 * u32::from(operand.is_high), width);
                *bits = Bits {
                    value: bits.value & !operand.cleared ^ operand.flipped,
                    unknown: bits.unknown & !operand.cleared,
                };
            }
        }
        Ok(lanes)
    }

    pub fn write(&mut self, operand: Operand, mask: u32, lanes: &Lanes) -> Result<()> {
        let (register, width) = (operand.code - VECTORS, operand.kind.width());
        if width == 64 {
            self.set_vector(register + 1, None, mask, &lanes.map(|bits| bits.field(32, 32)), Ticket::default())?;
        }
        self.set_vector(register, (width == 16).then_some(operand.is_high), mask, lanes, Ticket::default())
    }
}
