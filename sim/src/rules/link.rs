//! What follows from the rules, worked out once so that a tick need not.

use std::ops::BitOr;

use serde::Serialize;

use super::{
    AbilityDef, ActionKind, Argument, Binary, Bound, ComponentDef, Condition, EffectDef, EffectQuery, Lifetime, Node,
    Reading, Role, RulesData, RulesError, TagHolder, Test, Visibility, WaitKind, each_id,
    validate::{bounds_cycle, too_many_snapshots},
};
use crate::{id::*, limits};

/// What an expression reads, which decides when it must be evaluated again and who may see its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reads(u16);

impl Reads {
    /// Something that differs between specs, but not during one.
    pub const SPEC: Self = Self(1);
    /// An entity's attributes, tags, effects or abilities.
    pub const STATE: Self = Self(1 << 1);
    /// Space or time, which change without notice.
    pub const MOTION: Self = Self(1 << 2);
    pub const READER: Self = Self(1 << 3);
    pub const LUCK: Self = Self(1 << 4);
    /// An attribute that only the server may see.
    pub const SECRET: Self = Self(1 << 5);
    /// An attribute that only its owner may see.
    pub const PRIVATE: Self = Self(1 << 6);
    /// The state of a target or an instigator.
    pub const OTHERS: Self = Self(1 << 7);
    /// Anything about the target, even just who or where it is.
    pub const TARGET: Self = Self(1 << 8);

    pub fn any_of(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Reads {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Links {
    /// For each tag, the index after its last descendant.
    pub tag_ends: Vec<u32>,
    pub reads: Vec<Reads>,
    pub attributes: Vec<AttributeLinks>,
    pub effects: Vec<EffectLinks>,
    pub abilities: Vec<AbilityLinks>,
    /// For each spawn, the snapshots that it carries: its own, and those of the effects and spawns that come of it,
    /// each with the effect that reads it.
    pub spawn_snapshots: Vec<Vec<(Option<EffectId>, SnapshotId)>>,
    /// The tags that some `source_tags` query asks about. A spec remembers no others.
    pub watched_source_tags: Vec<TagId>,
    /// Whether anything uses `shared_random()`. If not, commits are not counted and no luck is stored.
    pub luck: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AttributeLinks {
    /// Higher than that of each attribute that bounds it.
    pub rank: u8,
    /// The attributes that it bounds.
    pub bounds: Vec<AttributeId>,
    /// Whether some modifier on it asks who is reading.
    pub depends_on_reader: bool,
}

#[derive(Debug, Default)]
pub(crate) struct EffectLinks {
    pub tags: Vec<TagId>,
    pub grants_tags: Vec<TagId>,
    /// Caller values that it reads and has no default for.
    pub needs: Vec<CallerId>,
    pub snapshots: Vec<SnapshotId>,
    /// Whether it holds modifiers, as a lasting effect without a period does.
    pub holds_modifiers: bool,
    /// What its modifiers read, all together and one by one.
    pub reads: Reads,
    pub modifier_reads: Vec<Reads>,
    /// The current values that each held modifier follows: the modified attribute, then the one read.
    pub follows: Vec<(AttributeId, Role, AttributeId)>,
    /// Whether a component may inhibit or remove it.
    pub conditional: bool,
    /// Whether a component may refuse, suppress or block something.
    pub opposes: bool,
    /// Whether it must be looked at on every tick.
    pub restless: bool,
}

impl EffectLinks {
    /// Whether its held modifiers follow an entity's state.
    pub fn is_live(&self) -> bool {
        self.holds_modifiers && self.reads.any_of(Reads::STATE)
    }

    /// Whether it must be reviewed when its holder or its source changes.
    pub fn is_reactive(&self) -> bool {
        self.conditional || self.is_live()
    }
}

#[derive(Debug, Default)]
pub(crate) struct AbilityLinks {
    /// Whether it watches something that changes without notice.
    pub restless: bool,
    /// The names that may hold an attribute which its owner may not see, or something made of one.
    pub secret_locals: Vec<LocalId>,
    /// Whether it has a wait for the player's choice of target.
    pub waits_for_target: bool,
    /// The parts of its `requires` that judge the target, and those that do not.
    pub requires_of_target: Condition,
    pub requires_of_holder: Condition,
}

pub(super) fn link(data: &mut RulesData) -> Result<Links, RulesError> {
    for effect in &mut data.effects {
        effect.components.sort_by_key(ComponentDef::rank);
    }
    let data = &*data;
    let mut links = Links { tag_ends: tag_ends(data), attributes: bounds(data)?, ..Links::default() };
    for node in &data.exprs {
        links.reads.push(node_reads(data, node) | others(node) | target(node) | links.reads_of(node));
    }
    links.luck = links.reads.iter().any(|reads| reads.any_of(Reads::LUCK));
    links.effects = data.effects.iter().map(|effect| links.effect(data, effect)).collect();
    for (effect, linked) in data.effects.iter().zip(&links.effects) {
        for (modifier, reads) in effect.modifiers.iter().zip(&linked.modifier_reads) {
            links.attributes[modifier.attribute.index()].depends_on_reader |=
                linked.holds_modifiers && reads.any_of(Reads::READER);
        }
    }
    links.abilities = data.abilities.iter().map(|ability| links.ability(data, ability)).collect();
    links.spawn_snapshots = (0..data.spawns.len()).map(|spawn| links.spawn(data, SpawnId::from_index(spawn))).collect();
    let effects = data.effects.iter().zip(&links.effects).map(|(def, linked)| (&def.name, linked.snapshots.len()));
    let spawns = data.spawns.iter().zip(&links.spawn_snapshots).map(|(def, carried)| (&def.name, carried.len()));
    if let Some((name, _)) = effects.chain(spawns).find(|carrier| carrier.1 > limits::CARRIED) {
        return Err(too_many_snapshots(name));
    }
    links.watched_source_tags = watched_source_tags(data);
    Ok(links)
}

impl Links {
    /// What the expressions directly in `value` read.
    pub fn reads_of(&self, value: &impl Serialize) -> Reads {
        let mut reads = Reads::default();
        each_id(value, |id| {
            if let AnyId::ExprId(id) = id {
                reads = reads | self.reads[id.index()];
            }
        });
        reads
    }

    fn effect(&self, data: &RulesData, effect: &EffectDef) -> EffectLinks {
        let mut linked = EffectLinks {
            holds_modifiers: effect.lifetime != Lifetime::Instant && effect.period.is_none(),
            modifier_reads: effect.modifiers.iter().map(|modifier| self.reads_of(modifier)).collect(),
            reads: self.reads_of(&effect.modifiers),
            ..EffectLinks::default()
        };
        data.each_id_within(effect, &mut |id| match id {
            AnyId::SnapshotId(id) => linked.snapshots.push(id),
            AnyId::ExprId(id) => {
                if let Node::Caller(name) = data.exprs[id.index()] {
                    linked.needs.push(name);
                }
            }
            _ => {}
        });
        linked.needs.retain(|name| effect.caller_defaults.iter().all(|default| default.0 != *name));
        sort_unique(&mut linked.needs);
        sort_unique(&mut linked.snapshots);
        if linked.holds_modifiers {
            linked.restless = linked.reads.any_of(Reads::MOTION);
            for modifier in &effect.modifiers {
                follows(data, modifier, &mut |role, read, reading| {
                    let earlier_channel = matches!(reading, Reading::Through(channel) if channel < modifier.channel);
                    if !(earlier_channel && read == modifier.attribute) {
                        linked.follows.push((modifier.attribute, role, read));
                    }
                });
            }
        }
        for component in &effect.components {
            match component {
                ComponentDef::Tags(tags) => linked.tags.extend(&tags.0),
                ComponentDef::GrantsTags(tags) => linked.grants_tags.extend(&tags.0),
                ComponentDef::ActiveWhile(_) | ComponentDef::RemoveWhen(_) | ComponentDef::NeedsSource(_) => {
                    linked.conditional = true;
                    linked.restless |= self.reads_of(component).any_of(Reads::MOTION);
                }
                ComponentDef::BlocksAbilities(_)
                | ComponentDef::BlocksInputs(_)
                | ComponentDef::ImmuneTo(_)
                | ComponentDef::Suppresses(_) => linked.opposes = true,
                ComponentDef::Extension(_) => (linked.conditional, linked.opposes) = (true, true),
                _ => {}
            }
        }
        linked
    }

    fn ability(&self, data: &RulesData, ability: &AbilityDef) -> AbilityLinks {
        // A run hears of changes to its own entity alone.
        let unheard = |condition: &Condition| self.reads_of(condition).any_of(Reads::MOTION | Reads::OTHERS);
        let mut waits = ability.states.iter().flat_map(|state| &state.waits).chain(&ability.always);
        let waits_for_target = waits.clone().any(|wait| wait.kind == WaitKind::TargetConfirmed);
        let restless = ability.cancel_when.as_ref().is_some_and(unheard)
            || waits.any(|wait| match &wait.kind {
                WaitKind::When(condition) => unheard(condition),
                WaitKind::Extension(_) => true,
                _ => false,
            });
        let mut lets = Vec::new();
        data.each_id_within(ability, &mut |id| {
            let AnyId::BlockId(block) = id else { return };
            lets.extend(data[block].iter().filter_map(|action| match action.kind {
                ActionKind::Let { name, value } => Some((name, value)),
                _ => None,
            }));
        });
        let mut secret_locals = Vec::new();
        while let Some(&(name, _)) = lets.iter().find(|(name, value)| {
            let reads = self.reads[value.index()];
            let mut secret = reads.any_of(Reads::SECRET) || reads.any_of(Reads::PRIVATE) && reads.any_of(Reads::OTHERS);
            data.each_id_within(value, &mut |id| {
                secret |= matches!(id, AnyId::LocalId(it) if secret_locals.contains(&it))
            });
            secret && !secret_locals.contains(name)
        }) {
            secret_locals.push(name);
        }
        let (requires_of_target, requires_of_holder) =
            conjuncts(data, &ability.requires).into_iter().partition(|test| self.reads_of(test).any_of(Reads::TARGET));
        AbilityLinks { restless, secret_locals, waits_for_target, requires_of_target, requires_of_holder }
    }

    fn spawn(&self, data: &RulesData, first: SpawnId) -> Vec<(Option<EffectId>, SnapshotId)> {
        let (mut snapshots, mut spawns, mut next) = (Vec::new(), vec![first], 0);
        // Spawns may launch each other. Beyond a chain of this length they take their snapshots afresh.
        while let Some(&spawn) = spawns.get(next).filter(|_| next < limits::NESTING) {
            next += 1;
            data.each_id_within(&data[spawn], &mut |id| match id {
                AnyId::SnapshotId(id) => snapshots.push((None, id)),
                AnyId::EffectId(effect) => {
                    snapshots.extend(self.effects[effect.index()].snapshots.iter().map(|&id| (Some(effect), id)));
                }
                AnyId::SpawnId(id) if !spawns.contains(&id) => spawns.push(id),
                _ => {}
            });
        }
        snapshots.retain(|carried| !data[carried.1].of_target);
        sort_unique(&mut snapshots);
        snapshots
    }
}

fn node_reads(data: &RulesData, node: &Node) -> Reads {
    match node {
        Node::Number(_) | Node::Unary(..) | Node::Binary(..) | Node::If(..) | Node::Curve(_, Some(_)) => {
            Reads::default()
        }
        Node::Attribute(_, attribute, _) => match data.attributes[attribute.index()].visible {
            Visibility::Server => Reads::STATE | Reads::SECRET,
            Visibility::Owner => Reads::STATE | Reads::PRIVATE,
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
        Node::Elapsed | Node::Remaining(..) | Node::Distance(..) | Node::Grounded(_) | Node::Extension(_) => {
            Reads::STATE | Reads::MOTION
        }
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

fn others(node: &Node) -> Reads {
    let roles = match *node {
        Node::Attribute(role, ..)
        | Node::HasTag(TagHolder::Role(role), _)
        | Node::TagCount(role, _)
        | Node::StacksOf(role, _)
        | Node::Instances(role, _)
        | Node::Running(role, _)
        | Node::Granted(role, _) => [role; 2],
        Node::Allies(a, b) => [a, b],
        _ => return Reads::default(),
    };
    if roles.iter().all(|role| matches!(role, Role::Holder | Role::Source)) { Reads::default() } else { Reads::OTHERS }
}

fn target(node: &Node) -> Reads {
    let names_target = match *node {
        Node::Attribute(role, ..)
        | Node::HasTag(TagHolder::Role(role), _)
        | Node::TagCount(role, _)
        | Node::StacksOf(role, _)
        | Node::Instances(role, _)
        | Node::Remaining(role, _)
        | Node::Running(role, _)
        | Node::Granted(role, _)
        | Node::Grounded(role)
        | Node::Count(role) => role == Role::Target,
        Node::Same(a, b) | Node::Distance(a, b) | Node::Allies(a, b) => a == Role::Target || b == Role::Target,
        Node::Extension(ref call) => call.arguments.iter().any(|(_, given)| *given == Argument::Role(Role::Target)),
        _ => false,
    };
    if names_target { Reads::TARGET } else { Reads::default() }
}

/// The same condition, with each `a and b` at its top as two tests.
fn conjuncts(data: &RulesData, condition: &[Test]) -> Condition {
    let mut tests = Vec::new();
    for &test in condition {
        if let Test::Expr(expr) = test
            && let Node::Binary(Binary::And, left, right) = data[expr]
        {
            tests.extend(conjuncts(data, &[Test::Expr(left), Test::Expr(right)]));
        } else {
            tests.push(test);
        }
    }
    tests
}

/// Reports the current values that `value` reads live. It stays out of snapshots, and a base follows no modifier.
fn follows(data: &RulesData, value: &impl Serialize, report: &mut dyn FnMut(Role, AttributeId, Reading)) {
    each_id(value, |id| {
        let AnyId::ExprId(id) = id else { return };
        match &data.exprs[id.index()] {
            Node::Attribute(_, _, Reading::Base) => {}
            Node::Attribute(role, attribute, reading) => report(*role, *attribute, *reading),
            node => follows(data, node, report),
        }
    });
}

fn tag_ends(data: &RulesData) -> Vec<u32> {
    let mut ends: Vec<u32> = (1..).take(data.tags.len()).collect();
    for (index, tag) in data.tags.iter().enumerate().rev() {
        if let Some(parent) = tag.parent {
            ends[parent.index()] = ends[parent.index()].max(ends[index]);
        }
    }
    ends
}

fn bounds(data: &RulesData) -> Result<Vec<AttributeLinks>, RulesError> {
    let mut links = vec![AttributeLinks::default(); data.attributes.len()];
    let mut edges = Vec::new();
    for (index, attribute) in data.attributes.iter().enumerate() {
        for bound in [attribute.min, attribute.max] {
            if let Some(Bound::Attribute(by)) = bound {
                links[by.index()].bounds.push(AttributeId::from_index(index));
                edges.push((by.index(), index));
            }
        }
    }
    loop {
        let mut raised = false;
        for &(by, bounded) in &edges {
            if links[bounded].rank <= links[by].rank {
                (links[bounded].rank, raised) = (links[by].rank + 1, true);
                if usize::from(links[bounded].rank) > limits::NESTING {
                    return Err(bounds_cycle(&data.attributes[bounded].name));
                }
            }
        }
        if !raised {
            return Ok(links);
        }
    }
}

fn watched_source_tags(data: &RulesData) -> Vec<TagId> {
    let in_effects = data.effects.iter().flat_map(|effect| &effect.components).flat_map(|component| match component {
        ComponentDef::ImmuneTo(queries) => queries.0.as_slice(),
        ComponentDef::Removes(queries) => &queries.0,
        ComponentDef::Suppresses(queries) => &queries.0,
        _ => &[],
    });
    let in_actions = data.blocks.iter().flatten().filter_map(|action| match &action.kind {
        ActionKind::Remove { effects, .. } | ActionKind::Adjust { effects, .. } => Some(effects),
        _ => None,
    });
    let in_waits = (data.abilities.iter())
        .flat_map(|ability| ability.states.iter().flat_map(|state| &state.waits).chain(&ability.always))
        .filter_map(|wait| match &wait.kind {
            WaitKind::EffectApplied(query) | WaitKind::EffectRemoved(query) | WaitKind::StacksChanged(query) => {
                Some(query)
            }
            _ => None,
        });
    let in_exprs = data.exprs.iter().filter_map(|node| match node {
        Node::StacksOf(_, query) | Node::Instances(_, query) | Node::Remaining(_, query) => Some(query),
        _ => None,
    });
    let mut tags = Vec::new();
    for EffectQuery { source_tags, .. } in in_effects.chain(in_actions).chain(in_waits).chain(in_exprs) {
        data.each_id_within(source_tags, &mut |id| {
            if let AnyId::TagId(tag) = id {
                tags.push(tag);
            }
        });
    }
    sort_unique(&mut tags);
    tags
}

fn sort_unique<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
}

impl ComponentDef {
    /// Every call goes to the components in this order. It gives the order of the checks, puts `removes` before
    /// `on_apply`, and has tags in place before anything runs that might remove the effect again.
    fn rank(&self) -> u8 {
        match self {
            Self::GrantsTags(_) => 0,
            Self::Requires(_) => 2,
            Self::RemoveWhen(_) | Self::Removes(_) => 3,
            Self::Extension(_) => 4,
            Self::Chance(_) | Self::IfResumed(_) | Self::OnApply(_) | Self::OnRemoval(_) => 5,
            _ => 1,
        }
    }
}
