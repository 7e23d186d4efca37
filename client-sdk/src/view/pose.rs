//! Where to draw an avatar between two ticks.

use std::{collections::VecDeque, time::Duration};

use portent_protocol::internal::Motion;
use portent_sim::{Tick, TickRate, internal::Steering};

/// Metres a second beyond which a move is a teleport, and is not drawn.
const TELEPORT_SPEED: f32 = 150.0;
/// Metres beyond which a correction is shown at once.
const SMOOTHED_MAX: f32 = 5.0;
/// The time in which half of a correction is shown.
const HALF_LIFE: Duration = Duration::from_millis(60);

/// Where to draw an avatar.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Of its feet.
    pub position: [f32; 3],
    /// A unit vector.
    pub aim: [f32; 3],
}

/// What is left to show of the corrections of the player's own position.
#[derive(Default)]
pub(crate) struct Smoothing {
    error: [f32; 3],
}

impl Smoothing {
    pub fn correct(&mut self, from: [f32; 3], to: [f32; 3]) {
        let error = [0, 1, 2].map(|axis| self.error[axis] + from[axis] - to[axis]);
        self.error = if distance(error, [0.0; 3]) <= SMOOTHED_MAX { error } else { [0.0; 3] };
    }

    pub fn decay(&mut self, elapsed: Duration) {
        let left = 0.5f32.powf(elapsed.div_duration_f32(HALF_LIFE));
        self.error = self.error.map(|part| if part.abs() < 1e-4 { 0.0 } else { part * left });
    }

    /// The pose at `share` of the way through one tick.
    pub fn pose(&self, from: [f32; 3], to: [f32; 3], share: f32, steering: Steering, rate: TickRate) -> Pose {
        let position = if distance(from, to) * rate.get() as f32 > TELEPORT_SPEED { to } else { mix(from, to, share) };
        Pose { position: [0, 1, 2].map(|axis| position[axis] + self.error[axis]), aim: steering.aim() }
    }
}

/// The pose at the tick `view`. Outside the trail it is that of the nearer end: nothing is guessed.
pub(crate) fn interpolate(trail: &VecDeque<(Tick, Motion)>, view: f64, interval: u32, rate: TickRate) -> Option<Pose> {
    // The view is only a few samples behind the newest.
    let next = trail.iter().rposition(|(tick, _)| tick.get() as f64 <= view).map_or(0, |index| index + 1);
    let &(start, from) = trail.get(next.saturating_sub(1))?;
    let &(end, to) = trail.get(next).unwrap_or(&(start, from));
    let span = end.saturating_since(start).get() as f64;
    // What was resting began to move only one send before its next sample.
    let span = if from.resting { span.min(interval.into()) } else { span };
    let teleported = distance(from.position(), to.position()) * rate.get() as f32 > TELEPORT_SPEED * span as f32;
    let share = if span == 0.0 || teleported { 0.0 } else { (1.0 - (end.get() as f64 - view) / span).max(0.0) as f32 };

    let before = from.steering();
    let after = to.steering();
    // The yaw wraps, and turns the shorter way round.
    let yaw = before.yaw.wrapping_add_signed((f32::from(after.yaw.wrapping_sub(before.yaw) as i16) * share) as i16);
    let pitch = (f32::from(before.pitch) * (1.0 - share) + f32::from(after.pitch) * share) as i16;
    Some(Pose { position: mix(from.position(), to.position(), share), aim: Steering { yaw, pitch, ..before }.aim() })
}

fn mix(from: [f32; 3], to: [f32; 3], share: f32) -> [f32; 3] {
    [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

pub(crate) fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f32>().sqrt()
}

#[cfg(test)]
mod tests {
    use portent_sim::internal::{Avatar, Point};

    use super::*;

    /// X at each of `views`, on a trail of ticks, X and whether it rests there.
    fn path<const N: usize>(samples: &[(u64, f32, bool)], views: [f64; N]) -> [f32; N] {
        let sample = |&(tick, x, resting): &(u64, f32, bool)| {
            let mut motion = Motion::of(&Avatar { position: Point::new([x, 0.0, 0.0]), ..Avatar::default() });
            motion.resting = resting;
            (Tick::new(tick), motion)
        };
        let trail = samples.iter().map(sample).collect();
        views.map(|view| interpolate(&trail, view, 1, TickRate::default()).unwrap().position[0])
    }

    #[test]
    fn a_lost_sample_is_bridged_and_the_ends_are_held() {
        assert_eq!(path(&[(10, 0.0, false), (12, 2.0, false)], [5.0, 10.5, 11.5, 20.0]), [0.0, 0.5, 1.5, 2.0]);
    }

    #[test]
    fn what_was_resting_stays_until_the_tick_before_it_moves() {
        assert_eq!(path(&[(10, 0.0, true), (50, 1.0, false)], [30.0, 49.0, 49.5]), [0.0, 0.0, 0.5]);
    }

    #[test]
    fn a_teleport_passes_through_no_place_between() {
        assert_eq!(path(&[(10, 0.0, false), (11, 40.0, false)], [10.9, 11.0]), [0.0, 40.0]);
    }

    #[test]
    fn a_correction_starts_unseen_and_fades() {
        let mut smoothing = Smoothing::default();
        let x = |smoothing: &Smoothing| {
            smoothing.pose([0.0; 3], [0.0; 3], 0.0, Steering::default(), TickRate::default()).position[0]
        };
        smoothing.correct([2.0, 0.0, 0.0], [0.0; 3]);
        assert_eq!(x(&smoothing), 2.0);
        smoothing.decay(HALF_LIFE);
        assert_eq!(x(&smoothing), 1.0);
    }
}
