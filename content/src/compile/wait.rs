//! What abilities wait for and are triggered by, and the inputs and timelines behind that.

use portent_sim::{
    InputId,
    internal::{
        EffectWatch, ExtensionKind, TimelineDef, Trigger, TriggerKind, Wait, WaitKind,
        limits::{INPUTS, PARTS},
    },
};

use super::{Compiler, expression::Range, scope::Site, summary::WaitNeed, written};
use crate::{
    source::At,
    syntax::{self, Ability, Effect, Entry, Grant, MoveOutcome, TargetOutcome, Timeline, TimelineOutcome, items},
};

impl Compiler<'_> {
    /// Inputs have no section of their own. An ability's `input`, a wait or a grant declares one by naming it.
    pub(super) fn declare_inputs(&mut self, abilities: &[Entry<Ability>], effects: &[Entry<Effect>]) {
        // Each name, and whether a press of it starts an ability.
        let mut named = Vec::new();
        for ability in abilities.iter().filter_map(|entry| entry.value.as_ref()) {
            if let Some(input) = &ability.input {
                named.push((input, true));
            }
            for wait in ability.waits() {
                if let WaitNeed::Input(input) = WaitNeed::of(&wait.kind) {
                    named.push((input, false));
                }
            }
        }
        for grant in effects.iter().filter_map(|entry| entry.value.as_ref()?.grants_abilities.as_deref()).flatten() {
            if let Grant::Table(grant) = grant
                && let Some(input) = &grant.input
            {
                named.push((input, true));
            }
        }
        let mut starts = [false; INPUTS];
        for (name, starts_one) in named {
            match self.mention::<InputId>(name).index() {
                index @ ..INPUTS => starts[index] |= starts_one,
                INPUTS => self.problems.limit(name.span, "inputs with this one", INPUTS + 1, INPUTS),
                _ => {}
            }
        }
        if !self.problems.has_errors() {
            self.warn_of_misspelt_inputs(&starts);
        }
    }

    /// A misspelling declares a new input, so it is no error. `starts` tells which inputs start an ability.
    fn warn_of_misspelt_inputs(&mut self, starts: &[bool]) {
        let inputs = || self.names.inputs.declared.iter().map(|input| &input.name).zip(starts.iter().copied());
        for (index, (name, starts_one)) in inputs().enumerate() {
            let meant = inputs().enumerate().find(|&(other_index, (other, other_starts))| {
                if starts_one == other_starts {
                    other_index < index && other.to_lowercase() == name.to_lowercase()
                } else {
                    other_starts && is_misspelling(name, other)
                }
            });
            if let Some((_, (meant, _))) = meant {
                let message = format!("this declares a new input `{}`, apart from `{}`", name.value, meant.value);
                self.problems.warning(name.span, message).help(format!("did you mean `{}`?", meant.value));
            }
        }
    }

    pub(super) fn waits(&mut self, waits: &Option<Vec<At<syntax::Wait>>>) -> Vec<Wait> {
        let wait = |wait: &At<syntax::Wait>| Wait {
            kind: self.wait_kind(wait),
            condition: self.condition(wait.if_.as_ref()),
            actions: self.block(wait.do_.as_ref()),
        };
        items(waits).iter().map(wait).collect()
    }

    fn wait_kind(&mut self, wait: &syntax::Wait) -> WaitKind {
        use syntax::WaitKind as Written;
        let syntax::Wait { kind, made, if_: _, do_: _ } = wait;
        if !matches!(kind, Written::EffectApplied(_) | Written::EffectRemoved(_) | Written::StacksChanged(_)) {
            self.refuse(written!(made), "a wait that is not for an effect");
        }
        let made = made.as_deref() == Some(&true);
        match kind {
            Written::After(time) => WaitKind::After(self.expr_in(time, Range::Time)),
            Written::Every(period) if period.is("tick") => WaitKind::EveryTick,
            Written::Every(period) => WaitKind::Every(self.expr_in(period, Range::Delay)),
            Written::Pressed(input) => WaitKind::Pressed(self.find(input)),
            Written::Released(input) => WaitKind::Released(self.find(input)),
            Written::Event(tag) => WaitKind::Event(self.find(tag)),
            Written::TagAdded(tag) => WaitKind::TagAdded(self.find(tag)),
            Written::TagRemoved(tag) => WaitKind::TagRemoved(self.find(tag)),
            Written::When(condition) => WaitKind::When(self.condition(Some(condition))),
            Written::AttributeChanged(attribute) => WaitKind::AttributeChanged(self.find(attribute)),
            Written::EffectApplied(query) => {
                WaitKind::EffectApplied(EffectWatch { query: self.effect_query(query), made })
            }
            Written::EffectRemoved(query) => {
                WaitKind::EffectRemoved(EffectWatch { query: self.effect_query(query), made })
            }
            Written::StacksChanged(query) => {
                WaitKind::StacksChanged(EffectWatch { query: self.effect_query(query), made })
            }
            Written::Target(TargetOutcome::Confirmed) => WaitKind::TargetConfirmed,
            Written::Target(TargetOutcome::Cancelled) => WaitKind::TargetCancelled,
            Written::Timeline(TimelineOutcome::BlendingOut) => WaitKind::TimelineBlendingOut,
            Written::Timeline(TimelineOutcome::Finished) => WaitKind::TimelineFinished,
            Written::Timeline(TimelineOutcome::Interrupted) => WaitKind::TimelineInterrupted,
            Written::Move(MoveOutcome::Finished) => WaitKind::MoveFinished,
            Written::Move(MoveOutcome::Landed) => WaitKind::Landed,
            Written::Extension(uses) => WaitKind::Extension(self.one_extension(uses, ExtensionKind::Wait)),
        }
    }

    pub(super) fn trigger(&mut self, trigger: &syntax::Trigger) -> Trigger {
        let trigger = match trigger {
            syntax::Trigger::Table(trigger) => trigger,
            syntax::Trigger::Word(syntax::TriggerWord::Granted) => {
                return Trigger { kind: TriggerKind::Granted, condition: Vec::new() };
            }
        };
        let kind = match &trigger.kind {
            syntax::TriggerKind::Event(tag) => TriggerKind::Event(self.find(tag)),
            syntax::TriggerKind::TagAdded(tag) => TriggerKind::TagAdded(self.find(tag)),
            syntax::TriggerKind::TagPresent(tag) => TriggerKind::TagPresent(self.find(tag)),
            syntax::TriggerKind::Granted(truth) => {
                if !truth.value {
                    self.problems.error(truth.span, "expected true").help("leave the trigger out if it is not wanted");
                }
                TriggerKind::Granted
            }
        };
        Trigger { kind, condition: self.condition(trigger.if_.as_ref()) }
    }

    pub(super) fn timelines(&mut self, timelines: &[Entry<Timeline>]) {
        self.enter(Site::Timeline);
        for Entry { name, value: timeline, .. } in timelines {
            let Some(timeline) = timeline else { continue };
            let length = self.millis(&timeline.length, Range::Delay).unwrap_or(u32::MAX);
            let within = Range::Within(0.0, length as f32 / 1000.0);
            let mark = |mark: &syntax::TimelineMark| {
                (self.millis(&mark.at, within).unwrap_or(0).min(length), self.find(&mark.event))
            };
            let mut marks: Vec<_> = items(&timeline.marks).iter().map(mark).collect();
            marks.sort_by_key(|mark| mark.0);
            self.problems.limit(name.span, "marks on this timeline", marks.len(), PARTS - 1);
            let blend_out = timeline.blend_out.as_ref().and_then(|time| self.millis(time, within)).unwrap_or(0);
            let rate = self.maybe_in(&timeline.rate, Range::Positive);
            self.data.timelines.push(TimelineDef { name: name.value.clone(), length, rate, blend_out, marks });
        }
    }
}

/// Whether two names differ only in case or by one letter, but not as `skill_q` and `skill_e` or `slot1` and `slot2` do.
fn is_misspelling(written: &str, meant: &str) -> bool {
    fn series(name: &str) -> &str {
        match name.rsplit_once('_') {
            Some((series, key)) if key.len() == 1 => series,
            _ => name.trim_end_matches(|c: char| c.is_ascii_digit()),
        }
    }
    let written = written.to_lowercase();
    let meant = meant.to_lowercase();
    written == meant
        || written.len().max(meant.len()) >= 4
            && series(&written) != series(&meant)
            && strsim::osa_distance(&written, &meant) == 1
}
