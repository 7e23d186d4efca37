//! Runs lists of actions.

use smallvec::SmallVec;

use crate::{
    CuePhase, EventKind, Fault, NewGrant, Removal, Totals,
    ability::Start,
    expr::{Frame, NoValue, RunAt},
    extension::Extension,
    id::*,
    limits,
    rules::{AbilityQuery, Action, ActionKind, EffectQuery, Role, Winner},
    state::{EventData, Num, Targets},
    world::Sim,
};

/// Whether the actions after this one run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Stop,
}

impl Sim<'_> {
    /// Each action sees all that followed from those before it.
    pub fn run_block(&mut self, frame: &mut Frame<'_>, block: Option<BlockId>) {
        self.run_counting(frame, block, &mut Totals::default());
    }

    /// As [`Self::run_block`], and adds what its `attribute` actions do to the holder to `totals`.
    pub fn run_counting(&mut self, frame: &mut Frame<'_>, block: Option<BlockId>, totals: &mut Totals) {
        self.run_actions(frame, block, totals);
    }

    fn run_actions(&mut self, frame: &mut Frame<'_>, block: Option<BlockId>, totals: &mut Totals) -> Flow {
        let Some(block) = block else { return Flow::Next };
        let lineage = frame.lineage;
        let mut flow = self.settle_and_resume(frame);
        for (index, action) in self.rules.def(block).iter().enumerate() {
            if flow == Flow::Stop {
                break;
            }
            frame.lineage = lineage.step((block.index() as u64) << 32 | index as u64);
            let ran = self.deeper(frame.holder, frame.cause(), |sim| match sim.run_action(frame, action, totals) {
                Flow::Next => sim.settle_and_resume(frame),
                Flow::Stop => Flow::Stop,
            });
            flow = ran.unwrap_or(Flow::Stop);
        }
        frame.lineage = lineage;
        flow
    }

    /// Lets consequences happen. They may have ended the frame's run, moved it on, or changed what it remembers.
    fn settle_and_resume(&mut self, frame: &mut Frame<'_>) -> Flow {
        self.settle();
        let Some(at) = frame.run else { return Flow::Next };
        match self.run(frame.holder, at.id).filter(|run| RunAt::of(run) == at && !run.suspended) {
            Some(run) => {
                frame.memory.clone_from(&run.memory);
                Flow::Next
            }
            None => Flow::Stop,
        }
    }

    /// Runs an action that goes to nobody, or hands one that has recipients to [`Self::address`].
    fn run_action(&mut self, frame: &mut Frame<'_>, action: &Action, totals: &mut Totals) -> Flow {
        match &action.kind {
            ActionKind::Let { name, value } => {
                let value = match self.number(frame, *value) {
                    Err(NoValue::NotFinite) => return Flow::Next,
                    value => value.map_or(Num::UNKNOWN, Num::new),
                };
                if !frame.memory.locals.set(*name, value) {
                    self.world.fault(frame.holder, frame.cause(), Fault::Limit);
                }
                self.remember(frame);
            }
            ActionKind::Find(find) => {
                frame.memory.targets = self.find(frame, find);
                self.remember(frame);
            }
            ActionKind::Summon(summon) => {
                frame.memory.targets = self.summon_from(frame, action.to, summon);
                self.remember(frame);
            }
            ActionKind::If { condition, then, otherwise } => {
                let Some(holds) = self.scope(frame).holds(condition) else {
                    if self.pass_over(frame, [*then, *otherwise]) {
                        return Flow::Next;
                    }
                    self.suspend(frame);
                    return Flow::Stop;
                };
                return self.run_actions(frame, if holds { *then } else { *otherwise }, totals);
            }
            ActionKind::Go(state) => self.go(frame, *state),
            ActionKind::Commit { cost, cooldown } => {
                return if self.commit_or_end(frame, *cost, *cooldown) { Flow::Next } else { Flow::Stop };
            }
            ActionKind::Play { timeline, rate, outlives } => self.play(frame, *timeline, *rate, *outlives),
            ActionKind::Finish(winner) => {
                let team = match *winner {
                    None => None,
                    Some(Winner::Team(team)) => Some(team),
                    Some(Winner::TeamOf(role)) => {
                        self.scope(frame).state_of(role).ok().flatten().and_then(|it| it.team)
                    }
                };
                let _ = self.world.finish(team);
            }
            ActionKind::End => {
                if let Some(run) = frame.run {
                    self.end_run(frame.holder, run.id, false);
                }
            }
            ActionKind::Attribute { .. }
            | ActionKind::Apply { .. }
            | ActionKind::Remove { .. }
            | ActionKind::Adjust { .. }
            | ActionKind::AddTag(_)
            | ActionKind::RemoveTag(_)
            | ActionKind::Event { .. }
            | ActionKind::Cue { .. }
            | ActionKind::Activate { .. }
            | ActionKind::Cancel(_)
            | ActionKind::Grant { .. }
            | ActionKind::Revoke(_)
            | ActionKind::Move(_)
            | ActionKind::Spawn(_)
            | ActionKind::Despawn
            | ActionKind::Become(_)
            | ActionKind::JoinTeam(_)
            | ActionKind::Extension(_) => self.address(frame, action, totals),
        }
        Flow::Next
    }

    /// Lets a client go on past a branch that it cannot choose, if neither side changes its own entity. Whatever a side
    /// might have set is unknown from then on. Returns whether it may.
    pub fn pass_over(&mut self, frame: &mut Frame<'_>, sides: [Option<BlockId>; 2]) -> bool {
        let Some(own) = self.world.own else { return false };
        let links = self.rules.links();
        let reaches = sides.into_iter().flatten().map(|side| &links.blocks[side.index()]);
        let is_own = |role: &Role| match role {
            Role::Target if frame.focus.is_none() => frame.memory.targets.entities.contains(&own),
            _ => self.scope(frame).role(*role) == Ok(Some(own)),
        };
        if reaches.clone().any(|reach| reach.steers || reach.roles.iter().any(is_own)) {
            return false;
        }
        for reach in reaches {
            if reach.replaces_targets {
                frame.memory.targets = Targets { unknown: true, ..Targets::default() };
            }
            for &name in &reach.locals {
                frame.memory.locals.set(name, Num::UNKNOWN);
            }
        }
        self.remember(frame);
        true
    }

    /// Runs an action on each entity that it goes to. A client leaves what it cannot tell to the server.
    fn address(&mut self, frame: &Frame<'_>, action: &Action, totals: &mut Totals) {
        let scope = self.scope(frame);
        let (Ok(to), Ok(source)) = (scope.role(action.to), scope.role(action.from)) else { return };
        let recipients = match action.to {
            Role::Target if frame.focus.is_none() => frame.memory.targets.entities.clone(),
            _ => to.into_iter().collect(),
        };
        // A cue for a target that is only a point shows at that point.
        if let (ActionKind::Cue { tag, magnitude }, Some(point)) = (&action.kind, frame.memory.targets.point)
            && action.to == Role::Target
            && recipients.is_empty()
            && let Ok(magnitude) = self.optional(frame, *magnitude)
        {
            let tag = *tag;
            let magnitude = magnitude.unwrap_or(0.0);
            let place = Some(point.get());
            self.world.emit(
                frame.holder,
                frame.cause(),
                EventKind::Cue { tag, phase: CuePhase::Burst, magnitude, place },
            );
        }
        for (index, &entity) in recipients.iter().enumerate() {
            if index > 0 {
                self.settle();
            }

            let mut frame = frame.step(entity.get().into());
            if action.to == Role::Target || matches!(action.kind, ActionKind::Extension(_)) {
                frame.focus = Some(entity);
            }
            // A client has no slot for other entities, and leaves them to the server. An entity that has despawned
            // keeps its slot, so that its projectiles can still show cues and launch others.
            if self.world.store.slot(entity).is_some() {
                let _ = self.act(&frame, &action.kind, entity, source, totals);
            }
        }
    }

    /// Runs an action on one of its recipients.
    fn act(
        &mut self,
        frame: &Frame<'_>,
        kind: &ActionKind,
        entity: EntityId,
        source: Option<EntityId>,
        totals: &mut Totals,
    ) -> Result<(), NoValue> {
        let cause = crate::Cause { source, key: frame.lineage.key_of(source), ..frame.cause() };
        match kind {
            ActionKind::Attribute { attribute, operation, magnitude } => {
                let magnitude = self.number(frame, *magnitude)?;
                let done = self.modify(&frame.on(entity, source), &[(*attribute, *operation, magnitude)]);
                if entity == frame.holder {
                    for (attribute, amount) in done.iter() {
                        totals.add(attribute, amount);
                    }
                }
            }
            ActionKind::Apply { effect, stacks, passed } => {
                let stacks = self.optional(frame, *stacks)?.map_or(1, |stacks| (stacks as u32).min(limits::STACKS));
                if stacks > 0 {
                    let _ = self.apply_from(frame, *effect, entity, source, passed, stacks);
                }
            }
            ActionKind::Remove { effects, stacks, count, newest_first } => {
                let stacks = self.optional(frame, *stacks)?.map_or(u32::MAX, |stacks| stacks as u32);
                let count = self.optional(frame, *count)?.map_or(usize::MAX, |count| count as usize);
                let mut matching = self.matching(entity, effects);
                if *newest_first {
                    matching.reverse();
                }
                for (id, _) in matching.into_iter().take(count) {
                    self.remove_stacks(entity, id, stacks, Removal::Removed);
                }
            }
            ActionKind::Adjust { effects, remaining } => self.adjust(frame, entity, effects, *remaining)?,
            ActionKind::AddTag(tag) => self.add_tag(entity, *tag, true, cause),
            ActionKind::RemoveTag(tag) => self.remove_tag(entity, *tag, true, cause),
            ActionKind::Event { tag, magnitude, passed } => {
                let magnitude = self.magnitude(frame, *magnitude)?;
                let heritage = self.pass_on(frame, passed)?;
                let event = EventData { tag: Some(*tag), instigator: source, magnitude, heritage };
                self.send(frame, entity, &event, &frame.memory.targets);
            }
            ActionKind::Cue { tag, magnitude } => {
                let magnitude = self.optional(frame, *magnitude)?.unwrap_or(0.0);
                self.burst(&Frame { source, ..frame.clone() }, self.cue_holder(frame, entity), *tag, magnitude);
            }
            ActionKind::Activate { abilities, magnitude } => {
                let magnitude = self.magnitude(frame, *magnitude)?;
                let event = EventData { tag: None, instigator: source, magnitude, heritage: frame.heritage() };
                self.activate_all(frame, entity, *abilities, &event);
            }
            ActionKind::Cancel(abilities) => {
                let rules = self.rules;
                let _ = self.cancel_runs(entity, |run| abilities.matches(rules, run.ability));
            }
            ActionKind::Grant { abilities, level } => {
                let rules = self.rules;
                let level = self.optional(frame, *level)?.unwrap_or(1.0);
                for ability in abilities.among(rules) {
                    let _ = self.grant(
                        frame,
                        entity,
                        NewGrant::new(ability).level(level).source_object(frame.source_object),
                        None,
                    );
                }
            }
            ActionKind::Revoke(abilities) => {
                let rules = self.rules;
                self.revoke(entity, cause, |grant| abilities.matches(rules, grant.ability));
            }
            ActionKind::Move(motion) => self.start_move(frame, entity, source, motion)?,
            ActionKind::Spawn(launch) => self.launch_from(frame, entity, launch)?,
            ActionKind::Despawn => self.dismiss(entity, cause),
            ActionKind::Become(archetype) => _ = self.change_body(frame, entity, *archetype),
            ActionKind::JoinTeam(team) => self.change_team(entity, Some(*team)),
            ActionKind::Extension(call) => {
                if let Some(Extension::Action(action)) = self.setup.extension(call) {
                    self.with_scope(&Frame { source, ..frame.clone() }, Some(call), |scope| action(scope));
                }
            }
            // These go to nobody, or set the targets, so `run_action` has run them.
            ActionKind::Let { .. }
            | ActionKind::If { .. }
            | ActionKind::Find(_)
            | ActionKind::Summon(_)
            | ActionKind::Go(_)
            | ActionKind::Play { .. }
            | ActionKind::Commit { .. }
            | ActionKind::Finish(_)
            | ActionKind::End => {}
        }
        Ok(())
    }

    /// The magnitude of an event, which a client may send on without knowing.
    fn magnitude(&mut self, frame: &Frame<'_>, magnitude: Option<ExprId>) -> Result<Num, NoValue> {
        match self.optional(frame, magnitude) {
            Err(NoValue::Unknown) => Ok(Num::UNKNOWN),
            value => Ok(Num::new(value?.unwrap_or(0.0))),
        }
    }

    /// Nobody watches an entity that has despawned, so its spawn's cue shows on the target.
    fn cue_holder(&self, frame: &Frame<'_>, entity: EntityId) -> EntityId {
        if self.world.store.state(entity).is_some() {
            return entity;
        }
        frame.memory.targets.entities.first().copied().unwrap_or(entity)
    }

    fn adjust(
        &mut self,
        frame: &Frame<'_>,
        entity: EntityId,
        effects: &EffectQuery,
        remaining: ExprId,
    ) -> Result<(), NoValue> {
        for (id, _) in self.matching(entity, effects) {
            let left = self.world.effect(crate::EffectHandle::new(entity, id)).and_then(|effect| effect.remaining());
            if let Some(value) = left {
                let seconds = self.number(&Frame { value, ..frame.clone() }, remaining)?;
                self.set_remaining(entity, id, seconds);
            }
        }
        Ok(())
    }

    /// A name is tried even if it is not granted, so that the refusal is reported.
    fn activate_all(&mut self, frame: &Frame<'_>, entity: EntityId, abilities: AbilityQuery, event: &EventData) {
        let Some(state) = self.world.store.state(entity) else { return };
        let chosen = abilities
            .among(self.rules)
            .filter(|&it| matches!(abilities, AbilityQuery::Named(_)) || state.is_granted(it));
        for ability in chosen.collect::<SmallVec<[_; 4]>>() {
            let mut start = Start::new(ability, Some(frame.lineage));
            start.memory.event = Some(event.clone());
            start.memory.targets = frame.memory.targets.clone();
            let _ = self.activate(entity, start);
        }
    }
}
