//! A sample of motion as it travels: whole, or as what differs from the viewer's prediction.

use super::Motion;
use crate::{
    WireError,
    wire::{Bits, Read, Reader, WireFormat, Writer},
};

/// The bits that each of the two errors along the floor may take. A code begins with an index into this list. The first
/// suit a steady walk, and the last a turn during a round trip. Past that, a whole sample is as short.
const WIDTHS: [u32; 7] = [0, 2, 3, 4, 5, 7, 9];
/// The index that announces a whole sample.
const WHOLE: u64 = WIDTHS.len() as u64;
const INDEX_BITS: u32 = 3;

/// It can be read without knowing anything of its entity.
#[derive(Clone, Copy, Debug)]
pub(in crate::replication) enum MotionCode {
    Whole(Motion),
    Correction(Correction),
}

/// A sample less its prediction. The arithmetic wraps, so any sample comes back.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::replication) struct Correction {
    /// The index in [`WIDTHS`] of the least width that holds the errors along X and Z.
    width: u8,
    centimetres: [i32; 3],
    yaw: i8,
    pitch: i8,
    /// It is in the air although it was expected on the ground, or the reverse.
    took_off_or_landed: bool,
    resting: bool,
}

impl MotionCode {
    /// The code of `motion` for a viewer who expects `expected`.
    pub fn new(motion: Motion, expected: Option<Motion>) -> Self {
        let Some(expected) = expected else { return Self::Whole(motion) };
        let Motion { centimetres, yaw, pitch, airborne, resting } = motion;
        let centimetres = [0, 1, 2].map(|axis| centimetres[axis].wrapping_sub(expected.centimetres[axis]));
        let needed = u32::BITS - (fold(centimetres[0]) | fold(centimetres[2])).leading_zeros();
        let Some(width) = WIDTHS.iter().position(|&width| width >= needed) else { return Self::Whole(motion) };
        Self::Correction(Correction {
            width: width as u8,
            centimetres,
            yaw: yaw.wrapping_sub(expected.yaw) as i8,
            pitch: pitch.wrapping_sub(expected.pitch),
            took_off_or_landed: airborne != expected.airborne,
            resting,
        })
    }

    /// The sample. None if it needs a prediction, and `predict` has none.
    pub fn resolve(self, predict: impl FnOnce() -> Option<Motion>) -> Option<Motion> {
        let Correction { width: _, centimetres, yaw, pitch, took_off_or_landed, resting } = match self {
            Self::Whole(motion) => return Some(motion),
            Self::Correction(correction) => correction,
        };
        let expected = predict()?;
        Some(Motion {
            centimetres: [0, 1, 2].map(|axis| expected.centimetres[axis].wrapping_add(centimetres[axis])),
            yaw: expected.yaw.wrapping_add_signed(yaw),
            pitch: expected.pitch.wrapping_add(pitch),
            airborne: expected.airborne != took_off_or_landed,
            resting,
        })
    }
}

impl WireFormat for MotionCode {
    fn write(&self, to: &mut Writer<'_>) {
        let Correction { width, centimetres: [x, y, z], yaw, pitch, took_off_or_landed, resting } = match *self {
            Self::Whole(motion) => {
                to.bits.push(WHOLE, INDEX_BITS);
                return to.put(&motion);
            }
            Self::Correction(correction) => correction,
        };
        to.bits.push(width.into(), INDEX_BITS);
        to.bits.push(fold(x).into(), WIDTHS[usize::from(width)]);
        to.bits.push(fold(z).into(), WIDTHS[usize::from(width)]);
        write_often_zero(yaw.into(), 3, to.bits);
        if to.bits.flag(y != 0 || pitch != 0 || took_off_or_landed || resting) {
            write_often_zero(y.into(), 4, to.bits);
            write_often_zero(pitch.into(), 3, to.bits);
            to.put(&took_off_or_landed);
            to.put(&resting);
        }
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        let index = from.bits.take(INDEX_BITS)?;
        let Some(&width) = WIDTHS.get(index as usize) else { return from.get().map(Self::Whole) };
        let mut correction = Correction { width: index as u8, ..Correction::default() };
        correction.centimetres[0] = unfold(from.bits.take(width)? as u32);
        correction.centimetres[2] = unfold(from.bits.take(width)? as u32);
        correction.yaw = read_often_zero(3, from)?;
        if from.bits.flag()? {
            correction.centimetres[1] = read_often_zero(4, from)?;
            correction.pitch = read_often_zero(3, from)?;
            correction.took_off_or_landed = from.get()?;
            correction.resting = from.get()?;
        }
        Ok(Self::Correction(correction))
    }
}

/// Numbers 0, -1, 1, -2 and so on, so that small errors of either sign have few bits.
fn fold(error: i32) -> u32 {
    ((error << 1) ^ (error >> 31)) as u32
}

fn unfold(folded: u32) -> i32 {
    (folded >> 1) as i32 ^ -((folded & 1) as i32)
}

fn write_often_zero(error: i64, order: u32, bits: &mut Bits) {
    if bits.flag(error != 0) {
        bits.signed(error, order);
    }
}

fn read_often_zero<T: TryFrom<i64>>(order: u32, from: &mut Reader<'_>) -> Read<T> {
    let error = if from.bits.flag()? { from.bits.signed(order)? } else { 0 };
    T::try_from(error).map_err(|_| WireError::Invalid("a place or an aim out of range"))
}
