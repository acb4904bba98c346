//! Loads, stores and atomics. Lanes take their turns from the lowest.

use crate::bits::{Bits, LANES, Lanes, lanes_of, low_mask, propagate};
use crate::decode::memory::{Access, Action, ScalarLoad, Space, Transfer};
use crate::decode::vector::Operand;
use crate::decode::{NULL, VECTORS};
use crate::memory::{Global, Local, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::number::{Kind, Mode};
use crate::operations::Modifiers;
use crate::ordering::Ordering;
use crate::waits::{Counter, Ticket, Waits};
use crate::wave::Wave;
use crate::{Error, Result};

pub fn scalar_load(load: &ScalarLoad, wave: &mut Wave, global: &Global) -> Result<()> {
    let base = wave.scalar(load.base, Kind::U64)?.deciding("the address")?;
    let index = wave.scalar(load.index, Kind::U32)?.deciding("the address")?;
    let address = base.wrapping_add(index).wrapping_add_signed(load.offset);
    if address % 4 != 0 {
        fail!("reads at {address:#x}, but a scalar load drops the low two bits of its address");
    }
    if !load.destination.is_multiple_of(load.words.min(4)) {
        fail!("loads {} words into registers that start at s{}, which is not aligned", load.words, load.destination);
    }
    global.load(address, 1)?;
    if let Some(ordering) = &global.ordering {
        ordering.scalar_load(address, 4 * load.words)?;
    }
    // Compilers widen a scalar load where alignment shows that it cannot fault. The bytes past the end are garbage.
    let may_overhang = address % u64::from(4 * load.words) == 0;
    for word in 0..load.words {
        let start = address + u64::from(4 * word);
        let byte = |index: u32| global.load(start + u64::from(index), 1).unwrap_or(Bits::unwritten(8));
        let bits = match global.load(start, 4) {
            Err(_) if may_overhang => {
                (0..4).fold(Bits::default(), |bits, index| bits.with_field(8 * index, 8, byte(index)))
            }
            loaded => loaded?,
        };
        if load.destination != NULL {
            wave.set_scalar(load.destination + word, 32, bits)?;
            wave.waits.expect_scalar(load.destination + word);
        }
    }
    Ok(())
}

/// The three memories, as one lane sees them.
struct Memories<'a> {
    global: &'a mut Global,
    shared: &'a mut Local,
    scratch: &'a mut Local,
}

impl Memories<'_> {
    fn load(&mut self, space: Space, address: u64, size: usize) -> Result<Bits> {
        match space {
            Space::Shared => self.shared.load(address, size),
            Space::Scratch => self.scratch.load(address, size),
            _ => self.global.load(address, size),
        }
    }

    fn store(&mut self, space: Space, address: u64, size: usize, bits: Bits) -> Result<()> {
        match space {
            Space::Shared => self.shared.store(address, size, bits),
            Space::Scratch => self.scratch.store(address, size, bits),
            _ => self.global.store(address, size, bits),
        }
    }
}

/// Which memory an address means, and where in it. The hardware picks a flat address's aperture before the offset.
fn resolve(space: Space, base: u64, offset: i64) -> (Space, u64) {
    let space = match (space, base & !low_mask(32)) {
        (Space::Flat, SHARED_APERTURE) => Space::Shared,
        (Space::Flat, PRIVATE_APERTURE) => Space::Scratch,
        (Space::Flat, _) => Space::Global,
        _ => space,
    };
    (space, base.wrapping_add_signed(offset) & low_mask(if space == Space::Global { 64 } else { 32 }))
}

fn bases(transfer: &Transfer, wave: &mut Wave) -> Result<[u64; LANES]> {
    let whole = if matches!(transfer.space, Space::Flat | Space::Global) { Kind::U64 } else { Kind::U32 };
    let scalar = wave.scalar(transfer.scalar_address.unwrap_or(NULL), whole)?;
    let kind = if transfer.scalar_address.is_some() { Kind::U32 } else { whole };
    let vector = wave.read(Operand::new(transfer.vector_address.map_or(NULL, |register| VECTORS + register), kind))?;
    let mut bases = [0; LANES];
    for lane in lanes_of(wave.exec()) {
        let base = vector[lane].deciding("the address").map_err(|error| in_lane(lane, error))?;
        bases[lane] = base.wrapping_add(scalar.deciding("the address")?);
    }
    Ok(bases)
}

fn in_lane(lane: usize, error: Error) -> Error {
    Error(format!("in lane {lane}, {error}"))
}

/// What an access sends to memory: a store's words, or an atomic's operands.
fn operands(transfer: &Transfer, access: &Access, wave: &mut Wave) -> Result<Vec<Lanes>> {
    let operand = |register: u32, kind| Operand::new(VECTORS + register, kind);
    match transfer.action {
        Action::Load { .. } => Ok(Vec::new()),
        Action::Store if transfer.bytes < 4 => {
            Ok(vec![wave.read(operand(access.data, Kind::U16).half(transfer.half == Some(true)))?])
        }
        Action::Store => {
            (0..transfer.bytes / 4).map(|word| wave.read(operand(access.data + word, Kind::U32))).collect()
        }
        Action::Atomic { operation, second_data, .. } => {
            let registers = [access.data, second_data].into_iter().zip(&operation.sources[1..]);
            registers.map(|(register, &kind)| wave.read(operand(register, kind))).collect()
        }
    }
}

/// One lane's part of one access. It returns the words that it read.
fn access_lane(
    transfer: &Transfer,
    memories: &mut Memories,
    (space, address): (Space, u64),
    data: [Bits; 4],
) -> Result<[Bits; 4]> {
    let mut words = [Bits::default(); 4];
    let (size, word_count) = (transfer.bytes.min(4) as usize, transfer.bytes.div_ceil(4) as usize);
    let word_address = |word: usize| address.wrapping_add(4 * word as u64);
    match transfer.action {
        Action::Load { signed } => {
            for (word, bits) in words[..word_count].iter_mut().enumerate() {
                let loaded = memories.load(space, word_address(word), size)?;
                *bits = if signed { loaded.sign_extend(8 * transfer.bytes) } else { loaded };
            }
        }
        Action::Store => {
            (0..word_count).try_for_each(|word| memories.store(space, word_address(word), size, data[word]))?
        }
        Action::Atomic { operation, .. } => {
            if address % u64::from(transfer.bytes) != 0 {
                fail!("the atomic's address {address:#x} is not a multiple of {}", transfer.bytes);
            }
            if space == Space::Scratch {
                fail!("the atomic's address is in scratch, where the hardware has no atomics");
            }
            let old = memories.load(space, address, transfer.bytes as usize)?;
            let evaluate = |values| operation.evaluate([operation.result; 3], Modifiers::default(), Mode::IEEE, values);
            let (new, _) = propagate([old, data[0], data[1], Bits::default()], evaluate);
            memories.store(space, address, transfer.bytes as usize, new)?;
            words[..2].copy_from_slice(&[old, old.field(32, 32)]);
        }
    }
    Ok(words)
}

fn order(transfer: &Transfer, (space, address): (Space, u64), ordering: &mut Ordering, waits: &Waits) -> Result<()> {
    let is_shared = space == Space::Shared;
    if transfer.is_coherent && space == Space::Global && !matches!(transfer.action, Action::Store) {
        ordering.coherent_load(waits);
    }
    let counter = match transfer.action {
        _ if space == Space::Scratch => return Ok(()),
        Action::Load { .. } if transfer.is_coherent => return Ok(()),
        Action::Load { .. } => return ordering.plain_load(is_shared, address, transfer.bytes),
        _ if is_shared => Counter::Shared,
        Action::Atomic { returns: true, .. } => Counter::Loads,
        _ => Counter::Stores,
    };
    ordering.store(counter, address, transfer.bytes, waits);
    Ok(())
}

pub fn transfer(transfer: &Transfer, wave: &mut Wave, global: &mut Global, shared: &mut Local) -> Result<()> {
    let (exec, bases) = (wave.exec(), bases(transfer, wave)?);
    let returns = matches!(transfer.action, Action::Load { .. } | Action::Atomic { returns: true, .. });
    // A flat instruction counts in both queues, but its result comes only through those that its lanes use.
    let uses_queue = |is_shared: bool| match transfer.space {
        Space::Flat => {
            lanes_of(exec).any(|lane| (resolve(Space::Flat, bases[lane], 0).0 == Space::Shared) == is_shared)
        }
        space => (space == Space::Shared) == is_shared,
    };
    let mut ticket = Ticket::default();
    if transfer.space != Space::Shared {
        let queue = if returns { &mut wave.waits.loads } else { &mut wave.waits.stores };
        ticket.memory = queue.issue() * u64::from(uses_queue(false));
    }
    if matches!(transfer.space, Space::Shared | Space::Flat) {
        ticket.shared = wave.waits.shared.issue() * u64::from(uses_queue(true));
    }
    for access in &transfer.accesses {
        let operands = operands(transfer, access, wave)?;
        let mut results = [[Bits::default(); 4]; LANES];
        for lane in lanes_of(exec) {
            let memories = &mut Memories { global, shared, scratch: &mut wave.scratch[lane] };
            let data = std::array::from_fn(|index| operands.get(index).map_or(Bits::default(), |lanes| lanes[lane]));
            let place = resolve(transfer.space, bases[lane], access.offset);
            results[lane] = access_lane(transfer, memories, place, data).map_err(|error| in_lane(lane, error))?;
            if let Some(ordering) = &mut global.ordering {
                order(transfer, place, ordering, &wave.waits).map_err(|error| in_lane(lane, error))?;
            }
        }
        for word in (0..transfer.bytes.div_ceil(4)).filter(|_| returns) {
            let lanes = results.map(|words| words[word as usize]);
            wave.set_vector(access.destination + word, transfer.half, exec, &lanes, ticket)?;
        }
    }
    Ok(())
}
