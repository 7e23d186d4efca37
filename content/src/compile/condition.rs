//! Conditions, and queries on tags, effects and abilities.

use portent_sim::internal::{
    AbilityQuery, Condition, EffectQuery, QueryId, QueryItem, TagQuery, Test, limits::EXPRESSION_NODES,
};

use super::{Compiler, expression::Operand, tags};
use crate::{
    source::At,
    syntax::{self, Expr, items},
};

impl Compiler<'_> {
    /// One that is left out holds.
    pub(super) fn condition(&mut self, condition: Option<&syntax::Condition>) -> Condition {
        match condition {
            None => Vec::new(),
            Some(syntax::Condition::Tags(query)) => vec![Test::Tags(self.tag_query(query))],
            Some(syntax::Condition::All(parts)) => parts.iter().flat_map(|part| self.condition(Some(part))).collect(),
            Some(syntax::Condition::Expr(Expr::Text(text))) if self.is_only_a_tag(text) => {
                let help = format!("write `{{ all = [\"{}\"] }}`", text.value);
                self.problems.error(text.span, "a tag by itself is not a condition").help(help);
                vec![Test::Expr(self.id(Operand::Broken))]
            }
            Some(syntax::Condition::Expr(expr)) => match self.operand(expr) {
                Operand::Constant(truth) if truth != 0.0 => Vec::new(),
                operand => vec![Test::Expr(self.id(operand))],
            },
        }
    }

    /// For `remove_when`, `cancel_when` and `hidden_while`. An empty list switches off an inherited one, and does not always hold.
    pub(super) fn ending_condition(&mut self, condition: &Option<syntax::Condition>) -> Option<Condition> {
        match condition.as_ref()? {
            syntax::Condition::All(parts) if parts.is_empty() => None,
            condition => {
                if let syntax::Condition::Tags(query) = condition
                    && query.any.is_none()
                    && items(&query.all).is_empty()
                    && items(&query.none).is_empty()
                {
                    let help = "name a tag, or write `[]` for a condition that ends nothing";
                    self.problems.warning(query.span, "an empty query is always true").help(help);
                }
                Some(self.condition(Some(condition)))
            }
        }
    }

    fn is_only_a_tag(&self, text: &str) -> bool {
        let head = text.split('.').next().unwrap_or(text);
        text.contains('.')
            && head.starts_with(char::is_uppercase)
            && !self.is_role(head)
            && self.names.tags.index(&tags::key(text)).is_some()
    }

    pub(super) fn tag_query(&mut self, query: &At<syntax::TagQuery>) -> QueryId {
        if query.any.as_ref().is_some_and(Vec::is_empty) {
            let help = "name a tag or leave it out; to switch off an inherited key, write `[]` as its whole value";
            self.problems.warning(query.span, "an empty `any` is always true").help(help);
        }
        let before = self.data.queries.len();
        let [all, any, none] = [&query.all, &query.any, &query.none].map(|list| {
            let item = |item: &syntax::QueryItem| match item {
                syntax::QueryItem::Tag(name) => QueryItem::Tag(self.find(name)),
                syntax::QueryItem::Query(query) => QueryItem::Query(self.tag_query(query)),
            };
            items(list).iter().map(item).collect()
        });
        self.data.queries.push(TagQuery { all, any, none, exact: query.exact.unwrap_or(false) });
        self.problems.limit(query.span, "queries in this one", self.data.queries.len() - before, EXPRESSION_NODES);
        QueryId::from_index(self.data.queries.len() - 1)
    }

    pub(super) fn effect_query(&mut self, query: &syntax::EffectQuery) -> EffectQuery {
        match query {
            syntax::EffectQuery::Name(name) => EffectQuery { effect: Some(self.find(name)), ..EffectQuery::default() },
            syntax::EffectQuery::Table(filter) => EffectQuery {
                effect: filter.name.as_ref().map(|name| self.find(name)),
                cooldown: filter.cooldown.as_ref().map(|name| self.find(name)),
                tags: filter.tags.as_ref().map(|query| self.tag_query(query)),
                grants_tags: filter.grants_tags.as_ref().map(|query| self.tag_query(query)),
                source_tags: filter.source_tags.as_ref().map(|query| self.tag_query(query)),
                modifies: filter.modifies.as_ref().map(|name| self.find(name)),
            },
        }
    }

    pub(super) fn effect_queries(&mut self, queries: &[syntax::EffectQuery]) -> Vec<EffectQuery> {
        queries.iter().map(|query| self.effect_query(query)).collect()
    }

    pub(super) fn ability_query(&mut self, query: &syntax::AbilityQuery) -> AbilityQuery {
        match query {
            syntax::AbilityQuery::Name(name) => AbilityQuery::Named(self.find(name)),
            syntax::AbilityQuery::Tags(query) => AbilityQuery::Tagged(self.tag_query(query)),
        }
    }
}
