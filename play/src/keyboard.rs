//! The keys and the mouse.

use macroquad::prelude::*;

use crate::game::{Button, Controls, NetworkSettings};

pub fn controls(cursor: Vec2) -> Controls {
    // A tap may begin and end within one frame.
    let key = |code| is_key_down(code) || is_key_pressed(code);
    let mouse = |button| is_mouse_button_down(button) || is_mouse_button_pressed(button);
    let axis = |less: [KeyCode; 2], more: [KeyCode; 2]| {
        f32::from(more.into_iter().any(key)) - f32::from(less.into_iter().any(key))
    };
    let direction = vec2(
        axis([KeyCode::A, KeyCode::Left], [KeyCode::D, KeyCode::Right]),
        axis([KeyCode::W, KeyCode::Up], [KeyCode::S, KeyCode::Down]),
    );
    Controls::new(direction, cursor, |button| match button {
        Button::Fire => mouse(MouseButton::Left),
        Button::Aim => mouse(MouseButton::Right),
        Button::Meteor => key(KeyCode::Q),
        Button::Dash => key(KeyCode::E),
        Button::Sprint => key(KeyCode::LeftShift),
        Button::Jump => key(KeyCode::Space),
    })
}

pub fn adjust(settings: NetworkSettings) -> NetworkSettings {
    let step = |less, more| i32::from(is_key_pressed(more)) - i32::from(is_key_pressed(less));
    NetworkSettings {
        delay: settings
            .delay
            .saturating_add_signed(50 * step(KeyCode::Key1, KeyCode::Key2))
            .min(NetworkSettings::DELAY_MAX),
        loss: settings
            .loss
            .saturating_add_signed(5 * step(KeyCode::Key3, KeyCode::Key4))
            .min(NetworkSettings::LOSS_MAX),
        prediction: settings.prediction != is_key_pressed(KeyCode::P),
    }
}
