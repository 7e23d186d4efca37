//! What a list of actions can change, which decides whether a client may pass over a branch that it cannot choose.

use super::sort_unique;
use crate::{
    id::*,
    rules::{Action, ActionKind, Role, RulesData},
};

/// All that some actions may change, with those nested in them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reach {
    /// They may move their run on, pay, or play a timeline, or they are the game's own code.
    pub steers: bool,
    /// The roles whose state they may change.
    pub roles: Vec<Role>,
    pub replaces_targets: bool,
    /// The names that they may set.
    pub locals: Vec<LocalId>,
}

impl Reach {
    /// `earlier` has the reach of every block before this one, which are all that it can hold.
    pub(super) fn of(data: &RulesData, earlier: &[Self], actions: &[Action]) -> Self {
        let mut reach = Self::default();
        for Action { kind, to, from: _ } in actions {
            match kind {
                ActionKind::Let { name, value: _ } => reach.locals.push(*name),
                ActionKind::Find(_) | ActionKind::Summon(_) => reach.replaces_targets = true,
                ActionKind::If { condition: _, then, otherwise } => {
                    for side in then.iter().chain(otherwise) {
                        reach.include(&earlier[side.index()]);
                    }
                }
                ActionKind::Go(_)
                | ActionKind::Play { .. }
                | ActionKind::Commit { .. }
                | ActionKind::End
                | ActionKind::Extension(_) => reach.steers = true,
                // A solid moves aside whoever stands there, its maker too.
                ActionKind::Spawn(launch) if data[launch.spawn].solid.is_some() => reach.roles.push(*to),
                ActionKind::Cue { .. } | ActionKind::Spawn(_) | ActionKind::Finish(_) => {}
                ActionKind::Attribute { .. }
                | ActionKind::Apply { .. }
                | ActionKind::Remove { .. }
                | ActionKind::Adjust { .. }
                | ActionKind::AddTag(_)
                | ActionKind::RemoveTag(_)
                | ActionKind::Event { .. }
                | ActionKind::Activate { .. }
                | ActionKind::Cancel(_)
                | ActionKind::Grant { .. }
                | ActionKind::Revoke(_)
                | ActionKind::Move(_)
                | ActionKind::Despawn
                | ActionKind::Become(_)
                | ActionKind::JoinTeam(_) => reach.roles.push(*to),
            }
        }
        sort_unique(&mut reach.roles);
        sort_unique(&mut reach.locals);
        reach
    }

    fn include(&mut self, Self { steers, roles, replaces_targets, locals }: &Self) {
        self.steers |= steers;
        self.roles.extend(roles);
        self.replaces_targets |= replaces_targets;
        self.locals.extend(locals);
    }
}
