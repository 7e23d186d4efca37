//! Cues that show once. Lasting ones need no bookkeeping: the view reads them from each entity.

use macroquad::math::Vec3;
use portent_client::{Client, Cue, CuePhase, EntityId, Identity, Rules, TagId};

use crate::scene::{Flash, Look};

/// More at once would only hide the arena, so further ones are not shown.
const FLASHES_MAX: usize = 256;
/// Metres from a hero to the muzzle of their gun.
const BARREL: f32 = 0.9;

#[derive(Default)]
pub struct Flashes(Vec<Playing>);

struct Playing {
    flash: Flash,
    /// The cue that it shows, so that a cancel can find it.
    cue: Option<(EntityId, Identity)>,
}

impl Flashes {
    pub fn play(&mut self, cue: Cue, client: &Client) {
        let id = Some((cue.entity, cue.identity));
        match cue.phase {
            CuePhase::Burst if let Some(rules) = client.rules() => {
                let look = look_of(rules, cue.tag);
                // Others are drawn a little in the past, so what is on an entity goes where the entity is drawn.
                let place = match (look, client.pose(cue.entity)) {
                    (Look::Blast, _) | (_, None) => cue.place.map(Vec3::from),
                    (Look::Shot, Some(pose)) => Some(Vec3::from(pose.position) + Vec3::from(pose.aim) * BARREL),
                    (_, Some(pose)) => Some(pose.position.into()),
                };
                if let Some(place) = place {
                    self.start(look, place, id);
                }
            }
            // It was predicted, and did not happen.
            CuePhase::Cancel => self.0.retain(|playing| playing.cue != id),
            _ => {}
        }
    }

    pub fn add(&mut self, look: Look, place: Vec3) {
        self.start(look, place, None);
    }

    /// Hits that come together make one number.
    pub fn add_damage(&mut self, amount: f32, place: Vec3) {
        let fresh = self.0.iter_mut().map(|playing| &mut playing.flash).filter(|flash| flash.progress < 0.4);
        for flash in fresh.filter(|flash| flash.place.distance(place) < 0.7) {
            if let Look::Damage(sum) = &mut flash.look {
                *sum += amount;
                return;
            }
        }
        self.add(Look::Damage(amount), place);
    }

    pub fn age(&mut self, elapsed: f32) {
        self.0.retain_mut(|Playing { flash, .. }| {
            flash.progress += elapsed / lifetime(flash.look);
            flash.progress < 1.0
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = Flash> {
        self.0.iter().map(|playing| playing.flash)
    }

    fn start(&mut self, look: Look, place: Vec3, cue: Option<(EntityId, Identity)>) {
        if self.0.len() < FLASHES_MAX {
            self.0.push(Playing { flash: Flash { look, place, progress: 0.0 }, cue });
        }
    }
}

/// The look of the tag, or of its nearest ancestor that has one: a new `Cue.Gun.Ricochet` shows with no new code.
fn look_of(rules: &Rules, tag: TagId) -> Look {
    let look = rules.tag_lineage(tag).find_map(|tag| match rules.tag_name(tag) {
        "Cue.Gun.Shot" => Some(Look::Shot),
        "Cue.Gun" => Some(Look::Impact),
        "Cue.Meteor" => Some(Look::Blast),
        "Cue.Claw" => Some(Look::Claw),
        _ => None,
    });
    look.unwrap_or(Look::Ripple)
}

fn lifetime(look: Look) -> f32 {
    match look {
        Look::Shot => 0.15,
        Look::Impact | Look::Claw | Look::Ripple => 0.35,
        Look::Blast | Look::Damage(_) => 0.9,
        Look::Rollback => 1.5,
    }
}
