//! Abilities: small state machines in data, which is what lets them roll back.

mod activate;
mod checks;
mod commit;
mod grants;
mod info;
mod input;
mod run;
mod targets;
mod timeline;
mod triggers;
mod waits;

pub(crate) use self::{activate::Start, timeline::timeline_due, triggers::Triggered, waits::Firing};
pub use self::{
    info::{AbilityInfo, Pick, Progress},
    input::Verdict,
};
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
