//! What the wire format takes from a game's rules.

use std::time::Duration;

use portent_sim::{Rules, Ticks, internal::RulesInternal};

/// The sizes of a game's tables and of its floor, which set the width of ids and positions.
#[derive(Clone, Debug)]
pub struct Schema {
    rules: Rules,
    /// Along X, then Z.
    pub(crate) floor: [FloorAxis; 2],
    /// The centimetres that a body falls in its first tick, times [`Self::GRAVITY_SCALE`].
    pub(crate) half_gravity: i64,
}

/// The floor along one axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloorAxis {
    /// Its least coordinate, in centimetres.
    pub edge: i32,
    /// The bits of an offset from `edge` that reaches the far side.
    pub width: u32,
}

impl Schema {
    pub(crate) const GRAVITY_SCALE: i64 = 1024;

    /// The schema of a game.
    pub fn new(rules: &Rules) -> Self {
        let [least, greatest] = rules.data().room.floor;
        let floor = [0, 1].map(|axis| {
            let [edge, far] = [least, greatest].map(|corner| (corner[axis] * 100.0) as i32);
            FloorAxis { edge, width: u32::BITS - far.abs_diff(edge).leading_zeros() }
        });
        let gravity = (rules.data().room.gravity * 100.0) as i32;
        let half_gravity = i64::from(gravity) * Self::GRAVITY_SCALE / 2 / i64::from(rules.tick_rate().get()).pow(2);
        Self { rules: rules.clone(), floor, half_gravity }
    }

    /// The game's rules.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// A duration at the game's tick rate.
    pub fn ticks(&self, duration: Duration) -> Ticks {
        self.rules.tick_rate().ticks(duration)
    }

    /// The bits of an index into a table of `len` entries.
    pub(crate) fn width(len: usize) -> u32 {
        usize::BITS - len.saturating_sub(1).leading_zeros()
    }
}
