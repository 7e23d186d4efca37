//! What a client knows of other entities: what it shows of them, and the hits that it foresees on them.
//!
//! A client's prediction holds its own entity alone, and only looks at the others where it judges a target. To show a
//! hit at once, the client runs the same tick again in a preview: a second world that has the others as they are shown.
//! Only the bursts are taken from it, so a wrong guess there can never reach the predicted state.

use std::sync::Arc;

use super::{Mode, World, WorldInternal};
use crate::{
    Tick,
    id::*,
    state::{Avatar, EntityState},
};

/// Other entities as a client shows them, each at the place where it is drawn.
pub type Shown = Option<Arc<[EntityState]>>;

/// For the client SDK.
pub trait PreviewInternal {
    /// Tells a client's world of the entities that it may have to judge as targets.
    fn set_shown(&mut self, shown: Shown);

    /// Whether a `find` or a spawn with `predict` has come up since the last call.
    fn take_wish_for_preview(&mut self) -> bool;

    /// A preview with the same rules, extensions and level as this client's world.
    fn preview(&self) -> Self;

    /// Makes a preview hold `own` and the `others` as of the end of `tick`. Its projectiles and areas stay.
    fn restore_among(&mut self, own: &EntityState, tick: Tick, others: impl Iterator<Item = EntityState>);

    /// Drops the projectiles and areas of a preview that are not `kept`, and says whether any is left.
    fn retain_spawns(&mut self, kept: impl Fn(Identity) -> bool) -> bool;
}

impl PreviewInternal for World {
    fn set_shown(&mut self, shown: Shown) {
        self.shown = shown;
    }

    fn take_wish_for_preview(&mut self) -> bool {
        std::mem::take(&mut self.wishes_preview)
    }

    fn preview(&self) -> Self {
        Self { mode: Mode::Previewing, events: Vec::new(), ..self.clone() }
    }

    fn restore_among(&mut self, own: &EntityState, tick: Tick, others: impl Iterator<Item = EntityState>) {
        self.store.clear();
        self.space.grid = Default::default();
        self.restore(own, tick);
        for mut other in others {
            // Nothing of theirs may run or move by itself here.
            other.effects = Default::default();
            other.timeline = None;
            other.avatar = other.avatar.map(|avatar| Avatar { grounded: true, ..avatar });
            self.put(&other);
        }
        for state in self.store.states() {
            if let Some(avatar) = state.avatar {
                self.space.grid.insert(state.id, avatar.position.vec());
            }
        }
    }

    fn retain_spawns(&mut self, kept: impl Fn(Identity) -> bool) -> bool {
        self.space.spawns.retain(|_, spawn| kept(spawn.flight.identity));
        !self.space.spawns.is_empty()
    }
}

impl World {
    /// Another entity as this client shows it.
    pub(crate) fn shown(&self, id: EntityId) -> Option<&EntityState> {
        self.shown.as_deref()?.iter().find(|state| state.id == id)
    }

    /// Whether this world works out what a `find` or a spawn hits. `predict` is that one's key.
    pub(crate) fn tests_hits(&mut self, predict: bool) -> bool {
        match self.mode {
            Mode::Authority => true,
            Mode::Previewing => predict,
            Mode::Predicting => {
                self.wishes_preview |= predict;
                false
            }
        }
    }
}
