//! Conditions, and queries over tags, effects and abilities.

use super::{NoValue, Scope};
use crate::{
    Refusal, Rules,
    id::*,
    rules::{AbilityQuery, Cooldown, EffectQuery, QueryItem, Role, Test},
    state::SpecData,
    world::work,
};

impl Scope<'_> {
    /// Whether a condition holds, with its tag queries on `subject`. A test that surely fails wins over one that
    /// is unknown.
    pub(crate) fn check(&self, condition: &[Test], subject: Role) -> Result<(), Refusal> {
        let mut verdict = Ok(());
        self.world.count(condition.len(), work::TEST);
        for test in condition {
            let passed = match *test {
                Test::Tags(query) => self.shown(subject).map_err(Refusal::from).and_then(|state| {
                    self.rules().check_query(query, &|tag, exact| match state {
                        Some(state) if exact => state.exact_tag_count(tag) > 0,
                        Some(state) => state.has_tag(self.rules(), tag),
                        None => false,
                    })
                }),
                Test::Expr(expr) => match self.evaluate(expr) {
                    Ok(value) if value != 0.0 => Ok(()),
                    Err(NoValue::Unknown) => Err(Refusal::Unknown),
                    _ => Err(Refusal::Requires),
                },
            };
            match passed {
                Ok(()) => {}
                Err(Refusal::Unknown) => verdict = passed,
                Err(_) => return passed,
            }
        }
        verdict
    }

    /// Whether a condition on the holder holds, if that is known.
    pub(crate) fn holds(&self, condition: &[Test]) -> Option<bool> {
        match self.check(condition, Role::Holder) {
            Err(Refusal::Unknown) => None,
            checked => Some(checked.is_ok()),
        }
    }
}

impl Rules {
    /// Whether `held` matches a tag query. A refusal names a tag that decided it.
    pub(crate) fn check_tags(&self, query: QueryId, held: impl Iterator<Item = TagId> + Clone) -> Result<(), Refusal> {
        self.check_query(query, &|tag, exact| {
            held.clone().any(|held| if exact { held == tag } else { self.tag_matches(held, tag) })
        })
    }

    /// As [`Self::check_tags`]. `holds` says whether a tag is held: exactly that one, or else it or a descendant.
    fn check_query(&self, query: QueryId, holds: &impl Fn(TagId, bool) -> bool) -> Result<(), Refusal> {
        let query = self.def(query);
        let check = |item: &QueryItem| match *item {
            QueryItem::Query(nested) => self.check_query(nested, holds),
            QueryItem::Tag(tag) if holds(tag, query.exact) => Ok(()),
            QueryItem::Tag(tag) => Err(Refusal::MissingTag(tag)),
        };
        query.all.iter().try_for_each(check)?;
        if let Some((first, rest)) = query.any.split_first() {
            check(first).or_else(|refusal| rest.iter().find_map(|item| check(item).ok()).ok_or(refusal))?;
        }
        match query.none.iter().find(|item| check(item).is_ok()) {
            Some(QueryItem::Tag(tag)) => Err(Refusal::ForbiddenTag(*tag)),
            Some(QueryItem::Query(_)) => Err(Refusal::Requires),
            None => Ok(()),
        }
    }

    /// The first of `wanted` that one of `held` matches.
    pub(crate) fn first_match(&self, held: &[TagId], wanted: &[TagId]) -> Option<TagId> {
        wanted.iter().copied().find(|&wanted| held.iter().any(|&held| self.tag_matches(held, wanted)))
    }

    /// Whether an active `effect` keeps `ability` on cooldown.
    pub(crate) fn is_cooldown_of(&self, effect: EffectId, ability: AbilityId) -> bool {
        match self.def(ability).cooldown {
            Some(Cooldown::Time { effect: own, .. }) => effect == own,
            Some(Cooldown::Effect(own)) => {
                effect == own
                    || self.first_match(&self.linked(effect).grants_tags, &self.linked(own).grants_tags).is_some()
            }
            None => false,
        }
    }
}

impl EffectQuery {
    pub(crate) fn matches(&self, rules: &Rules, candidate: EffectId, spec: &SpecData) -> bool {
        let Self { effect, cooldown, tags, grants_tags, source_tags, modifies } = *self;
        let def = rules.def(candidate);
        let linked = rules.linked(candidate);
        let test = |query: Option<QueryId>, own: &[TagId], extra: &[TagId]| {
            query.is_none_or(|query| rules.check_tags(query, own.iter().chain(extra).copied()).is_ok())
        };
        effect.is_none_or(|effect| effect == candidate)
            && cooldown.map_or(!def.implicit, |ability| rules.is_cooldown_of(candidate, ability))
            && test(tags, &linked.tags, &spec.heritage.tags)
            && test(grants_tags, &linked.grants_tags, &[])
            && test(source_tags, &spec.source_tags, &[])
            && modifies.is_none_or(|attribute| def.modifiers.iter().any(|modifier| modifier.attribute == attribute))
    }
}

impl AbilityQuery {
    pub(crate) fn matches(self, rules: &Rules, ability: AbilityId) -> bool {
        match self {
            Self::Named(named) => named == ability,
            Self::Tagged(query) => rules.check_tags(query, rules.def(ability).tags.iter().copied()).is_ok(),
        }
    }

    /// The abilities of the game that match.
    pub(crate) fn among(self, rules: &Rules) -> impl Iterator<Item = AbilityId> {
        let range = match self {
            Self::Named(ability) => ability.index()..ability.index() + 1,
            Self::Tagged(_) => 0..rules.abilities().len(),
        };
        range.map(AbilityId::from_index).filter(move |&ability| self.matches(rules, ability))
    }
}
