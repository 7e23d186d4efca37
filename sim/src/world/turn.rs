//! The order in which entities act when they are due at the same time.

use crate::{
    Tick,
    id::{EntityId, mix},
    state::EntityState,
};

/// An entity's place in one tick. Entities without a player go first, oldest first. Players follow in an order that is
/// drawn anew for each tick, so that nobody wins ties for having joined first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    /// 0 without a player. The world's seed does not go into it, because the order of events would give that away.
    draw: u32,
    entity: EntityId,
}

impl Turn {
    /// The turn of a player's entity.
    pub fn of_player(entity: EntityId, tick: Tick) -> Self {
        let draw = mix(mix(tick.get()) ^ u64::from(entity.get())) as u32;
        Self { draw: draw.max(1), entity }
    }

    /// Whose it is.
    pub fn entity(self) -> EntityId {
        self.entity
    }

    pub(crate) fn of(state: &EntityState, tick: Tick) -> Self {
        if state.owned { Self::of_player(state.id, tick) } else { Self { draw: 0, entity: state.id } }
    }

    /// Makes a sorted list of turns that of another tick.
    pub(super) fn redraw(turns: &mut [Self], tick: Tick) {
        let first_player = turns.partition_point(|turn| turn.draw == 0);
        let players = &mut turns[first_player..];
        for turn in players.iter_mut() {
            *turn = Self::of_player(turn.entity, tick);
        }
        players.sort_unstable();
    }
}
