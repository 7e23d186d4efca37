//! The actions that deal with space: `find`, `move` and `spawn`.

use portent_sim::internal::{ExprId, Find, Launch, Move, Shape, Toward, limits::TARGETS};

use super::{
    Compiler,
    expression::{Operand, Range},
    scope::ROLES,
    written,
};
use crate::{
    source::{At, Span},
    syntax::{self, Expr, Motion},
};

const DIRECTIONS: [(&str, Toward); 3] = [("aim", Toward::Aim), ("input", Toward::Input), ("home", Toward::Home)];

impl Compiler<'_> {
    pub(super) fn search(&mut self, find: &At<syntax::Find>) -> Find {
        if let Some((_, span)) = written!(find: sphere, cone, ray).nth(1) {
            self.problems.error(span, "a `find` has one shape: `sphere`, `cone` or `ray`");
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
        } else {
            Shape::Everywhere
        };
        Find {
            shape,
            around: find.around.as_ref().map(|role| self.role(role)),
            team: find.team.unwrap_or_default(),
            nearest: self.maybe_in(&find.nearest, Range::Count(TARGETS as u32)),
            include_self: find.self_,
            condition: self.condition(find.if_.as_ref()),
        }
    }

    pub(super) fn motion(&mut self, motion: &syntax::Move) -> Move {
        // Each kind of motion refuses the keys that it does not take, so a new key must be added to those lists.
        let syntax::Move { move_, toward, speed: _, duration: _, within: _, distance: _ } = motion;
        let toward = self.toward(toward);
        let span = move_.span;
        match move_.value {
            Motion::Dash => {
                self.refuse(written!(motion: within, distance), "a dash");
                let speed = self.needed(&motion.speed, Range::NotNegative, "a dash needs a `speed`", span);
                let duration = self.needed(&motion.duration, Range::Time, "a dash needs a `duration`", span);
                Move::Dash { toward, speed, duration }
            }
            Motion::Jump => {
                self.refuse(written!(motion: toward, duration, within, distance), "a jump");
                Move::Jump { speed: self.needed(&motion.speed, Range::NotNegative, "a jump needs a `speed`", span) }
            }
            Motion::Walk => {
                self.refuse(written!(motion: distance), "a walk");
                Move::Walk {
                    toward,
                    speed: self.maybe_in(&motion.speed, Range::NotNegative),
                    within: self.maybe_in(&motion.within, Range::NotNegative),
                    duration: self.maybe_in(&motion.duration, Range::Time),
                }
            }
            Motion::Face => {
                self.refuse(written!(motion: speed, duration, within, distance), "a turn");
                Move::Face { toward }
            }
            Motion::Teleport => {
                self.refuse(written!(motion: speed, duration, within), "a teleport");
                let is_direction = match toward {
                    Toward::Aim | Toward::Input | Toward::AwayFrom(_) => true,
                    Toward::Role(_) | Toward::Home | Toward::Point(_) => false,
                };
                if is_direction && motion.distance.is_none() {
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
            offset: launch.offset.as_ref().map(|offset| offset.each_ref().map(|axis| self.expr(axis))),
            toward: self.toward(&launch.toward),
            turn: self.maybe(&launch.turn),
            passed: self.passed(&launch.passed, launch.spawn.span),
        }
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
