//! Tells a wrong prediction from one that merely lacked the server's news.

use portent_sim::{
    Rules,
    internal::{EntityState, Point},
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
    let states = States { base, predicted, actual };
    let attribute = predicted.attributes.iter().find_map(|attribute| {
        let current = |state: &EntityState| state.attribute(attribute.id).map(|attribute| attribute.current);
        let (predicted, actual) = (attribute.current.known()?, current(actual)?.known()?);
        states.wrong(current).then_some(Difference::Attribute { attribute: attribute.id, predicted, actual })
    });
    attribute.or_else(|| states.tag()).or_else(|| states.effect()).or_else(|| states.run(rules)).or_else(|| {
        let timeline = |state: &EntityState| state.timeline.map(|playing| (playing.timeline, playing.started));
        states.wrong(timeline).then_some(Difference::Timeline).or_else(|| states.position())
    })
}

struct States<'a> {
    base: &'a EntityState,
    predicted: &'a EntityState,
    actual: &'a EntityState,
}

impl States<'_> {
    fn wrong<T: PartialEq>(&self, value: impl Fn(&EntityState) -> T) -> bool {
        let predicted = value(self.predicted);
        predicted != value(self.base) && predicted != value(self.actual)
    }

    fn tag(&self) -> Option<Difference> {
        let mut tags = self.predicted.tags.iter().chain(&self.base.tags).map(|held| held.tag);
        let count = |state: &EntityState, tag| state.tags.iter().find(|held| held.tag == tag).map(|held| held.count);
        tags.find(|&tag| self.wrong(|state| count(state, tag))).map(Difference::Tag)
    }

    fn effect(&self) -> Option<Difference> {
        let mut effects = self.predicted.effects.iter().chain(&self.base.effects);
        let shown =
            |state: &EntityState, id| state.effect(id).map(|effect| (effect.stacks, effect.timer, effect.inhibited));
        effects.find(|effect| self.wrong(|state| shown(state, effect.id))).map(|effect| Difference::Effect(effect.def))
    }

    fn run(&self, rules: &Rules) -> Option<Difference> {
        let runs = self.predicted.runs.iter().chain(&self.base.runs);
        runs.filter(|run| !is_local(rules, run.ability) && !self.predicted.run(run.id).is_some_and(|run| run.suspended))
            .find(|run| self.wrong(|state| state.run(run.id).map(|run| run.state)))
            .map(|run| Difference::Ability(run.ability))
    }

    fn position(&self) -> Option<Difference> {
        let position = |state: &EntityState| state.avatar.map(|avatar| avatar.position);
        let [predicted, actual] = [position(self.predicted)?, position(self.actual)?].map(Point::get);
        let error = (0..3).map(|axis| (predicted[axis] - actual[axis]).powi(2)).sum::<f32>().sqrt();
        (self.wrong(position) && error.is_finite()).then_some(Difference::Position { error })
    }
}
