//! Strings of bits, least significant first.

use super::Read;
use crate::WireError;

/// Ticks, keys and sequence numbers stay below this, so that sums of them cannot overflow.
const COUNTER_END: u64 = 1 << 52;

#[derive(Clone, Debug, Default)]
pub(crate) struct Bits {
    words: Vec<u64>,
    /// The word that is not full yet. Its bits past `used` are 0.
    tail: u64,
    used: u32,
}

/// A part of some [`Bits`] that starts on a word, so that it is copied a word at a time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Segment {
    /// The index of its first word.
    word: u32,
    /// In bits.
    len: u32,
}

impl Segment {
    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

impl Bits {
    pub fn with_capacity(bits: usize) -> Self {
        Self { words: Vec::with_capacity(bits / 64), ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.words.len() * 64 + self.used as usize
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.tail = 0;
        self.used = 0;
    }

    /// `value` must fit in `count` bits.
    #[inline]
    pub fn push(&mut self, value: u64, count: u32) {
        debug_assert!(count == 64 || value >> count == 0, "{value} does not fit in {count} bits");
        let tail = self.tail | value << self.used;
        let used = self.used + count;
        if used < 64 {
            self.tail = tail;
            self.used = used;
        } else {
            self.words.push(tail);
            self.tail = value.unbounded_shr(64 - self.used);
            self.used = used - 64;
        }
    }

    /// Returns `bit`, for the branch that it announces.
    #[inline]
    pub fn flag(&mut self, bit: bool) -> bool {
        self.push(bit.into(), 1);
        bit
    }

    /// That many zeros, then a one.
    #[inline]
    pub fn unary(&mut self, zeros: u32) {
        if zeros < 64 {
            self.push(1 << zeros, zeros + 1);
        } else {
            self.push(0, 64);
            self.push(1, 1);
        }
    }

    /// An Exp-Golomb code: `order + 1` bits up to `2^order`, and two more for each doubling.
    #[inline(always)]
    pub fn number(&mut self, value: u64, order: u32) {
        let doublings = 64 - (value >> order).leading_zeros();
        let count = order + doublings.saturating_sub(1);
        let rest = value & !(u64::MAX << count);
        if doublings + count < 64 {
            self.push((rest << 1 | 1) << doublings, doublings + 1 + count);
        } else {
            self.unary(doublings);
            self.push(rest, count);
        }
    }

    /// How many bits [`Self::number`] takes.
    #[inline(always)]
    pub fn number_len(value: u64, order: u32) -> usize {
        let doublings = 64 - (value >> order).leading_zeros();
        (doublings + 1 + order + doublings.saturating_sub(1)) as usize
    }

    /// As [`Self::number`], in the order 0, -1, 1, -2, so that small numbers of either sign are short.
    pub fn signed(&mut self, value: i64, order: u32) {
        self.number(((value << 1) ^ (value >> 63)) as u64, order);
    }

    /// Gives what `write` appends as a segment.
    pub fn segment(&mut self, write: impl FnOnce(&mut Self)) -> Segment {
        self.pad_word();
        let word = self.words.len();
        write(self);
        let segment = Segment { word: word as u32, len: (self.len() - word * 64) as u32 };
        self.pad_word();
        segment
    }

    /// Appends a segment of `source`.
    #[inline(always)]
    pub fn copy(&mut self, source: &Self, Segment { mut word, mut len }: Segment) {
        while len > 0 {
            let count = len.min(64);
            self.push(source.words[word as usize], count);
            word += 1;
            len -= count;
        }
    }

    /// Replaces `out`, padding the last byte with zeros.
    pub fn to_bytes(&self, out: &mut Vec<u8>) {
        out.clear();
        out.extend(self.words.iter().flat_map(|word| word.to_le_bytes()));
        out.extend(self.tail.to_le_bytes());
        out.truncate(self.len().div_ceil(8));
    }

    fn pad_word(&mut self) {
        self.push(0, (64 - self.used) % 64);
    }
}

/// The bits that [`BitReader::peek`] is sure to give.
const PEEKED: u32 = 56;

pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    /// The last eight bytes, or all of them if there are fewer.
    tail: u64,
    position: usize,
    /// The position at the last call of [`Self::lap`].
    lap_start: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let tail = bytes.iter().rev().take(8).fold(0, |tail, &byte| tail << 8 | u64::from(byte));
        Self { bytes, tail, position: 0, lap_start: 0 }
    }

    /// How many bits have been read.
    pub fn position(&self) -> u64 {
        self.position as u64
    }

    /// How many bits have been read since the last call.
    #[inline]
    pub fn lap(&mut self) -> u64 {
        (self.position - std::mem::replace(&mut self.lap_start, self.position)) as u64
    }

    /// Whether only the last byte's padding is left.
    pub fn at_end(&self) -> bool {
        self.left() < 8 && self.peek() == 0
    }

    pub fn finish(&self) -> Read<()> {
        if self.at_end() { Ok(()) } else { Err(WireError::Trailing) }
    }

    #[inline(always)]
    pub fn take(&mut self, count: u32) -> Read<u64> {
        if count > PEEKED {
            return self.take_wide(count);
        }
        let value = self.peek() & !(u64::MAX << count);
        self.skip(count)?;
        Ok(value)
    }

    #[inline(always)]
    pub fn flag(&mut self) -> Read<bool> {
        Ok(self.take(1)? == 1)
    }

    #[inline]
    pub fn unary(&mut self, most: u32) -> Read<u32> {
        let mut zeros = 0;
        loop {
            // Zeros are counted 48 at a time, which with the closing one is less than `peek` is sure to give.
            let more = self.peek().trailing_zeros().min(48);
            zeros += more;
            self.skip(more + u32::from(more < 48))?;
            if zeros > most {
                return Err(WireError::Invalid("a code of no known kind"));
            }
            if more < 48 {
                return Ok(zeros);
            }
        }
    }

    /// Reads what [`Bits::number`] wrote. All but huge numbers are within one peek.
    #[inline]
    pub fn number(&mut self, order: u32) -> Read<u64> {
        let peeked = self.peek();
        let doublings = peeked.trailing_zeros();
        let count = order + doublings.saturating_sub(1);
        if doublings + 1 + count > PEEKED {
            return self.wide_number(order);
        }
        self.skip(doublings + 1 + count)?;
        let rest = peeked >> (doublings + 1) & !(u64::MAX << count);
        Ok(u64::from(doublings > 0) << count | rest)
    }

    /// A number that must fit `T`.
    #[inline]
    pub fn narrow<T: TryFrom<u64>>(&mut self, order: u32) -> Read<T> {
        T::try_from(self.number(order)?).map_err(|_| WireError::Invalid("a number out of range"))
    }

    #[inline]
    pub fn signed(&mut self, order: u32) -> Read<i64> {
        let folded = self.number(order)?;
        Ok((folded >> 1) as i64 ^ -((folded & 1) as i64))
    }

    /// The length of a list.
    pub fn count(&mut self, limit: usize) -> Read<usize> {
        usize::try_from(self.number(0)?).ok().filter(|&count| count <= limit).ok_or(WireError::TooLarge)
    }

    /// A tick, a key or a sequence number.
    pub fn counter(&mut self, order: u32) -> Read<u64> {
        Some(self.number(order)?).filter(|&value| value < COUNTER_END).ok_or(WireError::Invalid("a count too high"))
    }

    #[cold]
    fn take_wide(&mut self, count: u32) -> Read<u64> {
        Ok(self.take(32)? | self.take(count - 32)? << 32)
    }

    #[cold]
    fn wide_number(&mut self, order: u32) -> Read<u64> {
        match self.unary(64 - order)? {
            0 => self.take(order),
            doublings => Ok(1 << (order + doublings - 1) | self.take(order + doublings - 1)?),
        }
    }

    #[inline(always)]
    fn skip(&mut self, count: u32) -> Read<()> {
        if count as usize > self.left() {
            return Err(WireError::Truncated);
        }
        self.position += count as usize;
        Ok(())
    }

    #[inline(always)]
    fn left(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// The next [`PEEKED`] bits at least, with zeros past the end.
    #[inline(always)]
    fn peek(&self) -> u64 {
        match self.bytes.get(self.position / 8..).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word) >> (self.position % 8),
            None => self.tail.unbounded_shr((self.position - 8 * self.bytes.len().saturating_sub(8)) as u32),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn numbers_of_every_width_and_order_come_back(numbers: Vec<(u64, u8, u8)>, offset in 0..64u32) {
            let numbers: Vec<_> =
                numbers.iter().map(|&(bits, shift, order)| (bits >> (shift % 64), u32::from(order % 16))).collect();
            let mut source = Bits::default();
            let mut bits = Bits::default();
            let mut bytes = Vec::new();
            source.push(5, 3);
            let segment = source.segment(|source| {
                for &(value, order) in &numbers {
                    let before = source.len();
                    source.number(value, order);
                    assert_eq!(source.len() - before, Bits::number_len(value, order));
                    source.signed(value as i64, order);
                }
            });
            bits.push(0, offset);
            bits.copy(&source, segment);
            bits.to_bytes(&mut bytes);

            let mut reader = BitReader::new(&bytes);
            prop_assert_eq!(reader.take(offset), Ok(0));
            for (value, order) in numbers {
                prop_assert_eq!(reader.number(order), Ok(value));
                prop_assert_eq!(reader.signed(order), Ok(value as i64));
            }
            prop_assert_eq!(reader.finish(), Ok(()));
        }
    }
}
