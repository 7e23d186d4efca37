//! Abilities: small state machines in data, which is what lets them roll back.

mod activate;
mod commit;
mod grants;
mod input;
mod run;
mod timeline;
mod triggers;
mod waits;

pub use self::input::Verdict;
pub(crate) use self::{activate::Start, timeline::timeline_due, triggers::Triggered, waits::Firing};
use crate::{AbilityChange, Cause, EventKind, id::*, state::Run, world::Sim};

impl Sim<'_> {
    pub fn run(&self, entity: EntityId, id: Identity) -> Option<&Run> {
        self.world.store.state(entity)?.run(id)
    }

    fn run_mut(&mut self, entity: EntityId, id: Identity) -> Option<&mut Run> {
        self.world.store.state_mut(entity)?.run_mut(id)
    }

    fn report_ability(&mut self, entity: EntityId, cause: Cause, ability: AbilityId, change: AbilityChange) {
        self.world.emit(entity, cause, EventKind::Ability { ability, change });
    }
}
