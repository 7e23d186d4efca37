//! Random play: the players', and the server's own.

use fastrand::Rng;
use portent_client::Client;
use portent_server::{RoomConfig, RoomLogic};
use portent_sim::{
    AbilityId, Command, EntityId, Event, Key, NewEntity, Operation, Refusal, Spec, Target, Tick, World,
    internal::WorldInternal,
};

use super::{completeness::Happened, history::History};
use crate::{Seat, rig::Director};

/// Ticks for which the room's logic hides one entity from one viewer.
const VETO: u64 = 20;
/// Ticks between those that are over their budget, on average: about one in each run.
const OVERWORK_EVERY: u32 = 300;

pub(super) struct Play {
    pub history: History,
    /// Whether anybody still does anything.
    pub lively: bool,
    /// While there is one, what happens is added to it.
    pub happened: Option<Happened>,
    veto: Veto,
    /// Those of the last tick.
    entities: Vec<EntityId>,
    rng: Rng,
    /// Apart from `rng`, so that other secrets leave the run as it is.
    secrets: Rng,
}

/// Room logic that hides entities from viewers by turns, until a given tick.
#[derive(Clone, Copy)]
pub(super) struct Veto {
    pub until: Tick,
}

impl RoomLogic for Veto {
    fn sees(&self, world: &World, viewer: EntityId, subject: EntityId) -> bool {
        let turn = u64::from(viewer.get()) + 3 * u64::from(subject.get()) + world.tick().get() / VETO;
        world.tick() >= self.until || !turn.is_multiple_of(7)
    }
}

impl Veto {
    /// Each player with each entity that this logic or the game's rules now hide from them, and the tick.
    fn hidden_pairs(self, world: &World) -> impl Iterator<Item = (EntityId, EntityId, Tick)> {
        let viewers = world.entities().filter(|entity| entity.is_player()).map(|entity| entity.id());
        let pairs =
            viewers.flat_map(move |viewer| world.entities().map(move |subject| (viewer, subject.id(), world.tick())));
        pairs.filter(move |&(viewer, it, _)| {
            it != viewer && !(world.may_send(viewer, it) && self.sees(world, viewer, it))
        })
    }
}

impl Play {
    pub fn new(seed: u64, secrets: u64, veto: Veto) -> Self {
        Self {
            history: History::default(),
            lively: true,
            happened: None,
            veto,
            entities: Vec::new(),
            rng: Rng::with_seed(seed),
            secrets: Rng::with_seed(secrets),
        }
    }

    fn direction(&mut self) -> [f32; 3] {
        [self.rng.f32() * 2.0 - 1.0, 0.0, self.rng.f32() * 2.0 - 1.0]
    }

    fn command(&mut self, client: &Client) -> Option<Command> {
        let rules = client.rules()?;
        let me = client.me()?;
        let input = self.rng.choice(rules.inputs());
        let ability = self.rng.choice(me.grants()).map(|grant| grant.ability);
        let seen: Vec<_> = client.entities().map(|entity| entity.id()).collect();
        let is_hidden = |id: &EntityId| self.history.vetoes.contains(&(me.id(), *id, self.history.tick));
        let hidden: Vec<_> = self.entities.iter().copied().filter(is_hidden).collect();
        let here = me.position().unwrap_or_default();
        let offset = self.direction();
        let target = match self.rng.bool() {
            true => Target::Entity(self.rng.choice(seen)?),
            false => Target::Point([here[0] + offset[0] * 8.0, 0.0, here[2] + offset[2] * 8.0]),
        };
        // A player may remember an entity that has been hidden since.
        if let Some(remembered) = self.rng.choice(hidden)
            && self.rng.u8(..4) == 0
        {
            return Some(Command::ActivateAt(ability?, Target::Entity(remembered)));
        }
        Some(match self.rng.u8(..16) {
            0..4 => Command::Press(input?),
            4..7 => Command::Release(input?),
            7..11 => Command::Activate(ability?),
            11 => Command::ActivateAt(ability?, target),
            12 => Command::Cancel(ability?),
            13..15 => Command::ChooseTarget(target),
            _ => Command::CancelTarget,
        })
    }

    /// Spends the tick's budget of work once or twice over, so that projectiles wait and keys are rejected.
    fn overwork(&mut self, world: &mut World) -> Option<()> {
        let entity = world.entities().next()?;
        let absent = world.rules().tags().find(|&tag| !entity.has_tag(tag))?;
        let entity = entity.id();
        let goal = RoomConfig::default().work_per_tick * self.rng.u64(1..=2);
        while world.work() <= goal {
            world.remove_tag(entity, absent).ok()?;
        }
        Some(())
    }

    /// What a studio's own logic might do: things that no client can foresee.
    fn meddle(&mut self, world: &mut World) -> Option<()> {
        let rules = world.rules().clone();
        let entities = world.entities().map(|it| (it.id(), it.is_player())).collect::<Vec<_>>();
        let (target, is_player) = *self.rng.choice(&entities)?;
        let source = self.rng.choice(&entities).map(|it| it.0);
        match self.rng.u8(..12) {
            0 if !is_player => world.despawn(target).ok(),
            1 if entities.len() < 12 => {
                let new = NewEntity::new(self.rng.choice(rules.archetypes())?).team(self.rng.choice(rules.teams()));
                world.spawn(new.at(self.direction().map(|part| part * 8.0))).ok().map(drop)
            }
            2 => world.push(target, self.direction().map(|part| part * 20.0), 0.3).ok(),
            3 => {
                let removable = world.entity(target)?.effects().filter(|effect| effect.remaining().is_some());
                let handles: Vec<_> = removable.map(|effect| effect.handle()).collect();
                world.remove_effect(self.rng.choice(handles)?, None).then_some(())
            }
            4 => world.teleport(target, self.direction().map(|part| part * 8.0)).ok(),
            _ => {
                let spec = Spec::new(self.rng.choice(rules.effects())?).source(source);
                world
                    .apply(&rules.callers().take(8).fold(spec, |spec, name| spec.caller(name, 5.0)), target)
                    .ok()
                    .map(drop)
            }
        }
    }
}

impl portent_server::internal::Probe for Play {
    fn during(&mut self, world: &mut World) {
        if self.lively && self.rng.u8(..6) == 0 {
            self.meddle(world);
        }
        if self.lively && self.rng.u32(..OVERWORK_EVERY) == 0 {
            self.overwork(world);
        }
        if self.lively
            && let Some(secret) = world.rules().attribute(super::trial::SECRET)
        {
            // Whether it changes at all is as secret as its value. The calls are the same, since they move luck on.
            for id in world.entities().map(|entity| entity.id()).collect::<Vec<_>>() {
                let change = if self.secrets.u8(..8) == 0 { self.secrets.f32() } else { 0.0 };
                let _ = world.modify(id, secret, Operation::Add, change, None);
            }
        }
        self.history.early_vetoes.extend(self.veto.hidden_pairs(world));
    }

    fn key_ran(&mut self, entity: EntityId, key: Key, ability: Option<AbilityId>, result: Result<(), Refusal>) {
        self.history.key_ran(entity, key, ability, result);
    }

    fn after(&mut self, world: &World, events: &[Event]) {
        self.history.note(world, events);
        if let Some(happened) = &mut self.happened {
            happened.note(world, events);
        }
        self.entities = world.entities().map(|entity| entity.id()).collect();
        self.history.vetoes.extend(self.veto.hidden_pairs(world));
    }
}

impl Director for Play {
    fn before_prediction(&mut self, _: Seat, client: &mut Client, _: Tick) {
        if !self.lively {
            return client.set_movement([0.0; 3], [0.0; 3]);
        }
        if self.rng.u8(..8) == 0 {
            client.set_movement(self.direction(), self.direction());
        }
        while self.rng.u8(..4) == 0 {
            // A client that is far ahead of its verdicts refuses more, which is as it should be.
            let _ = self.command(client).map(|command| client.command(command));
        }
    }
}
