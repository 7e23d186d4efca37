//! What an expression reads, which decides when it must be evaluated again and who may see its value.

use std::ops::BitOr;

use crate::rules::{Argument, Node, Role, RulesData, TagHolder, Visibility};

/// A set of the kinds of thing that are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reads(u16);

impl Reads {
    /// Something that differs between specs, but not during one.
    pub const SPEC: Self = Self(1);
    /// An entity's attributes, tags, effects or abilities.
    pub const STATE: Self = Self(1 << 1);
    /// Space or time, which change without notice.
    pub const MOTION: Self = Self(1 << 2);
    /// The spec that is reading the attribute.
    pub const READER: Self = Self(1 << 3);
    /// `shared_random()`.
    pub const LUCK: Self = Self(1 << 4);
    /// An attribute that only the server may see.
    pub const SECRET: Self = Self(1 << 5);
    /// An attribute that only its owner, or that one's allies, may see.
    pub const PRIVATE: Self = Self(1 << 6);
    /// The state of a target or an instigator.
    pub const OTHERS: Self = Self(1 << 7);
    /// Anything about the target, even just who or where it is.
    pub const TARGET: Self = Self(1 << 8);

    pub fn any_of(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// What the node itself reads, without its operands.
    pub(super) fn of_node(data: &RulesData, node: &Node) -> Self {
        let mut reads = own_reads(data, node);
        let roles = node.roles();
        if roles.contains(&Role::Target) {
            reads = reads | Self::TARGET;
        }
        let reads_state_alone = reads.any_of(Self::STATE) && !reads.any_of(Self::MOTION);
        if reads_state_alone && roles.iter().any(|role| !matches!(role, Role::Holder | Role::Source)) {
            reads = reads | Self::OTHERS;
        }
        // No effect watches a summoner, so what reads one is looked at on every tick.
        if roles.contains(&Role::Summoner) {
            reads = reads | Self::MOTION;
        }
        reads
    }
}

impl BitOr for Reads {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

fn own_reads(data: &RulesData, node: &Node) -> Reads {
    match node {
        Node::Number(_) | Node::Unary(..) | Node::Binary(..) | Node::If(..) | Node::Curve(_, Some(_)) => {
            Reads::default()
        }
        Node::Attribute(_, attribute, _) => match data.attributes[attribute.index()].visible {
            Visibility::Server => Reads::STATE | Reads::SECRET,
            Visibility::Owner | Visibility::Team => Reads::STATE | Reads::PRIVATE,
            Visibility::Everyone => Reads::STATE,
        },
        Node::HasTag(TagHolder::Reader, _) => Reads::SPEC | Reads::READER,
        Node::HasTag(TagHolder::Role(_), _)
        | Node::TagCount(..)
        | Node::StacksOf(..)
        | Node::Instances(..)
        | Node::Running(..)
        | Node::Granted(..)
        | Node::Held(_)
        | Node::Allies(..) => Reads::STATE,
        Node::Elapsed
        | Node::Remaining(..)
        | Node::Distance(..)
        | Node::Grounded(_)
        | Node::Place(..)
        | Node::Speed(_)
        | Node::Sees(..)
        | Node::Angle(..)
        | Node::Extension(_) => Reads::STATE | Reads::MOTION,
        Node::SharedRandom => Reads::SPEC | Reads::LUCK,
        Node::Level
        | Node::Stacks
        | Node::Value
        | Node::Caller(_)
        | Node::Local(_)
        | Node::EventMagnitude
        | Node::EventLevel
        | Node::Snapshot(_)
        | Node::Curve(_, None)
        | Node::HasTag(TagHolder::Event | TagHolder::Effect, _)
        | Node::Same(..)
        | Node::Count(_)
        | Node::Random
        | Node::Probe(_) => Reads::SPEC,
    }
}

impl Node {
    /// The roles that the node itself reads.
    pub(in crate::rules) fn roles(&self) -> Vec<Role> {
        match *self {
            Self::Attribute(role, ..)
            | Self::HasTag(TagHolder::Role(role), _)
            | Self::TagCount(role, _)
            | Self::StacksOf(role, _)
            | Self::Instances(role, _)
            | Self::Remaining(role, _)
            | Self::Running(role, _)
            | Self::Granted(role, _)
            | Self::Grounded(role)
            | Self::Place(role, _)
            | Self::Speed(role)
            | Self::Count(role) => vec![role],
            Self::Same(a, b) | Self::Distance(a, b) | Self::Allies(a, b) | Self::Sees(a, b) | Self::Angle(a, b) => {
                vec![a, b]
            }
            Self::Held(_) | Self::Elapsed => vec![Role::Holder],
            Self::Extension(ref call) => {
                let roles = call.arguments.iter().filter_map(|(_, argument)| match *argument {
                    Argument::Role(role) => Some(role),
                    Argument::Number(_) | Argument::Text(_) => None,
                });
                // Its code can read these two without being given them.
                roles.chain([Role::Holder, Role::Source]).collect()
            }
            Self::Number(_)
            | Self::Unary(..)
            | Self::Binary(..)
            | Self::If(..)
            | Self::Level
            | Self::Stacks
            | Self::Value
            | Self::Caller(_)
            | Self::Local(_)
            | Self::EventMagnitude
            | Self::EventLevel
            | Self::Snapshot(_)
            | Self::Curve(..)
            | Self::HasTag(TagHolder::Event | TagHolder::Effect | TagHolder::Reader, _)
            | Self::Random
            | Self::SharedRandom
            | Self::Probe(_) => Vec::new(),
        }
    }
}
