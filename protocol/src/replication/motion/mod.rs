//! Where an observed avatar is.

mod code;
mod prediction;

use portent_sim::internal::{Avatar, Point, Steering};

pub(super) use self::{code::MotionCode, prediction::MotionBaseline};
use crate::{
    WireError,
    wire::{Read, Reader, WireFormat, Writer},
};

/// Scales the 16 bits of a pitch to 8, so that straight up stays straight up: 32,767 / 127.
const PITCH_STEP: i16 = 258;

/// One sample of place and aim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Motion {
    centimetres: [i32; 3],
    /// A whole turn is 256.
    yaw: u8,
    /// Straight up is 127.
    pitch: i8,
    airborne: bool,
    /// It has stopped, and stays here until the send before its next sample.
    pub resting: bool,
}

impl Motion {
    /// The avatar's place and aim, rounded as they are sent.
    pub fn of(avatar: &Avatar) -> Self {
        // An observer works the velocity out from the samples, and needs no more than that to draw the avatar.
        let Avatar { position, grounded, steering, velocity: _, forced: _, home: _, shoved: _ } = avatar;
        Self {
            centimetres: position.get().map(|metres| (metres * 100.0).round() as i32),
            yaw: (steering.yaw.wrapping_add(128) >> 8) as u8,
            pitch: (steering.pitch / PITCH_STEP) as i8,
            airborne: !grounded,
            resting: false,
        }
    }

    /// In metres.
    pub fn position(self) -> [f32; 3] {
        self.centimetres.map(|centimetres| centimetres as f32 / 100.0)
    }

    /// The aim, with no movement.
    pub fn steering(self) -> Steering {
        Steering {
            movement: [0; 2],
            yaw: u16::from(self.yaw) << 8,
            pitch: i16::from(self.pitch).saturating_mul(PITCH_STEP),
        }
    }

    /// Whether the two are the same, but for whether they rest.
    pub fn is_at(self, other: Self) -> bool {
        Self { resting: other.resting, ..self } == other
    }

    pub(super) fn avatar(self, velocity: [f32; 3]) -> Avatar {
        let position = Point::new(self.position());
        let velocity = Point::new(velocity);
        Avatar { position, velocity, grounded: !self.airborne, steering: self.steering(), ..Avatar::default() }
    }
}

/// The whole sample, which needs no earlier one. Walking on the floor takes one bit beyond its place and heading.
impl WireFormat for Motion {
    fn write(&self, to: &mut Writer<'_>) {
        let Self { centimetres: [x, y, z], yaw, pitch, airborne, resting } = *self;
        let floor = to.context.schema.floor;
        let offsets = [0, 1].map(|axis| (i64::from([x, z][axis]) - i64::from(floor[axis].edge)) as u64);
        let outside = (0..2).any(|axis| offsets[axis] >> floor[axis].width != 0);
        if to.bits.flag(outside || y != 0 || pitch != 0 || airborne || resting) {
            to.put(&outside);
            to.put(&airborne);
            to.put(&resting);
            to.bits.signed(y.into(), 4);
            to.bits.signed(pitch.into(), 4);
        }
        if outside {
            to.bits.signed(x.into(), 16);
            to.bits.signed(z.into(), 16);
        } else {
            for axis in 0..2 {
                to.bits.push(offsets[axis], floor[axis].width);
            }
        }
        to.bits.push(yaw.into(), 8);
    }

    fn read(from: &mut Reader<'_>) -> Read<Self> {
        const RANGE: WireError = WireError::Invalid("a place or an aim out of range");
        let mut motion = Self::default();
        let mut outside = false;
        if from.bits.flag()? {
            outside = from.get()?;
            motion.airborne = from.get()?;
            motion.resting = from.get()?;
            motion.centimetres[1] = from.bits.signed(4)?.try_into().map_err(|_| RANGE)?;
            motion.pitch = from.bits.signed(4)?.try_into().map_err(|_| RANGE)?;
        }
        for (axis, floor) in [0, 2].into_iter().zip(from.context.schema.floor) {
            let place = if outside {
                from.bits.signed(16)?
            } else {
                i64::from(floor.edge) + from.bits.take(floor.width)? as i64
            };
            motion.centimetres[axis] = place.try_into().map_err(|_| RANGE)?;
        }
        motion.yaw = from.bits.take(8)? as u8;
        Ok(motion)
    }
}
