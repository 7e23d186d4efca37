//! What follows from an ability's definition.

use super::{Links, Reads};
use crate::{
    id::*,
    rules::{AbilityDef, ActionKind, Binary, Condition, Node, RulesData, Test, WaitKind},
};

#[derive(Debug, Default)]
pub(crate) struct AbilityLinks {
    /// Whether it watches something that changes without notice.
    pub polled: bool,
    /// The names that may hold an attribute which its owner may not see, or something made of one.
    pub secret_locals: Vec<LocalId>,
    /// Whether it has a wait for the player's choice of target.
    pub waits_for_target: bool,
    /// Whether it has a wait with `made`, so that what it applies must remember the run.
    pub hears_own_effects: bool,
    /// The parts of its `requires` that judge the target, and those that do not.
    pub requires_of_target: Condition,
    pub requires_of_holder: Condition,
}

impl AbilityLinks {
    pub(super) fn new(data: &RulesData, links: &Links, ability: &AbilityDef) -> Self {
        let mut waits = ability.states.iter().flat_map(|state| &state.waits).chain(&ability.always);
        let (requires_of_target, requires_of_holder) =
            conjuncts(data, &ability.requires).into_iter().partition(|test| links.reads_of(test).any_of(Reads::TARGET));
        Self {
            waits_for_target: waits.clone().any(|wait| wait.kind == WaitKind::TargetConfirmed),
            hears_own_effects: waits.clone().any(|wait| hears_own_effects(&wait.kind)),
            polled: ability.cancel_when.as_ref().is_some_and(|condition| changes_unnoticed(links, condition))
                || waits.any(|wait| must_be_polled(links, &wait.kind)),
            secret_locals: secret_locals(data, links, ability),
            requires_of_target,
            requires_of_holder,
        }
    }
}

fn hears_own_effects(wait: &WaitKind) -> bool {
    matches!(wait, WaitKind::EffectApplied(it) | WaitKind::EffectRemoved(it) | WaitKind::StacksChanged(it) if it.made)
}

/// A run is told of changes to its own entity alone.
fn changes_unnoticed(links: &Links, condition: &Condition) -> bool {
    links.reads_of(condition).any_of(Reads::MOTION | Reads::OTHERS)
}

fn must_be_polled(links: &Links, wait: &WaitKind) -> bool {
    match wait {
        WaitKind::When(condition) => changes_unnoticed(links, condition),
        WaitKind::Extension(_) => true,
        WaitKind::After(_)
        | WaitKind::Every(_)
        | WaitKind::EveryTick
        | WaitKind::Pressed(_)
        | WaitKind::Released(_)
        | WaitKind::Event(_)
        | WaitKind::TagAdded(_)
        | WaitKind::TagRemoved(_)
        | WaitKind::AttributeChanged(_)
        | WaitKind::EffectApplied(_)
        | WaitKind::EffectRemoved(_)
        | WaitKind::StacksChanged(_)
        | WaitKind::TargetConfirmed
        | WaitKind::TargetCancelled
        | WaitKind::TimelineBlendingOut
        | WaitKind::TimelineFinished
        | WaitKind::TimelineInterrupted
        | WaitKind::MoveFinished
        | WaitKind::Landed => false,
    }
}

fn secret_locals(data: &RulesData, links: &Links, ability: &AbilityDef) -> Vec<LocalId> {
    let mut assignments = Vec::new();
    data.each_id_within(ability, &mut |id| {
        if let AnyId::BlockId(block) = id {
            assignments.extend(data[block].iter().filter_map(|action| assignment(&action.kind)));
        }
    });
    let mut secrets = Vec::new();
    // A name that is made of a secret name is secret too, so this goes round until it finds no more.
    while let Some(&(name, _)) =
        assignments.iter().find(|&&(name, value)| !secrets.contains(&name) && is_secret(data, links, value, &secrets))
    {
        secrets.push(name);
    }
    secrets
}

/// The name that the action sets, and its value.
fn assignment(action: &ActionKind) -> Option<(LocalId, ExprId)> {
    match action {
        ActionKind::Let { name, value } => Some((*name, *value)),
        ActionKind::Attribute { .. }
        | ActionKind::Apply { .. }
        | ActionKind::Remove { .. }
        | ActionKind::Adjust { .. }
        | ActionKind::AddTag(_)
        | ActionKind::RemoveTag(_)
        | ActionKind::Event { .. }
        | ActionKind::Cue { .. }
        | ActionKind::Activate { .. }
        | ActionKind::Cancel(_)
        | ActionKind::Grant { .. }
        | ActionKind::Revoke(_)
        | ActionKind::If { .. }
        | ActionKind::Find(_)
        | ActionKind::Move(_)
        | ActionKind::Spawn(_)
        | ActionKind::Go(_)
        | ActionKind::Play { .. }
        | ActionKind::Commit { .. }
        | ActionKind::End
        | ActionKind::Summon(_)
        | ActionKind::Despawn
        | ActionKind::Become(_)
        | ActionKind::JoinTeam(_)
        | ActionKind::Finish(_)
        | ActionKind::Extension(_) => None,
    }
}

fn is_secret(data: &RulesData, links: &Links, value: ExprId, secrets: &[LocalId]) -> bool {
    let reads = links.reads[value.index()];
    let mut secret = reads.any_of(Reads::SECRET) || reads.any_of(Reads::PRIVATE) && reads.any_of(Reads::OTHERS);
    data.each_id_within(&value, &mut |id| secret |= matches!(id, AnyId::LocalId(name) if secrets.contains(&name)));
    secret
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
