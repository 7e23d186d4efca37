//! What one frame shows, as plain data. Places are in metres with Y up, and times in seconds.

use macroquad::math::{Rect, Vec2, Vec3};

pub struct Scene<'a> {
    /// Seen from above, so a rectangle's Y is the world's Z.
    pub floor: Rect,
    pub walls: Vec<Rect>,
    pub figures: Vec<Figure>,
    /// Where the server last had the player.
    pub ghost: Option<Vec3>,
    pub missiles: Vec<Missile>,
    pub flashes: Vec<Flash>,
    /// The point that the player is choosing for a meteor.
    pub target: Option<Vec2>,
    pub hero: Option<Hero>,
    pub network: Network,
    /// Oldest first.
    pub notes: &'a [Note],
    /// Why there is no play just now.
    pub banner: Option<(&'static str, String)>,
}

pub struct Figure {
    pub role: Role,
    pub team: Option<usize>,
    pub place: Vec3,
    pub aim: Vec2,
    pub radius: f32,
    /// From 0 to 1.
    pub health: f32,
    pub stunned: bool,
    pub dead: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Me,
    Player,
    Minion,
}

pub struct Missile {
    pub team: Option<usize>,
    pub place: Vec3,
    pub velocity: Vec3,
}

/// Something that shows for a moment.
#[derive(Clone, Copy)]
pub struct Flash {
    pub look: Look,
    pub place: Vec3,
    /// From 0 to 1 over its life.
    pub progress: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Shot,
    Impact,
    Blast,
    Claw,
    /// A cue that has no look of its own.
    Ripple,
    Damage(f32),
    /// A rollback, at the place where the player had been shown.
    Rollback,
}

/// The player's own panel.
pub struct Hero {
    pub gold: f32,
    /// Health, mana and stamina: the value and its maximum.
    pub bars: [(f32, f32); 3],
    pub skills: Vec<Skill>,
    pub effects: Vec<Badge>,
}

pub struct Skill {
    pub name: String,
    pub keys: &'static str,
    pub running: bool,
    pub cooldown: Option<Timer>,
}

pub struct Badge {
    pub name: String,
    pub stacks: u32,
    pub inhibited: bool,
    pub timer: Option<Timer>,
}

#[derive(Clone, Copy)]
pub struct Timer {
    pub remaining: f32,
    pub duration: f32,
}

pub struct Network {
    pub prediction: bool,
    /// What the player has added: milliseconds, and packets in a hundred.
    pub delay: u32,
    pub loss: u32,
    pub round_trip: f32,
    /// Ticks from the confirmed state to the one that shows.
    pub lead: f32,
    pub pending: usize,
    pub confirmed: u64,
    pub rejected: u64,
    pub rollbacks: u64,
}

/// A line in the log.
#[derive(Debug)]
pub struct Note {
    pub tone: Tone,
    pub title: String,
    pub detail: String,
    pub age: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Rollback,
    Rejection,
}

/// The meteor's reach in metres. The rules do not tell a client.
pub const BLAST_RADIUS: f32 = 2.5;

impl Timer {
    pub fn share_left(self) -> f32 {
        (self.remaining / self.duration.max(f32::EPSILON)).clamp(0.0, 1.0)
    }
}
