//! How a bot plays a game that it knows only by its rules.
//!
//! It chases a foe and aims at it. A few times a second it draws from a shuffled deck of every input and every ability
//! that it may start, so all are used, and equally often.

use std::time::Duration;

use portent_sim::{
    AbilityId, Command, Entity, EntityId, InputId, Rules, Target,
    internal::{AbilityDef, Node, RulesInternal, Targeting, WaitKind},
};

use super::client::BotClient;

/// Metres at which a bot stops closing in and circles its foe: near enough for most abilities to hit.
const FIGHTING_DISTANCE: f32 = 4.0;
/// The reach assumed of an ability whose range is not a plain number: a little past the fighting distance.
const USUAL_RANGE: f32 = 5.0;

pub struct Play {
    random: fastrand::Rng,
    next_decision: Duration,
    /// What it has yet to try before it shuffles again.
    deck: Vec<Card>,
    /// Each input that is down, and when to let it go.
    held: Vec<(InputId, Duration)>,
    foe: Option<EntityId>,
    /// Where it walks.
    direction: [f32; 3],
}

#[derive(Clone, Copy)]
enum Card {
    Press(InputId),
    Activate(AbilityId),
}

/// Where a bot stands, and the way to its foe.
#[derive(Clone, Copy)]
struct Bearing {
    position: [f32; 3],
    /// The direction to the foe, of length 1.
    aim: [f32; 3],
    distance: f32,
}

impl Play {
    pub fn new(random: fastrand::Rng) -> Self {
        Self {
            random,
            next_decision: Duration::ZERO,
            deck: Vec::new(),
            held: Vec::new(),
            foe: None,
            direction: [0.0; 3],
        }
    }

    pub fn act(&mut self, client: &mut dyn BotClient, now: Duration) {
        // A client may refuse a command, as while it reconnects. The bot drops it, as a game would.
        for (input, _) in self.held.extract_if(.., |&mut (_, until)| until <= now) {
            _ = client.command(Command::Release(input));
        }
        let bearing = self.look(client);
        if now >= self.next_decision {
            self.next_decision = now + Duration::from_millis(self.random.u64(150..450));
            self.steer(client, bearing);
            if let Some(command) = self.decide(client, bearing, now) {
                _ = client.command(command);
            }
        }
        client.set_movement(self.direction, bearing.aim);
    }

    fn look(&self, client: &dyn BotClient) -> Bearing {
        let place = |id: Option<EntityId>| client.position(id?);
        let position = place(client.id()).unwrap_or_default();
        let way = place(self.foe).map_or(self.direction, |foe| [0, 1, 2].map(|axis| foe[axis] - position[axis]));
        let distance = way.iter().map(|part| part * part).sum::<f32>().sqrt();
        let aim = if distance > 0.01 { way.map(|part| part / distance) } else { [0.0, 0.0, 1.0] };
        Bearing { position, aim, distance }
    }

    fn steer(&mut self, client: &dyn BotClient, Bearing { aim: [x, _, z], distance, .. }: Bearing) {
        let in_view = self.foe.is_some_and(|foe| client.entity(foe).is_some());
        if !in_view || self.random.u8(..8) == 0 {
            self.foe = self.choose_foe(client);
        }
        // How far to turn away from the foe, in whole turns: anywhere with no foe, roughly toward a far one, and
        // sideways round a near one.
        let turns = match in_view {
            false => self.random.f32() - 0.5,
            true if distance > FIGHTING_DISTANCE => (self.random.f32() - 0.5) / 4.0,
            true => (0.2 + self.random.f32() / 5.0) * if self.random.bool() { 1.0 } else { -1.0 },
        };
        let (sin, cos) = (z.atan2(x) + turns * std::f32::consts::TAU).sin_cos();
        self.direction = [cos, 0.0, sin];
    }

    fn choose_foe(&mut self, client: &dyn BotClient) -> Option<EntityId> {
        let me = client.me()?;
        let is_foe = |other: &Entity<'_>| other.id() != me.id() && (me.team().is_none() || other.team() != me.team());
        let foes: Vec<_> = client.entities().into_iter().filter(is_foe).map(|foe| foe.id()).collect();
        self.random.choice(foes)
    }

    fn decide(&mut self, client: &dyn BotClient, bearing: Bearing, now: Duration) -> Option<Command> {
        let rules = client.rules()?;
        let me = client.me()?;
        let def = |ability: AbilityId| &rules.data()[ability];

        // Most targets are chosen, a few are not, and now and then an ability is cut short.
        for ability in granted(me).filter(|&ability| me.running(ability) > 0) {
            match self.random.u8(..16) {
                0 if def(ability).clients_may_end && def(ability).cancellable.is_some() => {
                    return Some(Command::Cancel(ability));
                }
                1 if waits_for_target(def(ability)) => return Some(Command::CancelTarget),
                2..12 if waits_for_target(def(ability)) => {
                    return self.target(rules, def(ability).targeting.as_ref(), bearing).map(Command::ChooseTarget);
                }
                _ => {}
            }
        }

        if self.deck.is_empty() {
            self.deck.extend(rules.inputs().map(Card::Press));
            self.deck.extend(granted(me).filter(|&ability| def(ability).clients_may_start).map(Card::Activate));
            self.random.shuffle(&mut self.deck);
        }
        match self.deck.pop()? {
            Card::Press(input) if self.held.iter().any(|&(held, _)| held == input) => None,
            Card::Press(input) => {
                self.held.push((input, now + Duration::from_millis(self.random.u64(50..1500))));
                Some(Command::Press(input))
            }
            Card::Activate(ability) => {
                let target =
                    def(ability).targeting.as_ref().and_then(|wanted| self.target(rules, Some(wanted), bearing));
                Some(target.map_or(Command::Activate(ability), |target| Command::ActivateAt(ability, target)))
            }
        }
    }

    /// The foe, or the place nearest to it that is in range.
    fn target(&self, rules: &Rules, wanted: Option<&Targeting>, bearing: Bearing) -> Option<Target> {
        if wanted.is_some_and(|wanted| wanted.entity) {
            return self.foe.map(Target::Entity);
        }
        let range = match wanted.and_then(|wanted| wanted.range).map(|range| &rules.data()[range]) {
            None => f32::INFINITY,
            Some(&Node::Number(range)) => range,
            Some(_) => USUAL_RANGE,
        };
        let reach = bearing.distance.min(0.9 * range);
        Some(Target::Point([0, 1, 2].map(|axis| bearing.position[axis] + bearing.aim[axis] * reach)))
    }
}

fn granted(me: Entity<'_>) -> impl Iterator<Item = AbilityId> {
    me.grants().map(|grant| grant.ability)
}

fn waits_for_target(def: &AbilityDef) -> bool {
    let mut waits = def.states.iter().flat_map(|state| &state.waits).chain(&def.always);
    waits.any(|wait| wait.kind == WaitKind::TargetConfirmed)
}
