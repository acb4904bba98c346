//! Which program points each register or slot is taken at, as one row of bits for each.

use super::liveness::Segment;

#[derive(Default)]
pub struct Occupancy {
    /// It starts with a clear row, which stands for all that were never set. A GPU has hundreds.
    bits: Vec<u64>,
    /// By row, where it is in `bits`.
    starts: Vec<usize>,
    row_length: usize,
}

impl Occupancy {
    pub fn reset(&mut self, rows: usize, points: u32) {
        self.row_length = points as usize / 64 + 1;
        super::refill(&mut self.bits, self.row_length, 0);
        super::refill(&mut self.starts, rows, 0);
    }

    pub fn add_row(&mut self) {
        self.starts.push(0);
    }

    #[inline]
    pub fn is_free(&self, row: usize, segments: &[Segment]) -> bool {
        let row = &self.bits[self.starts[row]..];
        segments.iter().all(|segment| {
            let (first, last, first_mask, last_mask) = words(segment);
            if first == last {
                return row[first] & first_mask & last_mask == 0;
            }
            row[first] & first_mask == 0 && row[last] & last_mask == 0 && row[first + 1..last].iter().all(|&w| w == 0)
        })
    }

    #[inline]
    pub fn set(&mut self, row: usize, segments: &[Segment], taken: bool) {
        if self.starts[row] == 0 {
            self.starts[row] = self.bits.len();
            self.bits.resize(self.bits.len() + self.row_length, 0);
        }
        let row = &mut self.bits[self.starts[row]..];
        let fill = if taken { u64::MAX } else { 0 };
        let blend = |word: &mut u64, mask: u64| *word = *word & !mask | fill & mask;
        for segment in segments {
            let (first, last, first_mask, last_mask) = words(segment);
            if first == last {
                blend(&mut row[first], first_mask & last_mask);
            } else {
                blend(&mut row[first], first_mask);
                blend(&mut row[last], last_mask);
                row[first + 1..last].fill(fill);
            }
        }
    }
}

/// The first and last words of a segment that is not empty, and its bits in each.
#[inline]
fn words(segment: &Segment) -> (usize, usize, u64, u64) {
    let (first, last) = (segment.start as usize, segment.end as usize - 1);
    (first / 64, last / 64, u64::MAX << (first % 64), u64::MAX >> (63 - last % 64))
}
