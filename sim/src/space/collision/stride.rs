//! One move of one body: along the ground, up and down steps, and through the air.
//!
//! The level part of a move comes first, and then the upright part. So a body never climbs what is too steep by
//! pushing at it, and never slides down what it can stand on.

use glam::Vec3;

use super::{Contact, Obstacle, Obstacles, Terrain};
use crate::{
    Level,
    rules::{AvatarDef, RoomDef},
    space::geometry::Capsule,
};

/// A body that takes steps moves at most this far at a time, so that it climbs stairs alike at every tick rate.
const PACE: f32 = 0.25;
/// A pace that finds no foothold is halved, down to this.
const LEAST_PACE: f32 = 0.04;
/// A longer move takes longer paces.
const PACES: f32 = 256.0;
/// Surfaces that one part of a move may slide along.
const SLIDES: usize = 5;
/// The cosine of the widest angle to a wall's normal at which a sidestep meets that wall head on.
const HEAD_ON: f32 = 0.9;
/// What counts as no height: more than a body may have sunk in.
const HAIR: f32 = 0.01;

/// How a body walks.
#[derive(Clone, Copy)]
pub(in crate::space) struct Gait {
    step: f32,
    /// The least upright part of the normal of what it can stand on.
    floor_normal: f32,
    /// It follows the ground down.
    clings: bool,
}

/// What a body does at a wall.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::space) enum Manner {
    Slides,
    /// It slides, and goes round avatars at its full speed. It keeps to one way round until it is clear of them all,
    /// since the shorter way round each of two that stand together would lead into the gap between them.
    Sidesteps {
        clockwise: Option<bool>,
    },
    Stops,
}

/// How a walker ranks among the avatars around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::space) enum Precedence {
    /// They will all make way, so it never backs off.
    First,
    Equal,
    /// It makes way for one of them: straight back, if there is no room to go round.
    Later,
}

/// Where a body came to.
#[derive(Clone, Copy)]
pub(in crate::space) struct Stride {
    pub place: Vec3,
    pub grounded: bool,
    /// Something has stopped its way up or down.
    pub halted: bool,
    /// The last that stood in its way along the ground.
    pub blocker: Option<Obstacle>,
    /// If it has sidestepped an avatar, the way round that it means to go on.
    pub clockwise: Option<bool>,
}

impl Gait {
    pub fn new(def: &AvatarDef, room: &RoomDef) -> Self {
        // A slope that was modelled at just the limit is not refused for rounding.
        const LENIENCE: f32 = 0.001;
        let step = def.step_in(room);
        let floor_normal = libm::cosf(def.max_slope.to_radians()) - LENIENCE;
        Self { step, floor_normal, clings: room.gravity > 0.0 && (step > 0.0 || room.mesh.is_some()) }
    }

    /// How far the steepest ground that it can stand on drops in a level metre.
    fn steepness(self) -> f32 {
        (1.0 - self.floor_normal * self.floor_normal).sqrt() / self.floor_normal
    }
}

impl Manner {
    fn after(self, stride: Stride) -> Self {
        match self {
            Self::Sidesteps { clockwise } => Self::Sidesteps { clockwise: stride.clockwise.or(clockwise) },
            Self::Slides | Self::Stops => self,
        }
    }
}

impl Stride {
    fn to(place: Vec3) -> Self {
        Self { place, grounded: false, halted: false, blocker: None, clockwise: None }
    }

    /// Only the floor at Y = 0 is in its way.
    fn over_floor_to(place: Vec3) -> Self {
        let lands = place.y < 0.0;
        Self { grounded: lands, halted: lands, ..Self::to(place.with_y(place.y.max(0.0))) }
    }

    /// With what it met in the `earlier` part of the same move.
    fn after(self, earlier: Self) -> Self {
        Self { blocker: self.blocker.or(earlier.blocker), clockwise: self.clockwise.or(earlier.clockwise), ..self }
    }
}

impl Obstacles<'_> {
    /// Moves the body by `by`. One that is `grounded` takes steps and follows the ground, for as long as there is any.
    pub fn stride(&self, mut body: Capsule, by: Vec3, grounded: bool, gait: Gait, manner: Manner) -> Stride {
        let grounded = grounded && by.y <= 0.0;
        match self.terrain {
            Terrain::Custom(level) => return self.stride_in(level, body, by, gait, manner),
            Terrain::Boxes(boxes) => {
                body.feet = boxes.confine(body);
                // Most moves meet only the floor, and sweeps would find the same place at several times the cost.
                if self.solids.is_empty() && !gait.clings && boxes.is_open(body, by, &self.looks) {
                    return Stride::over_floor_to(body.feet + by);
                }
            }
            Terrain::Mesh(_) => {}
        }
        let across = if grounded && gait.clings {
            self.walk(body, by.with_y(0.0), gait, manner)
        } else {
            self.advance(body, by.with_y(0.0), gait, manner)
        };
        if across.grounded {
            return across;
        }
        self.drop(Capsule { feet: across.place, ..body }, by.y, gait).after(across)
    }

    /// Where the body stands, if it is on the ground.
    pub fn footing(&self, body: Capsule, gait: Gait) -> Option<Vec3> {
        if let Terrain::Custom(level) = self.terrain {
            let probe = level.slide(body.feet.into(), [0.0, -0.001, 0.0], body.radius, body.height);
            if probe.grounded && probe.place[1] == body.feet.y {
                return Some(body.feet);
            }
        }
        // Ground that is above its feet is a floor that it has yet to be put on.
        self.ground(body, HAIR, gait).map(|ground| ground.place).filter(|place| place.y < body.feet.y + HAIR)
    }

    /// The level move of a body that is in the air, or that takes no steps. It follows ground that rises.
    pub fn advance(&self, mut body: Capsule, wanted: Vec3, gait: Gait, manner: Manner) -> Stride {
        let mut left = wanted;
        // How much the ground rises in a metre along each axis.
        let mut incline = Vec3::ZERO;
        let mut last_wall = Vec3::ZERO;
        let mut blocker = None;
        let mut way_round = None;
        let mut retreat = None;
        for _ in 0..SLIDES {
            if left == Vec3::ZERO {
                break;
            }
            let by = left.with_y(incline.dot(left).max(0.0));
            let Some(Contact { share, place, normal, with, .. }) = self.sweep(body, by) else {
                body.feet += by;
                break;
            };
            body.feet = place;
            left *= 1.0 - share;
            if with != Obstacle::Avatar && normal.y >= gait.floor_normal {
                incline = normal.with_y(0.0) / -normal.y;
                continue;
            }
            blocker = Some(with);
            // Under a ceiling, the wall is wherever the ground rises.
            let wall = (normal.with_y(0.0) + incline * normal.y.min(0.0)).normalize_or_zero();
            if let (Manner::Sidesteps { clockwise }, Obstacle::Avatar) = (manner, with) {
                let aside = Vec3::new(-wall.z, 0.0, wall.x);
                let clockwise = clockwise.filter(|_| self.precedence != Precedence::First);
                let is_clockwise = *way_round.get_or_insert(clockwise.unwrap_or(aside.dot(left) >= 0.0));
                left = aside * if is_clockwise { left.length() } else { -left.length() };
                if self.precedence == Precedence::First && left.dot(wanted) < -1e-6 {
                    break;
                }
                retreat = (self.precedence == Precedence::Later).then_some(wall * left.length());
                last_wall = wall;
                continue;
            }
            let is_head_on = way_round.is_some() && left.dot(wall) < -HEAD_ON * left.length();
            left -= wall * left.dot(wall).min(0.0);
            let is_cornered = left.dot(last_wall) < -0.001 * left.length() || left.dot(wanted) < -1e-6;
            if manner == Manner::Stops || is_cornered || is_head_on {
                // A wall closes this way round.
                way_round = way_round.map(|is_clockwise: bool| !is_clockwise);
                if let Some(retreat) = retreat {
                    body.feet = self.advance(body, retreat, gait, Manner::Slides).place;
                }
                break;
            }
            last_wall = wall;
        }
        Stride { blocker, clockwise: way_round, ..Stride::to(body.feet) }
    }

    /// A game's own level is asked once, for what the solids have left of the move.
    fn stride_in(&self, level: &dyn Level, body: Capsule, by: Vec3, gait: Gait, manner: Manner) -> Stride {
        let across = self.advance(body, by.with_y(0.0), gait, manner);
        let among_solids = self.drop(Capsule { feet: across.place, ..body }, by.y, gait);
        let by = if self.solids.is_empty() { by } else { among_solids.place - body.feet };
        let slide = level.slide(body.feet.into(), by.into(), body.radius, body.height);
        Stride {
            place: Some(Vec3::from(slide.place)).filter(|place| place.is_finite()).unwrap_or(body.feet),
            grounded: slide.grounded || among_solids.grounded,
            halted: slide.ceiling || among_solids.halted,
            ..across
        }
    }

    /// The level move of a body that begins on the ground.
    fn walk(&self, mut body: Capsule, by: Vec3, gait: Gait, manner: Manner) -> Stride {
        let paces = (by.length() / PACE).ceil().clamp(1.0, PACES);
        let pace = by / paces;
        let mut stride = Stride { grounded: true, ..Stride::to(body.feet) };
        for _ in 0..paces as usize {
            let manner = manner.after(stride);
            let next = if stride.grounded {
                self.pace(body, pace, gait, manner)
            } else {
                self.advance(body, pace, gait, manner)
            };
            stride = next.after(stride);
            body.feet = stride.place;
            if manner == Manner::Stops && stride.blocker.is_some() {
                break;
            }
        }
        stride
    }

    fn pace(&self, body: Capsule, by: Vec3, gait: Gait, manner: Manner) -> Stride {
        let plain = self.advance(body, by, gait, manner);
        let gained = |stride: &Stride| (stride.place - body.feet).dot(by);
        if gait.step > 0.0
            && plain.blocker.is_some_and(|blocker| blocker != Obstacle::Avatar)
            && let Some(raised) = self.raised(body, by, gait, manner)
            && gained(&raised) > gained(&plain) + 0.01 * by.length_squared()
        {
            if let Some(stepped) = self.step_down(body, raised, gait) {
                return stepped;
            }
            // On short treads, a whole pace reaches over one step to the next.
            if (LEAST_PACE..=PACE + HAIR).contains(&by.length()) {
                let first = self.pace(body, by / 2.0, gait, manner);
                if first.grounded && gained(&first) > 0.25 * by.length_squared() {
                    return self.pace(Capsule { feet: first.place, ..body }, by / 2.0, gait, manner).after(first);
                }
            }
        }
        let risen = (plain.place.y - body.feet.y).max(0.0);
        let reach = risen + by.length() * gait.steepness() + gait.step + HAIR;
        match self.ground(Capsule { feet: plain.place, ..body }, reach, gait) {
            Some(ground) => Stride { place: ground.place, grounded: true, ..plain },
            None => plain,
        }
    }

    /// The first two parts of a step: up and across.
    fn raised(&self, body: Capsule, by: Vec3, gait: Gait, manner: Manner) -> Option<Stride> {
        let lift = Vec3::Y * (gait.step + HAIR);
        let raised = self.sweep(body, lift).map_or(body.feet + lift, |ceiling| ceiling.place);
        (raised.y > body.feet.y).then(|| self.advance(Capsule { feet: raised, ..body }, by, gait, manner))
    }

    /// The last part. The step is measured between what it stands on before and after, since the round foot of a
    /// capsule would otherwise roll over higher edges.
    fn step_down(&self, body: Capsule, across: Stride, gait: Gait) -> Option<Stride> {
        let reach = across.place.y - body.feet.y + HAIR;
        let landing = self.ground(Capsule { feet: across.place, ..body }, reach, gait)?;
        let foothold = self.ground(body, HAIR, gait).map_or(body.feet, |ground| ground.point);
        let is_low = landing.point.y - foothold.y <= gait.step + HAIR / 2.0;
        is_low.then_some(Stride { place: landing.place, grounded: true, ..across })
    }

    /// The upright move. It slides down what is too steep, and stands where that leads nowhere.
    fn drop(&self, mut body: Capsule, rise: f32, gait: Gait) -> Stride {
        let start = body.feet;
        let mut left = Vec3::Y * rise;
        let mut last: Option<Contact> = None;
        let mut is_on_an_avatar = false;
        for _ in 0..SLIDES {
            let Some(contact) = self.sweep(body, left) else {
                body.feet += left;
                break;
            };
            body.feet = contact.place;
            let grounded = rise < 0.0 && self.supports(&contact, gait);
            if grounded || rise > 0.0 && contact.normal.y < -gait.floor_normal {
                return Stride { grounded, halted: true, ..Stride::to(body.feet) };
            }
            left *= 1.0 - contact.share;
            let normal = contact.normal;
            is_on_an_avatar |= contact.with == Obstacle::Avatar;
            if contact.with == Obstacle::Avatar && normal.y > 0.5 {
                // Nobody balances on a head.
                left = normal.with_y(0.0).normalize_or(Vec3::X) * left.length();
                last = Some(contact);
                continue;
            }
            left -= normal * left.dot(normal).min(0.0);
            if let Some(last) = last.filter(|last| left.dot(last.normal) < -0.001 * left.length()) {
                left = left.project_onto_normalized(normal.cross(last.normal).normalize_or_zero());
            }
            last = Some(contact);
            if left.y * rise <= 0.0 {
                break;
            }
        }
        let gone = if is_on_an_avatar { body.feet.distance(start) } else { (body.feet.y - start.y) * rise.signum() };
        let is_wedged = last.is_some() && gone < 0.02 * rise.abs() && rise.abs() > HAIR;
        Stride { grounded: is_wedged && rise < 0.0 && !is_on_an_avatar, halted: is_wedged, ..Stride::to(body.feet) }
    }

    /// What the body would stand on, if that is the first thing within `reach` below it.
    fn ground(&self, body: Capsule, reach: f32, gait: Gait) -> Option<Contact> {
        self.sweep(body, Vec3::NEG_Y * reach).filter(|contact| self.supports(contact, gait))
    }

    fn supports(&self, contact: &Contact, gait: Gait) -> bool {
        // On an edge, the normal is that of the capsule's foot, and says nothing of the ground.
        const ON_AN_EDGE: f32 = 0.05;
        match (contact.with, self.terrain) {
            (Obstacle::Avatar, _) => false,
            _ if contact.normal.y >= gait.floor_normal => true,
            _ if contact.normal.y < ON_AN_EDGE => false,
            (Obstacle::Level, Terrain::Mesh(mesh)) => mesh.is_ledge(contact.point, gait.floor_normal, &self.looks),
            (Obstacle::Spawn, _) | (Obstacle::Level, Terrain::Boxes(_) | Terrain::Custom(_)) => true,
        }
    }
}
