//! A cascade is one cause and all that follows from it. This keeps its queues and its limits.

use std::{collections::VecDeque, sync::Arc};

use super::{World, work};
use crate::{
    Cause, EventKind, Fault, Refusal, Rules,
    ability::{Firing, Triggered},
    attribute::PendingChange,
    expr::{Frame, Lineage, NoValue, Scope},
    id::*,
    limits,
    world::Setup,
};

/// A world that is being changed. The rules are borrowed beside it, so that they can be walked while it changes.
///
/// Its methods are spread over `ability/`, `attribute/`, `effect/` and `space/`, each of which adds its own subject.
///
/// Any action may lead to any other, so nothing holds an index across a call: effects and runs are found again by
/// their identity, and may be gone.
pub(crate) struct Sim<'a> {
    pub setup: &'a Setup,
    pub rules: &'a Rules,
    pub world: &'a mut World,
}

#[derive(Clone, Default)]
pub(crate) struct Cascade {
    /// A cause is being followed, so a further one becomes a part of it.
    running: bool,
    /// How many steps enclose the present one.
    depth: u32,
    /// How many steps it has taken.
    length: u32,
    /// It has passed a limit, and takes no more steps.
    cut: bool,
    /// Steps since the world began, which move `random()` on.
    pub steps: u64,
    /// What calls on the world derive their identity from: the extension that makes them, if one does.
    pub ambient: Option<Lineage>,
    /// Entities whose effects must be reviewed.
    pub to_review: Queue<EntityId>,
    /// Entities whose runs must look at their conditions.
    pub runs_to_check: Vec<EntityId>,
    /// Changes of attributes that are not reported yet.
    pub changes: Vec<PendingChange>,
    pub reactions: Queue<Reaction>,
}

/// Work that waits until the change that caused it is complete.
#[derive(Clone)]
pub(crate) enum Reaction {
    Wait(Firing),
    Trigger(Triggered),
    Cancel(EntityId, Identity),
    AfterChange(PendingChange, [f32; 2]),
}

/// First in, first out, but blind to what lies below its floor. While one item is handled the floor covers its
/// siblings, so its own consequences come first, and a long queue does not become a deep stack.
#[derive(Clone)]
pub(crate) struct Queue<T> {
    items: VecDeque<T>,
    floor: Floor,
    /// How many items have ever been pushed.
    tickets: u64,
}

#[derive(Clone, Copy, Default)]
struct Floor {
    /// How many items are below it.
    items: usize,
    /// The first ticket above it.
    ticket: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), floor: Floor::default(), tickets: 0 }
    }
}

impl<T> Queue<T> {
    /// Gives the item's ticket.
    pub fn push(&mut self, item: T) -> u64 {
        self.items.push_back(item);
        self.tickets += 1;
        self.tickets - 1
    }

    pub fn pop(&mut self) -> Option<T> {
        self.items.remove(self.floor.items)
    }

    /// Whether the item with this ticket, if it is still queued, is below the floor.
    pub fn is_shielded(&self, ticket: u64) -> bool {
        ticket < self.floor.ticket
    }

    /// Gives the floor as it was.
    fn raise_floor(&mut self) -> Floor {
        std::mem::replace(&mut self.floor, Floor { items: self.items.len(), ticket: self.tickets })
    }
}

impl Cascade {
    pub fn is_running(&self) -> bool {
        self.running
    }

    /// Counts something as this many steps.
    pub fn lengthen(&mut self, steps: u32) {
        self.length = self.length.saturating_add(steps);
    }
}

impl World {
    pub(crate) fn with_sim<R>(&mut self, act: impl FnOnce(&mut Sim<'_>) -> R) -> R {
        let setup = Arc::clone(&self.setup);
        act(&mut Sim { setup: &setup, rules: &setup.rules, world: self })
    }

    pub(crate) fn fault(&mut self, entity: EntityId, cause: Cause, fault: Fault) {
        self.emit(entity, Cause { spawn: self.meter.spawn, ..cause }, EventKind::Fault(fault));
    }
}

impl Sim<'_> {
    /// Runs `cause` and all that follows from it, under one limit on its length. Within a cascade it is a part of that one.
    pub fn cascade<R>(&mut self, cause: impl FnOnce(&mut Self) -> R) -> R {
        let outermost = !std::mem::replace(&mut self.world.cascade.running, true);
        let result = cause(self);
        self.settle();
        if outermost {
            let cascade = &mut self.world.cascade;
            cascade.running = false;
            cascade.length = 0;
            cascade.cut = false;
            self.world.close_account();
            self.world.reschedule();
        }
        result
    }

    /// Runs one step a level deeper, or refuses it if the cascade or the tick is past a limit. Once cut, a cascade
    /// stays cut.
    pub fn deeper<R>(
        &mut self,
        entity: EntityId,
        cause: Cause,
        step: impl FnOnce(&mut Self) -> R,
    ) -> Result<R, Refusal> {
        let cascade = &mut self.world.cascade;
        if cascade.cut || self.world.meter.is_exhausted() {
            cascade.cut = true;
            return Err(Refusal::Limit);
        }
        if cascade.depth >= limits::CASCADE_DEPTH || cascade.length >= limits::CASCADE_WORK {
            cascade.cut = true;
            self.world.fault(entity, cause, Fault::Cascade);
            return Err(Refusal::Limit);
        }
        cascade.depth += 1;
        cascade.length += 1;
        cascade.steps += 1;
        self.world.charge(entity, cause, work::STEP);
        let result = step(self);
        self.world.cascade.depth -= 1;
        Ok(result)
    }

    /// Runs `act` with all that is queued so far out of its sight.
    pub fn shielded<R>(&mut self, act: impl FnOnce(&mut Self) -> R) -> R {
        let cascade = &mut self.world.cascade;
        let review_floor = cascade.to_review.raise_floor();
        let reaction_floor = cascade.reactions.raise_floor();
        let result = act(self);
        self.world.cascade.to_review.floor = review_floor;
        self.world.cascade.reactions.floor = reaction_floor;
        result
    }

    pub fn scope<'a>(&'a self, frame: &'a Frame<'a>) -> Scope<'a> {
        Scope::new(self.world, frame)
    }

    /// Evaluates `expr` for a step, and reports a result that is not finite.
    pub fn number(&mut self, frame: &Frame<'_>, expr: ExprId) -> Result<f32, NoValue> {
        let result = self.scope(frame).finite(expr);
        if result == Err(NoValue::NotFinite) {
            self.world.fault(frame.holder, frame.cause(), Fault::NotFinite);
        }
        result
    }

    pub fn optional(&mut self, frame: &Frame<'_>, expr: Option<ExprId>) -> Result<Option<f32>, NoValue> {
        expr.map(|expr| self.number(frame, expr)).transpose()
    }
}
