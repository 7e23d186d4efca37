//! One player's part of a scenario.

use portent_client::{Client, Event, Reason, Status, internal::ClientInternal};
use portent_content::internal::{Part, StepKind};
use portent_sim::{Tick, World, internal::WorldInternal};

use super::{agenda::Agenda, stage::Stage, tally::Tally, trace};
use crate::Seat;

pub(super) struct PlayerPart<'a> {
    pub member: usize,
    /// None until it connects.
    pub seat: Option<Seat>,
    orders: Agenda<'a>,
    checks: Agenda<'a>,
    tally: Tally,
    /// Whether time 0 has come for this client, which is ahead of the server.
    begun: bool,
    direction: [f32; 3],
}

impl<'a> PlayerPart<'a> {
    pub fn new(stage: &Stage<'a>, member: usize) -> Self {
        let agenda = |wanted: &dyn Fn(&StepKind) -> bool| Agenda::new(&stage.script.steps, stage.calendar, wanted);
        Self {
            member,
            seat: None,
            orders: agenda(
                &|kind| matches!(*kind, StepKind::Order { by, .. } | StepKind::Steer { by, .. } if by == member),
            ),
            checks: agenda(&|kind| matches!(*kind, StepKind::Expect { seen_by, .. } if seen_by == Some(member))),
            tally: Tally::default(),
            begun: stage.script.cast[member].part == Part::Joiner,
            direction: [0.0; 3],
        }
    }

    /// Gives the client its input for `tick`, and for any before it that it did not predict.
    pub fn act(&mut self, stage: &mut Stage<'a>, client: &mut Client, tick: Tick) {
        if !self.begun && tick >= stage.calendar.zero {
            self.listen(stage, client);
            self.begun = true;
            self.check_ready(stage, client);
        }
        while let Some(step) = self.orders.pop_due(tick) {
            match step.kind {
                StepKind::Order { order, .. } => {
                    if let Err(error) = client.command(stage.command(order)) {
                        stage.trace(tick, Some(self.member), |_| {
                            format!("cannot do the step at {}: {error}", step.line)
                        });
                    }
                }
                StepKind::Steer { direction, aim, .. } => {
                    self.direction = direction.unwrap_or(self.direction);
                    let aim = stage.aim(self.member, aim, |entity| Some(client.pose(entity)?.position));
                    client.set_movement(self.direction, aim);
                }
                _ => {}
            }
        }
    }

    /// Counts the client's events, and checks the expectations up to `tick` on what it shows now.
    pub fn observe(&mut self, stage: &mut Stage<'a>, client: &mut Client, tick: Tick) {
        self.listen(stage, client);
        let mut mirror = None;
        while let Some(step) = self.checks.pop_due(tick) {
            let world = mirror.get_or_insert_with(|| World::mirror(&stage.rules, tick, client.shown_states().cloned()));
            stage.check(step, world, &self.tally);
        }
    }

    /// Fails the steps up to `tick` of a player who has yet to join.
    pub fn miss(&mut self, stage: &mut Stage<'a>, tick: Tick) {
        let name = stage.name(self.member);
        while let Some(step) = self.orders.pop_due(tick).or_else(|| self.checks.pop_due(tick)) {
            stage.fail(&step.line, name, format_args!("{name} has not joined yet"));
        }
    }

    fn check_ready(&self, stage: &mut Stage<'a>, client: &Client) {
        let name = stage.name(self.member);
        if client.status() != Status::Playing {
            let status = client.status();
            stage.fail(
                &stage.script.line,
                name,
                format_args!("the client of {name} does not play at time 0: {status:?}"),
            );
        }
    }

    fn listen(&mut self, stage: &mut Stage<'a>, client: &mut Client) {
        let (name, line) = (stage.name(self.member), &stage.script.line);
        let me = stage.entity(self.member);
        while let Some(event) = client.poll_event() {
            stage.trace(client.tick(), Some(self.member), |stage| trace::client_event(stage, &event));
            match event {
                // No step asks for these, and either would make the expectations after it meaningless.
                Event::Diverged { entity, .. } => {
                    let entity = stage.name_of(entity);
                    stage.fail(
                        line,
                        name,
                        format_args!("what {name} has of {entity} differs from the server's checksum"),
                    );
                }
                Event::Closed { reason, .. } if !reason.is_transient() && reason != Reason::Kicked => {
                    stage.fail(line, name, format_args!("the connection of {name} was closed: {reason}"));
                }
                _ if !self.begun => {}
                Event::World(event) => self.tally.add_event(&stage.rules, &event),
                Event::Cue(cue) => self.tally.add_cue(&stage.rules, cue.entity, cue.tag, cue.phase),
                Event::Confirmed { ability, .. } => self.tally.add_verdict(me, ability, true),
                Event::Rejected { ability, .. } => self.tally.add_verdict(me, ability, false),
                Event::RolledBack { .. } => self.tally.add_rollback(me),
                _ => {}
            }
        }
    }
}
