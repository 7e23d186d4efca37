//! Tells a wrong prediction from one that merely lacked the server's news.

use portent_sim::{
    Rules,
    internal::{ActiveEffect, AttributeState, Avatar, EntityState, Playing, Run, TagCount},
};

use super::is_local;
use crate::Difference;

/// Whether the two are equal but for the `local_only` runs, which the server never has.
pub(super) fn same(rules: &Rules, predicted: &EntityState, actual: &EntityState) -> bool {
    if !predicted.runs.iter().any(|run| is_local(rules, run.ability)) {
        return predicted == actual;
    }
    let mut shared = predicted.clone();
    shared.runs.retain(|run| !is_local(rules, run.ability));
    shared == *actual
}

/// The first value that the client itself changed since `base`, and to something other than the server has.
pub(super) fn misprediction(
    rules: &Rules,
    base: &EntityState,
    predicted: &EntityState,
    actual: &EntityState,
) -> Option<Difference> {
    // Every field counts in `same`. Those passed over here cause a replay too, but a player sees nothing of them, so
    // they are not reported as a rollback.
    let EntityState {
        id: _,
        archetype: _,
        team: _,
        summoner: _,
        route: _,
        owned: _,
        salt: _,
        attributes,
        tags,
        effects,
        cues: _,
        grants: _,
        counts: _,
        runs,
        inputs: _,
        timeline,
        avatar,
        extension_slots: _,
    } = predicted;
    let states = States { base, predicted, actual };
    states
        .attribute(attributes)
        .or_else(|| states.tag(tags))
        .or_else(|| states.effect(effects))
        .or_else(|| states.run(rules, runs))
        .or_else(|| states.timeline(*timeline))
        .or_else(|| states.position((*avatar)?))
}

/// The three states that are compared. Each method takes one part of the predicted state.
struct States<'a> {
    base: &'a EntityState,
    predicted: &'a EntityState,
    actual: &'a EntityState,
}

impl States<'_> {
    /// Whether the client changed this value itself, and to something other than the server has.
    fn wrong<T: PartialEq>(&self, value: impl Fn(&EntityState) -> T) -> bool {
        let predicted = value(self.predicted);
        predicted != value(self.base) && predicted != value(self.actual)
    }

    fn attribute(&self, attributes: &[AttributeState]) -> Option<Difference> {
        attributes.iter().find_map(|attribute| {
            let current = |state: &EntityState| state.attribute(attribute.id).map(|attribute| attribute.current);
            let predicted = attribute.current.known()?;
            let actual = current(self.actual)?.known()?;
            self.wrong(current).then_some(Difference::Attribute { attribute: attribute.id, predicted, actual })
        })
    }

    fn tag(&self, tags: &[TagCount]) -> Option<Difference> {
        let mut tags = tags.iter().chain(&self.base.tags).map(|held| held.tag);
        let count = |state: &EntityState, tag| state.tags.iter().find(|held| held.tag == tag).map(|held| held.count);
        tags.find(|&tag| self.wrong(|state| count(state, tag))).map(Difference::Tag)
    }

    fn effect(&self, effects: &[ActiveEffect]) -> Option<Difference> {
        let visible = |effect: &ActiveEffect| {
            let ActiveEffect {
                id: _,
                def: _,
                spec: _,
                stacks,
                renewals: _,
                started: _,
                timer,
                stack_ends: _,
                period: _,
                magnitudes: _,
                pools: _,
                inhibited,
                frozen: _,
                children: _,
            } = *effect;
            (stacks, timer, inhibited)
        };
        let mut effects = effects.iter().chain(&self.base.effects);
        let wrong = effects.find(|effect| self.wrong(|state| state.effect(effect.id).map(visible)))?;
        Some(Difference::Effect(wrong.def))
    }

    fn run(&self, rules: &Rules, runs: &[Run]) -> Option<Difference> {
        let runs = runs.iter().chain(&self.base.runs);
        runs.filter(|run| !is_local(rules, run.ability) && !self.predicted.run(run.id).is_some_and(|run| run.suspended))
            .find(|run| self.wrong(|state| state.run(run.id).map(|run| run.state)))
            .map(|run| Difference::Ability(run.ability))
    }

    fn timeline(&self, timeline: Option<Playing>) -> Option<Difference> {
        let visible = |timeline: Option<Playing>| timeline.map(|playing| (playing.timeline, playing.started));
        let predicted = visible(timeline);
        let is_wrong = predicted != visible(self.base.timeline) && predicted != visible(self.actual.timeline);
        is_wrong.then_some(Difference::Timeline)
    }

    fn position(&self, avatar: Avatar) -> Option<Difference> {
        let predicted = avatar.position.get();
        let actual = self.actual.avatar?.position.get();
        let error = (0..3).map(|axis| (predicted[axis] - actual[axis]).powi(2)).sum::<f32>().sqrt();
        let is_wrong = self.wrong(|state| state.avatar.map(|avatar| avatar.position));
        (is_wrong && error.is_finite()).then_some(Difference::Position { error })
    }
}
