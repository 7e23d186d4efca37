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
/// A longer move takes longer paces.
const PACES: f32 = 256.0;
/// Surfaces that one part of a move may slide along.
const SLIDES: usize = 5;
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
    /// It slides, and goes round an avatar at its full speed.
    Sidesteps,
    Stops,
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

impl Stride {
    fn to(place: Vec3) -> Self {
        Self { place, grounded: false, halted: false, blocker: None }
    }
}

impl Obstacles<'_> {
    /// Moves the body by `by`. One that is `grounded` takes steps and follows the ground, for as long as there is any.
    pub fn stride(&self, mut body: Capsule, by: Vec3, grounded: bool, gait: Gait, manner: Manner) -> Stride {
        let grounded = grounded && by.y <= 0.0;
        match self.terrain {
            Terrain::Custom(level) => return self.stride_in(level, body, by, gait, manner),
            Terrain::Boxes(boxes) => body.feet = boxes.confine(body),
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
        Stride { blocker: across.blocker, ..self.drop(Capsule { feet: across.place, ..body }, by.y, gait) }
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
            let along = left - wall * left.dot(wall).min(0.0);
            left = if manner == Manner::Sidesteps && with == Obstacle::Avatar {
                let aside = Vec3::new(-wall.z, 0.0, wall.x);
                aside * left.length().copysign(aside.dot(left) + 0.0)
            } else {
                along
            };
            let is_cornered = left.dot(last_wall) < -0.001 * left.length() || along.dot(wanted) < -1e-6;
            if manner == Manner::Stops || is_cornered {
                break;
            }
            last_wall = wall;
        }
        Stride { blocker, ..Stride::to(body.feet) }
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
            blocker: across.blocker,
        }
    }

    /// The level move of a body that begins on the ground.
    fn walk(&self, mut body: Capsule, by: Vec3, gait: Gait, manner: Manner) -> Stride {
        let paces = (by.length() / PACE).ceil().clamp(1.0, PACES);
        let pace = by / paces;
        let mut stride = Stride { grounded: true, ..Stride::to(body.feet) };
        for _ in 0..paces as usize {
            let next = if stride.grounded {
                self.pace(body, pace, gait, manner)
            } else {
                self.advance(body, pace, gait, manner)
            };
            stride = Stride { blocker: next.blocker.or(stride.blocker), ..next };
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
            && let Some(stepped) = self.step_up(body, by, gait, manner)
            && gained(&stepped) > gained(&plain) + 0.01 * by.length_squared()
        {
            return stepped;
        }
        let risen = (plain.place.y - body.feet.y).max(0.0);
        let reach = risen + by.length() * gait.steepness() + gait.step + HAIR;
        match self.ground(Capsule { feet: plain.place, ..body }, reach, gait) {
            Some(ground) => Stride { place: ground.place, grounded: true, ..plain },
            None => plain,
        }
    }

    /// Up, across and down. The step is measured between what it stands on before and after, since the round foot of a
    /// capsule would otherwise roll over higher edges.
    fn step_up(&self, body: Capsule, by: Vec3, gait: Gait, manner: Manner) -> Option<Stride> {
        let lift = Vec3::Y * (gait.step + HAIR);
        let raised = self.sweep(body, lift).map_or(body.feet + lift, |ceiling| ceiling.place);
        let across = self.advance(Capsule { feet: raised, ..body }, by, gait, manner);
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
