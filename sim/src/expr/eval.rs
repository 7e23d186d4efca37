//! The value of an expression.

use glam::Vec3;

use super::{NoValue, Scope};
use crate::{
    attribute,
    extension::Extension,
    id::*,
    rules::{Binary, EffectQuery, NetPolicy, Node, Reading, Role, TagHolder},
    state::{ActiveEffect, EntityState, Num},
    world::work,
};

type Value = Result<f32, NoValue>;

impl<'a> Scope<'a> {
    /// The value, for something that stores it.
    pub(crate) fn finite(&self, expr: ExprId) -> Value {
        self.evaluate(expr).and_then(|value| if value.is_finite() { Ok(value) } else { Err(NoValue::NotFinite) })
    }

    /// The value, which may be infinite, as the time left of an infinite effect is, but is never NaN.
    pub(crate) fn evaluate(&self, expr: ExprId) -> Value {
        self.world.count(1, work::LOOK);
        let frame = self.frame;
        let rules = self.rules();
        let event = frame.memory.event.as_ref();
        match rules.def(expr) {
            Node::Number(number) => Ok(*number),
            Node::Unary(operator, operand) => self.evaluate(*operand).map(|value| operator.apply(value)),
            Node::Binary(operator, left, right) => self.binary(*operator, *left, *right),
            Node::If(test, yes, no) => self.evaluate(if self.evaluate(*test)? != 0.0 { *yes } else { *no }),
            Node::Level => known(frame.level),
            Node::Stacks => Ok(frame.stacks as f32),
            Node::Elapsed => {
                Ok(frame.since.map_or(0.0, |since| self.world.now.saturating_since(since).seconds(rules.tick_rate())))
            }
            Node::Value => Ok(frame.value),
            Node::Caller(name) => self.caller_value(*name).map_or(Ok(0.0), known),
            Node::Local(name) => frame.memory.locals.get(*name).map_or(Ok(0.0), known),
            Node::EventMagnitude => event.map_or(Ok(0.0), |event| known(event.magnitude)),
            Node::EventLevel => event.map_or(Ok(1.0), |event| known(event.heritage.level)),
            Node::Attribute(role, attribute, reading) => {
                // The channels of another entity are not shown.
                let state = if let Reading::Through(_) = reading { self.state_of(*role) } else { self.shown(*role) };
                state?.map_or(Ok(0.0), |state| self.attribute(state, *attribute, *reading))
            }
            Node::Snapshot(id) => match frame.spec.and_then(|spec| spec.snapshots.get(*id)) {
                Some(frozen) => known(frozen),
                None => self.evaluate(rules.def(*id).value),
            },
            Node::Curve(curve, x) => {
                defined(rules.def(*curve).at(x.map_or_else(|| known(frame.level), |x| self.evaluate(x))?))
            }
            Node::HasTag(holder, tag) => self.has_tag(*holder, *tag).map(f32::from),
            Node::TagCount(role, tag) => {
                Ok(self.shown(*role)?.map_or(0.0, |state| state.tag_count(rules, *tag) as f32))
            }
            Node::StacksOf(role, query) => self.fold(*role, query, |sum, effect| sum + effect.stacks as f32),
            Node::Instances(role, query) => self.fold(*role, query, |sum, _| sum + 1.0),
            Node::Remaining(role, query) => {
                self.fold(*role, query, |most, effect| most.max(effect.remaining(self.world.now, rules.tick_rate())))
            }
            Node::Running(_, ability) if self.world.predicts() && rules.def(*ability).net == NetPolicy::ServerOnly => {
                Err(NoValue::Unknown)
            }
            Node::Running(role, ability) => self.read(*role, |state| state.running(*ability) as f32),
            Node::Granted(role, ability) => self.read(*role, |state| state.is_granted(*ability).into()),
            Node::Held(input) => self.read(Role::Holder, |state| state.holds_input(*input).into()),
            Node::Same(a, b) => Ok((self.role(*a)? == self.role(*b)?).into()),
            Node::Distance(a, b) => {
                Ok(self.place_of(*a)?.zip(self.place_of(*b)?).map_or(f32::INFINITY, |(a, b)| a.distance(b)))
            }
            Node::Allies(a, b) => Ok(self.shown(*a)?.zip(self.shown(*b)?).is_some_and(|(a, b)| a.is_ally_of(b)).into()),
            Node::Grounded(role) => self.read(*role, |state| state.avatar.is_some_and(|avatar| avatar.grounded).into()),
            Node::Count(Role::Target) => self.targets_known().map(|()| frame.memory.targets.entities.len() as f32),
            Node::Count(role) => Ok(self.role(*role)?.is_some().into()),
            Node::Random => self.random(expr.index() as u64),
            Node::SharedRandom => Ok(unit(frame.lineage.luck.then(expr.index() as u64).get())),
            Node::Extension(call) => match self.world.extension(call) {
                Some(Extension::Function(function)) => match function(&self.with_arguments(call)) {
                    Some(value) => defined(value),
                    None if self.world.predicts() => Err(NoValue::Unknown),
                    None => Err(NoValue::NotFinite),
                },
                _ => Err(NoValue::Unknown),
            },
            Node::Place(role, axis) => Ok(self.place_of(*role)?.ok_or(NoValue::NotFinite)?[*axis as usize]),
            Node::Speed(role) => {
                self.read(*role, |state| state.avatar.map_or(0.0, |avatar| avatar.velocity.vec().length()))
            }
            Node::Sees(a, b) => {
                Ok(self.state_of(*a)?.zip(self.state_of(*b)?).is_some_and(|(a, b)| self.world.sees(a.id, b.id)).into())
            }
            Node::Angle(a, b) => self.angle(*a, *b),
            Node::Probe(index) => {
                frame.probes.get(*index as usize).map_or(Err(NoValue::Unknown), |&value| defined(value))
            }
        }
    }

    fn binary(&self, operator: Binary, left: ExprId, right: ExprId) -> Value {
        let left = self.evaluate(left);
        if let Binary::And | Binary::Or = operator {
            // Either side can settle it, even if the other is unknown.
            let decisive = operator == Binary::Or;
            let decides = |side: Value| side.is_ok_and(|value| (value != 0.0) == decisive);
            if decides(left) {
                return Ok(decisive.into());
            }
            let right = self.evaluate(right);
            return if decides(right) { Ok(decisive.into()) } else { left.and(right).map(|_| (!decisive).into()) };
        }
        defined(operator.apply(left?, self.evaluate(right)?))
    }

    /// With no way from one to the other, it is the widest that there is.
    fn angle(&self, looker: Role, subject: Role) -> Value {
        let aim = self.state_of(looker)?.and_then(|state| state.avatar).map(|avatar| Vec3::from(avatar.steering.aim()));
        let (Some(aim), Some(from), Some(to)) = (aim, self.centre_of(looker)?, self.centre_of(subject)?) else {
            return Ok(180.0);
        };
        Ok(libm::atan2f(aim.cross(to - from).length(), aim.dot(to - from)).to_degrees())
    }

    /// From 0 up to 1. Only the server has the seed.
    pub(crate) fn random(&self, place: u64) -> Value {
        if self.world.predicts() || self.frame.asking {
            return Err(NoValue::Unknown);
        }
        let moment = if self.frame.steady { 0 } else { self.world.cascade.steps };
        let who =
            u64::from(self.frame.lineage.identity.get()) << 32 | u64::from(self.frame.focus.unwrap_or_default().get());
        Ok(unit(mix(mix(mix(mix(self.world.seed) ^ moment) ^ who) ^ place) as u32))
    }

    pub(crate) fn caller_value(&self, name: CallerId) -> Option<Num> {
        let frame = self.frame;
        let heritage =
            frame.spec.map(|spec| &spec.heritage).or(frame.memory.event.as_ref().map(|event| &event.heritage));
        heritage.and_then(|heritage| heritage.caller.get(name)).or_else(|| {
            let defaults = &self.rules().def(frame.effect?).caller_defaults;
            defaults.iter().find(|default| default.0 == name).map(|default| Num::new(default.1))
        })
    }

    fn attribute(&self, state: &EntityState, id: AttributeId, reading: Reading) -> Value {
        let Some(attribute) = state.attribute(id) else { return Ok(0.0) };
        let base = known(attribute.base)?;
        // A modifier that is being evaluated for a reader reads plain values itself, which bounds the recursion.
        let asks = self.rules().links().attributes[id.index()].depends_on_reader && self.frame.reader.is_none();
        let reader = if asks { self.spec() } else { None };
        let current = || match reader {
            Some(_) => attribute::value_for(self.world, state, attribute, reader, u8::MAX),
            None => known(attribute.current),
        };
        match reading {
            Reading::Base => Ok(base),
            Reading::Current => current(),
            Reading::Bonus => Ok(current()? - base),
            Reading::Through(channel) => attribute::value_for(self.world, state, attribute, reader, channel),
        }
    }

    fn has_tag(&self, holder: TagHolder, tag: TagId) -> Result<bool, NoValue> {
        let rules = self.rules();
        Ok(match holder {
            TagHolder::Role(role) => self.shown(role)?.is_some_and(|state| state.has_tag(rules, tag)),
            TagHolder::Event => self.frame.memory.event.as_ref().is_some_and(|event| {
                event.tag.iter().chain(&event.heritage.tags).any(|&held| rules.tag_matches(held, tag))
            }),
            TagHolder::Effect => match self.spec() {
                Some(spec) => spec.has_tag(tag),
                None => self
                    .frame
                    .spec
                    .iter()
                    .flat_map(|spec| &spec.heritage.tags)
                    .any(|&held| rules.tag_matches(held, tag)),
            },
            TagHolder::Reader => self.frame.reader.is_some_and(|reader| reader.has_tag(tag)),
        })
    }

    fn read(&self, role: Role, read: impl FnOnce(&EntityState) -> f32) -> Value {
        Ok(self.state_of(role)?.map_or(0.0, read))
    }

    fn fold(&self, role: Role, query: &EffectQuery, fold: impl Fn(f32, &ActiveEffect) -> f32) -> Value {
        self.read(role, |state| self.world.effects_matching(state.id, query).fold(0.0, fold))
    }

    pub(crate) fn targets_known(&self) -> Result<(), NoValue> {
        if self.frame.memory.targets.unknown { Err(NoValue::Unknown) } else { Ok(()) }
    }

    pub(crate) fn role(&self, role: Role) -> Result<Option<EntityId>, NoValue> {
        let frame = self.frame;
        Ok(match role {
            Role::Holder => Some(frame.holder),
            Role::Source => frame.source,
            Role::Target if frame.focus.is_some() => frame.focus,
            Role::Target => self.targets_known().map(|()| frame.memory.targets.entities.first().copied())?,
            // Outside an ability the event at hand is the effect or the change itself.
            Role::Instigator if frame.run.is_none() && frame.memory.event.is_none() => frame.source,
            Role::Instigator => frame.memory.event.as_ref().and_then(|event| event.instigator),
            Role::Summoner => frame.source.map(|source| self.world.summoner_of(source)).transpose()?,
            Role::Nobody => None,
            Role::Named(index) => frame.cast.get(usize::from(index)).copied().flatten(),
        })
    }

    /// A source that has despawned still has its last state.
    pub(crate) fn state_of(&self, role: Role) -> Result<Option<&'a EntityState>, NoValue> {
        let Some(id) = self.role(role)? else { return Ok(None) };
        match self.world.store.slot(id) {
            Some(slot) if !slot.departed || matches!(role, Role::Source | Role::Holder) => Ok(Some(&slot.state)),
            None if self.world.predicts() => Err(NoValue::Unknown),
            _ => Ok(None),
        }
    }

    /// As [`Self::state_of`], for what everyone is sent. Where a client judges by its view, it has that of others too.
    pub(crate) fn shown(&self, role: Role) -> Result<Option<&'a EntityState>, NoValue> {
        match self.state_of(role) {
            Err(NoValue::Unknown) if self.frame.by_view => {
                self.role(role)?.and_then(|id| self.world.shown(id)).map(Some).ok_or(NoValue::Unknown)
            }
            state => state,
        }
    }

    /// The middle of a role's avatar, or the point that is the target.
    pub(crate) fn centre_of(&self, role: Role) -> Result<Option<Vec3>, NoValue> {
        match self.shown(role)? {
            Some(state) => Ok(self.world.capsule(state.id, 0.0).map(|capsule| capsule.centre())),
            None => self.place_of(role),
        }
    }

    /// Where a role stands. While no entity is the target, a point may be.
    pub(crate) fn place_of(&self, role: Role) -> Result<Option<Vec3>, NoValue> {
        Ok(match self.shown(role)? {
            Some(state) => state.avatar.map(|avatar| avatar.position.vec()),
            None if role == Role::Target => self.frame.memory.targets.point.map(|point| point.vec()),
            None => None,
        })
    }
}

fn known(number: Num) -> Value {
    number.known().ok_or(NoValue::Unknown)
}

fn defined(value: f32) -> Value {
    if value.is_nan() { Err(NoValue::NotFinite) } else { Ok(value) }
}

fn unit(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}
