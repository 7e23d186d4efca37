//! Gameplay events, and the abilities that start by themselves.

use super::Start;
use crate::{
    Cause, EventKind,
    expr::{Frame, Lineage},
    id::*,
    rules::{NetPolicy, TriggerKind, WaitKind},
    state::{EventData, GrantState, Memory, Run, Targets},
    world::{Reaction, Sim, work},
};

/// A trigger whose moment has come.
#[derive(Clone)]
pub(crate) struct Triggered {
    entity: EntityId,
    grant: GrantState,
    index: usize,
    memory: Memory,
    cause: Identity,
}

impl Sim<'_> {
    /// Sends a gameplay event. Waits hear it before triggers, so a run that it starts does not hear it again.
    pub fn send(&mut self, frame: &Frame<'_>, entity: EntityId, event: &EventData, targets: &Targets) {
        let rules = self.rules;
        let Some(tag) = event.tag else { return };
        let source = event.instigator;
        let cause = Cause { source, key: frame.lineage.key_of(source), ..frame.cause() };
        if let Some(magnitude) = event.magnitude.known()
            && self.world.store.state(entity).is_some()
        {
            self.world.emit(entity, cause, EventKind::Signal { tag, magnitude });
        }
        let hears = |wait: &WaitKind| matches!(wait, WaitKind::Event(wanted) if rules.tag_matches(tag, *wanted));
        self.queue_waits(entity, None, || Some(event.clone()), hears);
        let memory = || Memory { event: Some(event.clone()), targets: targets.clone(), ..Memory::default() };
        self.queue_triggers(
            entity,
            None,
            cause,
            memory,
            |trigger| matches!(trigger, TriggerKind::Event(wanted) if rules.tag_matches(tag, wanted)),
        );
    }

    /// A tag has appeared or gone.
    pub fn trigger_on_tag(&mut self, entity: EntityId, tag: TagId, appeared: bool, cause: Cause) {
        if appeared {
            let event = EventData { tag: Some(tag), instigator: cause.source, ..EventData::default() };
            let memory = || Memory { event: Some(event.clone()), ..Memory::default() };
            let fires = |trigger| trigger == TriggerKind::TagAdded(tag) || trigger == TriggerKind::TagPresent(tag);
            return self.queue_triggers(entity, None, cause, memory, fires);
        }
        let needs =
            |run: &Run| self.rules.def(run.ability).triggers.iter().any(|it| it.kind == TriggerKind::TagPresent(tag));
        for run in self.runs_where(entity, needs) {
            self.world.cascade.reactions.push(Reaction::Cancel(entity, run));
        }
    }

    pub(super) fn trigger_on_grant(&mut self, entity: EntityId, grant: Identity, cause: Cause) {
        let fires = |trigger| matches!(trigger, TriggerKind::Granted | TriggerKind::TagPresent(_));
        self.queue_triggers(entity, Some(grant), cause, Memory::default, fires);
    }

    /// One occasion starts an ability once, however many grants of it there are.
    fn queue_triggers(
        &mut self,
        entity: EntityId,
        only: Option<Identity>,
        cause: Cause,
        memory: impl Fn() -> Memory,
        fires: impl Fn(TriggerKind) -> bool,
    ) {
        self.world.count(self.world.store.state(entity).map_or(0, |state| state.grants.len()), work::LOOK);
        let crate::World { store, cascade, .. } = &mut *self.world;
        let grants = store.state(entity).map_or(&[][..], |state| &state.grants);
        for &grant in grants.iter().filter(|grant| !grant.leaving) {
            let first = || grants.iter().find(|it| it.ability == grant.ability && !it.leaving).map(|it| it.id);
            let triggers = self.rules.def(grant.ability).triggers.iter();
            if let Some(index) = triggers.map(|trigger| trigger.kind).position(&fires)
                && only.or_else(first) == Some(grant.id)
            {
                let triggered = Triggered { entity, grant, index, memory: memory(), cause: cause.identity };
                cascade.reactions.push(Reaction::Trigger(triggered));
            }
        }
    }

    pub fn fire_trigger(&mut self, Triggered { entity, grant, index, memory, cause }: Triggered) {
        let Some(state) = self.world.store.state(entity).filter(|state| self.world.runs_here(state, grant.ability))
        else {
            return;
        };
        let def = self.rules.def(grant.ability);
        let run = Run { id: cause, ability: grant.ability, grant: grant.id, memory, ..Run::default() };
        let frame = Frame { since: None, ..Frame::of_run(self.rules, state, &run) };
        let event_tag = run.memory.event.as_ref().and_then(|event| event.tag);
        let first = def.triggers[index].kind;
        let passes = def.triggers[index..].iter().any(|trigger| {
            let applies = match (first, trigger.kind) {
                (TriggerKind::Event(_), TriggerKind::Event(tag)) => {
                    event_tag.is_some_and(|it| self.rules.tag_matches(it, tag))
                }
                (TriggerKind::Event(_), _) | (_, TriggerKind::Event(_)) => false,
                (_, TriggerKind::TagAdded(tag)) => event_tag == Some(tag),
                (_, TriggerKind::TagPresent(tag)) => {
                    event_tag.is_none_or(|it| it == tag) && state.has_tag(self.rules, tag)
                }
                (_, TriggerKind::Granted) => event_tag.is_none(),
            };
            applies && self.scope(&frame).holds(&trigger.condition) == Some(true)
        });
        if passes {
            // A local ability must leave the replicated counts as they are.
            let local = (def.net == NetPolicy::LocalOnly).then(|| Lineage { identity: cause, ..Lineage::default() });
            let _ = self.activate(
                entity,
                Start { grant: Some(grant.id), memory: run.memory, ..Start::new(grant.ability, local) },
            );
        }
    }
}
