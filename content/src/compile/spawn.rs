//! Projectiles and areas.

use portent_sim::internal::SpawnDef;

use super::{
    Compiler,
    expression::{Operand, Range},
    scope::Site,
    written,
};
use crate::{
    source::Text,
    syntax::{Entry, Spawn},
};

impl Compiler<'_> {
    pub(super) fn spawns(&mut self, spawns: &[Entry<Spawn>]) {
        self.enter(Site::Spawn);
        for Entry { name, value, .. } in spawns {
            let Some(spawn) = value else { continue };
            self.check_spawn(name, spawn);
            let def = SpawnDef {
                name: name.value.clone(),
                speed: self.maybe_in(&spawn.speed, Range::Positive),
                radius: self
                    .maybe_in(&spawn.radius, Range::NotNegative)
                    .unwrap_or_else(|| self.id(Operand::Constant(0.0))),
                range: self.maybe_in(&spawn.range, Range::NotNegative),
                duration: self.maybe_in(&spawn.duration, Range::Time),
                team: spawn.team.unwrap_or_default(),
                condition: self.condition(spawn.if_.as_ref()),
                attach: spawn.attach.unwrap_or(false),
                on_hit: self.execution(&spawn.on_hit),
                on_enter: self.execution(&spawn.on_enter),
                on_leave: self.execution(&spawn.on_leave),
                while_inside: self.held_effects(&spawn.while_inside),
            };
            self.data.spawns.push(def);
        }
    }

    fn check_spawn(&mut self, name: &Text, spawn: &Spawn) {
        let Spawn { speed, radius, range, duration, team: _, if_: _, attach, on_hit, on_enter, on_leave, while_inside } =
            spawn;
        if speed.is_some() {
            self.refuse(written!(on_enter, on_leave, while_inside), "a projectile, which has a `speed`,");
            return;
        }
        self.refuse(written!(range, on_hit), "an area, which has no `speed`,");
        if radius.is_none() {
            self.problems.error(name.span, "an area needs a `radius`, and a projectile a `speed`");
        } else if duration.is_none() && *attach != Some(true) {
            let message = format!("area `{}` never ends", name.value);
            self.problems.warning(name.span, message).help("give it a `duration`, or `attach = true`");
        }
    }
}
