//! Which changes to an entity can change an effect's conditions or live values.

use serde::Serialize;

use super::Links;
use crate::{
    id::*,
    rules::{EffectQuery, Node, Reading, Role, RulesData, TagHolder, each_id},
};

/// A part of an entity that can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Attribute(AttributeId),
    /// Whether it holds the tag.
    Tag(TagId),
    /// How often it holds the tag.
    TagCount(TagId),
    /// The instances, stacks and time of one effect.
    Effect(EffectId),
    /// The same, of any effect.
    Effects,
    /// Its grants, runs and held inputs.
    Abilities,
    /// Its team.
    Team,
    /// The time, and where anybody is.
    Motion,
    /// Whether it is still in the world.
    Presence,
    /// Every change, with or without a topic of its own.
    Anything,
}

/// One thing that an active effect reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Watched {
    Holder(Topic),
    Source(Topic),
}

/// Appends what the conditions and expressions in `value` read when an active effect evaluates them.
pub(super) fn collect(data: &RulesData, links: &Links, value: &impl Serialize, out: &mut Vec<Watched>) {
    each_id(value, |id| {
        if let AnyId::QueryId(query) = id {
            data.each_id_within(&query, &mut |id| {
                if let AnyId::TagId(tag) = id {
                    out.push(Watched::Holder(Topic::Tag(tag)));
                }
            });
        } else if let AnyId::ExprId(expr) = id {
            collect_node(data, links, &data[expr], out);
        }
    });
}

fn collect_node(data: &RulesData, links: &Links, node: &Node, out: &mut Vec<Watched>) {
    let topics = topics_of(links, node);
    // It is the holder that is polled on each tick, whoever's time or place is read.
    if topics.contains(&Topic::Motion) {
        out.push(Watched::Holder(Topic::Motion));
    }
    for role in node.roles() {
        match role {
            // In an effect's conditions the target is the holder, and the instigator is the source.
            Role::Holder | Role::Target => out.extend(topics.iter().copied().map(Watched::Holder)),
            Role::Source | Role::Instigator => {
                out.extend(topics.iter().copied().chain([Topic::Presence]).map(Watched::Source));
            }
            Role::Summoner => out.push(Watched::Holder(Topic::Motion)),
            Role::Nobody | Role::Named(_) => {}
        }
    }
    each_id(node, |id| {
        if let AnyId::ExprId(operand) = id {
            collect_node(data, links, &data[operand], out);
        }
    });
}

/// What the node reads of each of its roles.
fn topics_of(links: &Links, node: &Node) -> Vec<Topic> {
    let effects = |query: &EffectQuery| query.effect.map_or(Topic::Effects, Topic::Effect);
    match node {
        Node::Attribute(_, attribute, reading) => {
            // Such a value is not the stored one. It is worked out from the modifiers, whatever those read.
            let is_worked_out =
                matches!(reading, Reading::Through(_)) || links.attributes[attribute.index()].depends_on_reader;
            if is_worked_out { vec![Topic::Anything, Topic::Motion] } else { vec![Topic::Attribute(*attribute)] }
        }
        Node::HasTag(TagHolder::Role(_), tag) => vec![Topic::Tag(*tag)],
        Node::TagCount(_, tag) => vec![Topic::TagCount(*tag)],
        Node::StacksOf(_, query) | Node::Instances(_, query) => vec![effects(query)],
        Node::Remaining(_, query) => vec![effects(query), Topic::Motion],
        Node::Running(..) | Node::Granted(..) | Node::Held(_) => vec![Topic::Abilities],
        Node::Elapsed | Node::Distance(..) | Node::Grounded(_) | Node::Place(..) | Node::Speed(_) | Node::Angle(..) => {
            vec![Topic::Motion]
        }
        Node::Allies(..) => vec![Topic::Team],
        Node::Extension(_) | Node::Sees(..) => vec![Topic::Anything, Topic::Motion],
        Node::Number(_)
        | Node::Unary(..)
        | Node::Binary(..)
        | Node::If(..)
        | Node::Level
        | Node::Stacks
        | Node::Value
        | Node::Caller(_)
        | Node::Local(_)
        | Node::EventMagnitude
        | Node::EventLevel
        | Node::Snapshot(_)
        | Node::Curve(..)
        | Node::HasTag(TagHolder::Event | TagHolder::Effect | TagHolder::Reader, _)
        | Node::Same(..)
        | Node::Count(_)
        | Node::Random
        | Node::SharedRandom
        | Node::Probe(_) => Vec::new(),
    }
}
