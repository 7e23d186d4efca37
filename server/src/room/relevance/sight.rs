//! Keeps the ids of entities that the rules or the room's logic hide from a player out of what that player sends and is sent.

use portent_protocol::internal::Record;
use portent_sim::{
    Command, EntityId, EventKind, Target, World,
    internal::{HIDDEN, WorldInternal},
};

use crate::room::RoomLogic;

/// What one player may see.
#[derive(Clone, Copy)]
pub(in crate::room) struct Sight<'a> {
    pub world: &'a World,
    pub logic: &'a dyn RoomLogic,
    pub viewer: EntityId,
}

impl Sight<'_> {
    /// Whether the player may be sent an entity or a spawn that is in the world.
    #[inline]
    pub fn sees(self, id: EntityId) -> bool {
        self.world.may_send(self.viewer, id) && self.logic.sees(self.world, self.viewer, id)
    }

    /// The logic is asked only about entities that exist, so the id of one that has left the world is no secret.
    pub fn hides(self, id: EntityId) -> bool {
        id != self.viewer && self.world.state(id).is_some() && !self.sees(id)
    }

    /// Puts an id that no entity has in place of a hidden target. The command then runs as one at any missing entity
    /// does, so nothing in its outcome tells the two apart.
    pub fn screen_command(self, command: Command) -> Command {
        match command {
            Command::ActivateAt(ability, Target::Entity(id)) if self.hides(id) => {
                Command::ActivateAt(ability, Target::Entity(HIDDEN))
            }
            Command::ChooseTarget(Target::Entity(id)) if self.hides(id) => {
                Command::ChooseTarget(Target::Entity(HIDDEN))
            }
            _ => command,
        }
    }

    pub fn screen_record(self, mut record: Record) -> Record {
        if record.cause.source.is_some_and(|source| self.hides(source)) {
            record.cause.source = None;
            record.cause.key = None;
        }
        if let EventKind::Landed { hit, .. } = &mut record.kind
            && hit.is_some_and(|hit| self.hides(hit))
        {
            *hit = None;
        }
        record
    }
}
