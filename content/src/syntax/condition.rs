//! Expressions, conditions and queries.

use super::*;

either! {
    /// A number, true or false, or an expression such as "8s * (1 - source.haste)". Times are in seconds.
    pub enum Expr {
        Number(At<f32>),
        Text(Text),
        Truth(At<bool>),
    }

    /// A tag query on the holder, an expression, or a list of these that must all hold.
    pub enum Condition {
        Tags(At<TagQuery>),
        Expr(Expr),
        All(Vec<Condition>),
    }

    /// A tag, or a nested query.
    pub enum QueryItem {
        Tag(Text),
        Query(At<TagQuery>),
    }

    /// An effect's name, or a table whose keys must all match.
    pub enum EffectQuery {
        Name(Text),
        Table(EffectFilter),
    }

    /// An ability's name, or a query on abilities' tags.
    pub enum AbilityQuery {
        Name(Text),
        Tags(At<TagQuery>),
    }
}

table! {
    /// A test of tags. A key that is left out is true.
    pub struct TagQuery {
        /// Each of these must match.
        all: Option<Vec<QueryItem>>,
        /// One of these at least must match.
        any: Option<Vec<QueryItem>>,
        /// None of these may match.
        none: Option<Vec<QueryItem>>,
        /// Ignores the hierarchy, so that holding `A.B` does not match `A`.
        exact: Option<bool>,
    }

    /// Picks effects. Every key that is given must match.
    pub struct EffectFilter {
        /// The effect's name.
        name: Option<Text>,
        /// Whatever keeps this ability on cooldown.
        cooldown: Option<Text>,
        /// A query on the tags that describe the effect.
        tags: Option<At<TagQuery>>,
        /// A query on the tags that the effect grants.
        grants_tags: Option<At<TagQuery>>,
        /// A query on the tags that the source had when the spec was made.
        source_tags: Option<At<TagQuery>>,
        /// An attribute that the effect has a modifier on.
        modifies: Option<Text>,
    }
}

/// Uses of extensions by name, each with its arguments by name.
pub type Extensions = At<Entries<Entries<Expr>>>;

impl Expr {
    pub fn span(&self) -> Span {
        match self {
            Self::Number(At { span, .. }) | Self::Text(At { span, .. }) | Self::Truth(At { span, .. }) => *span,
        }
    }

    /// Whether it is just this word.
    pub fn is(&self, word: &str) -> bool {
        matches!(self, Self::Text(text) if text.value == word)
    }
}
