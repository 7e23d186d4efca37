//! The server's part of a scenario.

use portent_content::internal::{Line, Part, StepKind};
use portent_protocol::Reason;
use portent_server::{Player, RoomContext, RoomLogic};
use portent_sim::{
    AbilityId, Command, EntityId, Event, EventKind, Key, NewEntity, Refusal, Target, Tick, World,
    internal::WorldInternal,
};

use super::{agenda::Agenda, stage::Stage, tally::Tally, trace};

/// The room's first tick, in which the cast is spawned.
pub(super) const SPAWN_TICK: Tick = Tick::new(1);

/// A room that holds only what the scenario spawns. A player's id is the number of their entity.
pub(super) struct Casting;

impl RoomLogic for Casting {
    fn start(&mut self, _: &mut RoomContext<'_>) {}

    fn join(&mut self, room: &mut RoomContext<'_>, player: &Player) -> Result<EntityId, Reason> {
        let entity = player.id().parse().ok().map(EntityId::new);
        entity.filter(|&entity| room.world().entity(entity).is_some()).ok_or(Reason::Kicked)
    }
}

pub(super) struct ServerPart<'a> {
    actions: Agenda<'a>,
    checks: Agenda<'a>,
    tally: Tally,
    /// The movement that each member without a client was last given.
    directions: Vec<[f32; 3]>,
    /// The last key made up for such a member.
    key: Key,
    tick: Tick,
}

impl<'a> ServerPart<'a> {
    pub fn new(stage: &Stage<'a>) -> Self {
        let (script, calendar) = (stage.script, stage.calendar);
        let actions = Agenda::new(&script.steps, calendar, |kind| match *kind {
            StepKind::Order { by, .. } | StepKind::Steer { by, .. } => script.cast[by].part == Part::Entity,
            StepKind::Run { .. } | StepKind::Despawn(_) | StepKind::Join(_) => true,
            _ => false,
        });
        Self {
            actions,
            checks: Agenda::new(&script.steps, calendar, |kind| matches!(kind, StepKind::Expect { seen_by: None, .. })),
            tally: Tally::default(),
            directions: vec![[0.0; 3]; script.cast.len()],
            key: Key::default(),
            tick: Tick::default(),
        }
    }

    /// Does the steps of this tick. A refusal fails nothing: a scenario may be about one.
    pub fn act(&mut self, stage: &mut Stage<'a>, world: &mut World) {
        self.tick = world.tick();
        if self.tick == SPAWN_TICK {
            let script = stage.script;
            for member in (0..script.cast.len()).filter(|&member| script.cast[member].part != Part::Joiner) {
                spawn(stage, world, member, &script.line);
            }
            // They come before time 0 even where that is this tick, and there is no client yet to need them.
            world.drain_events().for_each(drop);
        }
        while let Some(step) = self.actions.pop_due(self.tick) {
            match step.kind {
                StepKind::Run { block, holder } => {
                    world.run_block(block, holder.map(|holder| stage.entity(holder)), &stage.cast);
                }
                StepKind::Order { by, order } => _ = self.order(world, stage.entity(by), stage.command(order)),
                StepKind::Steer { by, direction, aim } => {
                    self.directions[by] = direction.unwrap_or(self.directions[by]);
                    let aim = stage.aim(by, aim, |entity| world.entity(entity)?.position());
                    _ = world.steer(stage.entity(by), self.directions[by], aim);
                }
                StepKind::Despawn(member) => _ = world.despawn(stage.entity(member)),
                StepKind::Join(member) if stage.cast[member].is_none() => spawn(stage, world, member, &step.line),
                _ => {}
            }
        }
    }

    pub fn hear_verdict(
        &mut self,
        stage: &mut Stage<'a>,
        entity: EntityId,
        key: Key,
        ability: Option<AbilityId>,
        result: Result<(), Refusal>,
    ) {
        self.tally.add_verdict(entity, ability, result.is_ok());
        stage.trace(self.tick, None, |stage| {
            format!("{}: {}", stage.name_of(entity), trace::verdict(&stage.rules, key, ability, result))
        });
    }

    /// Counts the events of this tick, and checks its expectations.
    pub fn observe(&mut self, stage: &mut Stage<'a>, world: &World, events: &[Event]) {
        for event in events {
            stage.trace(self.tick, None, |stage| trace::world_event(stage, event));
            if let EventKind::Fault(_) = event.kind {
                stage.note(&trace::world_event(stage, event));
            }
            if self.tick >= stage.calendar.zero {
                self.tally.add_event(&stage.rules, event);
            }
        }
        while let Some(step) = self.checks.pop_due(self.tick) {
            stage.check(step, world, &self.tally);
        }
    }

    /// Starting and cancelling are on the server's word, so `clients_may` does not bind them.
    fn order(&mut self, world: &mut World, entity: EntityId, command: Command) -> Result<(), Refusal> {
        let mut activate = |ability, target: Option<Target>| world.activate(entity, ability, target);
        match command {
            Command::Activate(ability) => activate(ability, None),
            Command::ActivateAt(ability, target) => activate(ability, Some(target)),
            Command::Cancel(ability) => world.cancel(entity, ability),
            _ => {
                self.key = self.key.next();
                world.command(entity, self.key, command).result
            }
        }
    }
}

fn spawn(stage: &mut Stage<'_>, world: &mut World, member: usize, line: &Line) {
    let wanted = &stage.script.cast[member];
    let new = NewEntity::new(wanted.archetype).team(wanted.team).at(wanted.place.unwrap_or_default());
    match world.spawn(if wanted.part == Part::Entity { new } else { new.owned() }) {
        Ok(entity) => stage.cast[member] = Some(entity),
        Err(refusal) => stage.fail(line, &wanted.name, format_args!("{} cannot be spawned: {refusal}", wanted.name)),
    }
}
