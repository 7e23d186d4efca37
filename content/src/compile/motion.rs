//! The actions that deal with space: `find`, `move`, `spawn` and `summon`.

use portent_sim::internal::{
    ExprId, Find, Launch, Move, Role, Shape, Summon, Toward,
    limits::{SUMMONS, TARGETS},
};

use super::{
    Compiler,
    expression::{Operand, Range},
    scope::{ROLES, Site},
    written,
};
use crate::{
    source::{At, Span},
    syntax::{self, Expr, Motion},
};

const DIRECTIONS: [(&str, Toward); 4] =
    [("aim", Toward::Aim), ("input", Toward::Input), ("home", Toward::Home), ("onward", Toward::Onward)];

impl Compiler<'_> {
    pub(super) fn search(&mut self, find: &At<syntax::Find>) -> Find {
        if let Some((_, span)) = written!(find: sphere, cone, ray, box_).nth(1) {
            self.problems.error(span, "a `find` has one shape: `sphere`, `cone`, `ray` or `box`");
        }
        self.refuse(written!(find: range).filter(|_| find.cone.is_none()), "a `find` without a `cone`");
        self.refuse(written!(find: turn).filter(|_| find.ray.is_none()), "a `find` without a `ray`");
        let shape = if let Some(radius) = &find.sphere {
            Shape::Sphere { radius: self.expr_in(radius, Range::NotNegative) }
        } else if let Some(degrees) = &find.cone {
            let range = self.needed(&find.range, Range::NotNegative, "a cone needs a `range`", find.span);
            Shape::Cone { degrees: self.expr_in(degrees, Range::Within(0.0, 360.0)), range }
        } else if let Some(range) = &find.ray {
            Shape::Ray { range: self.expr_in(range, Range::NotNegative), turn: self.maybe(&find.turn) }
        } else if let Some(size) = &find.box_ {
            Shape::Box(size.each_ref().map(|side| self.expr_in(side, Range::NotNegative)))
        } else {
            Shape::Everywhere
        };
        Find {
            shape,
            around: find.around.as_ref().map(|role| self.role(role)),
            team: find.team.unwrap_or_default(),
            team_of: find.team_of.as_ref().map_or(Role::Holder, |role| self.role(role)),
            line_of_sight: find.line_of_sight.unwrap_or(false),
            lowest: self.maybe(&find.lowest),
            nearest: self.maybe_in(&find.nearest, Range::Count(TARGETS as u32)),
            include_self: find.self_,
            condition: self.condition(find.if_.as_ref()),
            predict: find.predict.unwrap_or(false),
        }
    }

    pub(super) fn motion(&mut self, motion: &syntax::Move) -> Move {
        // Each kind of motion refuses the keys that it does not take, so a new key must be added to those lists.
        let syntax::Move { move_, toward, speed: _, duration: _, within: _, distance: _, path, follow, priority } =
            motion;
        let priority = priority.as_ref().map_or(0, |priority| priority.0 as i8);
        let toward = self.toward(toward);
        let span = move_.span;
        match move_.value {
            Motion::Dash => {
                self.refuse(written!(motion: distance, path), "a dash");
                let follow = follow.as_ref().filter(|follow| follow.value);
                self.refuse(written!(motion: within).filter(|_| follow.is_none()), "a dash without `follow`");
                if let Some(follow) = follow.filter(|_| is_direction(toward)) {
                    self.problems.error(follow.span, "a dash that follows needs a role or a point as its `toward`");
                }
                let within = self.maybe_in(&motion.within, Range::NotNegative);
                let follow_within = follow.map(|_| within.unwrap_or_else(|| self.id(Operand::Constant(0.0))));
                let speed = self.needed(&motion.speed, Range::NotNegative, "a dash needs a `speed`", span);
                let duration = self.needed(&motion.duration, Range::Time, "a dash needs a `duration`", span);
                Move::Dash { toward, speed, duration, follow_within, priority }
            }
            Motion::Jump => {
                self.refuse(written!(motion: toward, duration, within, distance, path, follow, priority), "a jump");
                Move::Jump { speed: self.needed(&motion.speed, Range::NotNegative, "a jump needs a `speed`", span) }
            }
            Motion::Walk => {
                self.refuse(written!(motion: distance, follow), "a walk");
                let path = path.as_ref().filter(|path| path.value);
                if let Some(path) = path.filter(|_| is_direction(toward)) {
                    self.problems
                        .error(path.span, "a walk with a `path` needs a role, a point or \"home\" as its `toward`");
                }
                Move::Walk {
                    toward,
                    speed: self.maybe_in(&motion.speed, Range::NotNegative),
                    within: self.maybe_in(&motion.within, Range::NotNegative),
                    duration: self.maybe_in(&motion.duration, Range::Time),
                    path: path.is_some(),
                    priority,
                }
            }
            Motion::Face => {
                self.refuse(written!(motion: speed, duration, within, distance, path, follow, priority), "a turn");
                Move::Face { toward }
            }
            Motion::Teleport => {
                self.refuse(written!(motion: speed, duration, within, path, follow, priority), "a teleport");
                if is_direction(toward) && motion.distance.is_none() {
                    self.problems.error(span, "a teleport in a direction needs a `distance`");
                }
                Move::Teleport { toward, distance: self.maybe(&motion.distance) }
            }
        }
    }

    pub(super) fn launch(&mut self, launch: &syntax::Launch) -> Launch {
        Launch {
            spawn: self.find(&launch.spawn),
            place: launch.place.as_ref().map(|role| self.role(role)),
            offset: self.vector(&launch.offset),
            muzzle: self.vector(&launch.muzzle),
            toward: self.toward(&launch.toward),
            turn: self.maybe(&launch.turn),
            passed: self.passed(&launch.passed, launch.spawn.span),
        }
    }

    pub(super) fn summon(&mut self, summon: &syntax::Summon) -> Summon {
        Summon {
            archetype: self.find(&summon.summon),
            place: summon.place.as_ref().map(|role| self.role(role)),
            offset: self.vector(&summon.offset),
            duration: self.maybe_in(&summon.duration, Range::Time),
            limit: self.maybe_in(&summon.limit, Range::Count(SUMMONS as u32)),
            team: summon.team.as_ref().map(|team| self.find(team)),
        }
    }

    fn vector(&mut self, parts: &Option<[Expr; 3]>) -> Option<[ExprId; 3]> {
        parts.as_ref().map(|parts| parts.each_ref().map(|part| self.expr(part)))
    }

    /// Reports each of these keys, which `what` does not take.
    pub(super) fn refuse<'k>(&mut self, keys: impl Iterator<Item = (&'k str, Span)>, what: &str) {
        for (key, span) in keys {
            self.problems.error(span, format!("{what} takes no `{key}`"));
        }
    }

    fn needed(&mut self, expr: &Option<Expr>, range: Range, missing: &str, span: Span) -> ExprId {
        self.maybe_in(expr, range).unwrap_or_else(|| {
            self.problems.error(span, missing);
            self.id(Operand::Broken)
        })
    }

    fn toward(&mut self, toward: &Option<At<syntax::Toward>>) -> Toward {
        match toward.as_deref() {
            None => Toward::Aim,
            Some(syntax::Toward::Point(point)) => Toward::Point(self.place(point)),
            Some(syntax::Toward::Away(away)) => Toward::AwayFrom(self.role(&away.away_from)),
            Some(syntax::Toward::Word(word)) if self.is_role(word) => Toward::Role(self.role(word)),
            Some(syntax::Toward::Word(word)) => match DIRECTIONS.iter().find(|direction| direction.0 == word.value) {
                Some(&(_, Toward::Onward)) => {
                    self.only_in(&[Site::Spawn], word, word.span);
                    Toward::Onward
                }
                Some(direction) => direction.1,
                None => {
                    let valid = DIRECTIONS.map(|direction| direction.0).into_iter().chain(ROLES.map(|role| role.0));
                    self.problems.unknown(word.span, "direction", word, valid);
                    Toward::Home
                }
            },
        }
    }
}

/// Whether it names a direction, and no place.
fn is_direction(toward: Toward) -> bool {
    match toward {
        Toward::Aim | Toward::Input | Toward::AwayFrom(_) | Toward::Onward => true,
        Toward::Role(_) | Toward::Home | Toward::Point(_) => false,
    }
}
