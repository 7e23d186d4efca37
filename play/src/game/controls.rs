//! From what a player holds down to the SDK's commands.

use macroquad::math::{Vec2, Vec3, Vec3Swizzles};
use portent_client::{Client, InputError, Status, Target};

/// What a person or a bot does in one frame. Vectors are on the ground: their Y is the world's Z.
#[derive(Clone, Copy, Default)]
pub struct Controls {
    pub direction: Vec2,
    pub cursor: Vec2,
    held: [bool; Button::ALL.len()],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Fire,
    Aim,
    Meteor,
    Dash,
    Sprint,
    Jump,
}

/// Remembers what the client has been told, and tells it what has changed.
#[derive(Default)]
pub struct Buttons([ButtonState; Button::ALL.len()]);

#[derive(Clone, Copy, Default)]
enum ButtonState {
    #[default]
    Up,
    Down,
    /// It is down, but it answered a request for a target, and pressed nothing.
    Spent,
}

impl Controls {
    pub fn new(direction: Vec2, cursor: Vec2, is_held: impl FnMut(Button) -> bool) -> Self {
        Self { direction, cursor, held: Button::ALL.map(is_held) }
    }
}

impl Button {
    pub const ALL: [Self; 6] = [Self::Fire, Self::Aim, Self::Meteor, Self::Dash, Self::Sprint, Self::Jump];

    /// Its input in the game's files, and what the player presses for it.
    pub fn binding(self) -> (&'static str, &'static str) {
        match self {
            Self::Fire => ("fire", "Left click"),
            Self::Aim => ("aim", "Right click"),
            Self::Meteor => ("meteor", "Q, then click"),
            Self::Dash => ("dash", "E"),
            Self::Sprint => ("sprint", "Shift"),
            Self::Jump => ("jump", "Space"),
        }
    }
}

impl Buttons {
    pub fn play(&mut self, client: &mut Client, controls: &Controls) {
        if client.status() != Status::Playing {
            // The server lets go of everything when a connection ends, so what is still held is pressed again.
            *self = Self::default();
            return;
        }
        if let Some(pose) = client.id().and_then(|me| client.pose(me)) {
            let aim = controls.cursor - Vec3::from(pose.position).xz();
            client.set_movement(on_ground(controls.direction.clamp_length_max(1.0)), on_ground(aim));
        }
        for ((button, held), state) in Button::ALL.into_iter().zip(controls.held).zip(&mut self.0) {
            // A command that the client cannot take now is given again in the next frame.
            *state = state.follow(client, button, held, controls.cursor).unwrap_or(*state);
        }
    }
}

impl ButtonState {
    fn follow(self, client: &mut Client, button: Button, held: bool, cursor: Vec2) -> Result<Self, InputError> {
        let (name, _) = button.binding();
        let input = |client: &Client| client.rules()?.input(name);
        match (self, held, button) {
            (Self::Up, true, Button::Fire) if wants_target(client) => {
                client.choose_target(Target::Point(on_ground(cursor))).map(|()| Self::Spent)
            }
            (Self::Up, true, Button::Aim | Button::Meteor) if wants_target(client) => {
                client.cancel_target().map(|()| Self::Spent)
            }
            (Self::Up, true, _) if let Some(input) = input(client) => client.press(input).map(|()| Self::Down),
            (Self::Down, false, _) if let Some(input) = input(client) => client.release(input).map(|()| Self::Up),
            (_, false, _) => Ok(Self::Up),
            (_, true, _) => Ok(self),
        }
    }
}

pub fn wants_target(client: &Client) -> bool {
    client.me().is_some_and(|me| me.runs().any(|run| run.wants_target))
}

fn on_ground(Vec2 { x, y }: Vec2) -> [f32; 3] {
    [x, 0.0, y]
}
