//! Reads the client's state into a scene. It keeps nothing, so a correction needs no undoing here.

use macroquad::math::{Rect, Vec2, Vec3, Vec3Swizzles};
use portent_client::{Effect, Entity, Rules, Spawn, Status, TagId, TeamId};

use super::{Button, Game, controls::wants_target};
use crate::scene::{Badge, Figure, Hero, Missile, Network, Role, Scene, Skill, Timer};

impl Game {
    pub fn floor(&self) -> Rect {
        let [min, max] = self.client.rules().map_or([[-12.0; 2], [12.0; 2]], Rules::floor);
        between(min.into(), max.into())
    }

    pub fn scene(&self) -> Scene<'_> {
        let client = &self.client;
        let boxes = client.rules().map_or(&[][..], Rules::boxes);
        Scene {
            floor: self.floor(),
            walls: boxes.iter().map(|&[min, max]| between(Vec3::from(min).xz(), Vec3::from(max).xz())).collect(),
            figures: client.entities().filter_map(|entity| self.figure(entity)).collect(),
            ghost: client.confirmed().and_then(|me| me.position()).map(Vec3::from),
            missiles: client.spawns().map(|(spawn, place)| self.missile(spawn, place)).collect(),
            flashes: self.flashes.iter().collect(),
            target: wants_target(client).then_some(self.cursor),
            hero: client.me().zip(client.rules()).map(|(me, rules)| self.hero(me, rules)),
            network: self.network(),
            notes: &self.log.notes,
            banner: self.banner(),
        }
    }

    fn figure(&self, entity: Entity<'_>) -> Option<Figure> {
        // `pose` is smooth between ticks; `entity.position()` would move in steps.
        let (pose, radius) = self.client.pose(entity.id()).zip(entity.radius())?;
        let plays = |tag: Option<TagId>| entity.cues().any(|cue| Some(cue.tag) == tag);
        let (health, max_health) = self.names.health.read(entity);
        Some(Figure {
            role: match entity.is_player() {
                true if Some(entity.id()) == self.client.id() => Role::Me,
                true => Role::Player,
                false => Role::Minion,
            },
            team: entity.team().map(TeamId::index),
            place: pose.position.into(),
            aim: Vec3::from(pose.aim).xz().normalize_or(Vec2::Y),
            radius,
            health: health / max_health,
            stunned: plays(self.names.stun_cue),
            dead: plays(self.names.death_cue),
        })
    }

    fn missile(&self, spawn: Spawn, place: [f32; 3]) -> Missile {
        let team = self.client.entity(spawn.maker()).and_then(|maker| maker.team()).map(TeamId::index);
        Missile { team, place: place.into(), velocity: spawn.velocity().into() }
    }

    fn hero(&self, me: Entity<'_>, rules: &Rules) -> Hero {
        let skill = |button: Button| {
            let (input, keys) = button.binding();
            let input = rules.input(input)?;
            let ability = me.grants().find(|grant| grant.input == Some(input))?.ability;
            let name = rules.ability_name(ability).to_owned();
            Some(Skill { name, keys, running: me.running(ability) > 0, cooldown: me.cooldown(ability).and_then(timer) })
        };
        let badge = |effect: Effect<'_>| Badge {
            name: rules.effect_ui(effect.id(), "name").unwrap_or(rules.effect_name(effect.id())).to_owned(),
            stacks: effect.stacks(),
            inhibited: effect.is_inhibited(),
            timer: timer(effect),
        };
        Hero {
            gold: self.names.gold.and_then(|gold| me.attribute(gold)).unwrap_or(0.0),
            bars: [self.names.health, self.names.mana, self.names.stamina].map(|gauge| gauge.read(me)),
            skills: Button::ALL.into_iter().filter_map(skill).collect(),
            // The implicit ones are cooldowns, which the skills show.
            effects: me.effects().filter(|effect| !effect.is_implicit()).map(badge).collect(),
        }
    }

    fn network(&self) -> Network {
        let stats = self.client.stats();
        Network {
            prediction: self.settings.prediction,
            delay: self.settings.delay,
            loss: self.settings.loss,
            round_trip: stats.rtt.as_secs_f32(),
            lead: if self.settings.prediction { stats.lead } else { 0.0 },
            pending: self.client.pending_keys(),
            confirmed: stats.confirmed,
            rejected: stats.rejected,
            rollbacks: stats.rollbacks,
        }
    }

    fn banner(&self) -> Option<(&'static str, String)> {
        match self.client.status() {
            Status::Playing => None,
            Status::Closed(reason) => Some(("Disconnected", reason.to_string())),
            Status::Reconnecting => Some(("Reconnecting", self.client.close_detail().to_owned())),
            _ => Some(("Connecting", String::new())),
        }
    }
}

fn timer(effect: Effect<'_>) -> Option<Timer> {
    Some(Timer { remaining: effect.remaining()?, duration: effect.duration()? })
}

fn between(min: Vec2, max: Vec2) -> Rect {
    Rect::new(min.x, min.y, max.x - min.x, max.y - min.y)
}
