//! What a player does to their own character is predicted rightly, and a replay is invisible.

use std::collections::BTreeMap;

use portent_client::{Event, internal::ClientInternal};
use portent_devkit::{Network, Rig};
use portent_sim::{AbilityChange, Entity, EventKind, Refusal, Rules};

use crate::fight::{Bot, Fight, MS, NoMinions, SECOND};

/// What a player would see corrected. Armor is left out: a server-only passive raises it, so it is never predicted.
fn felt(rules: &Rules, entity: Entity<'_>) -> impl PartialEq + std::fmt::Debug + use<> {
    let attributes =
        ["health", "mana", "stamina", "speed"].map(|name| entity.attribute(rules.attribute(name).unwrap()));
    let running = ["jump", "sprint", "aim", "dash", "gun"].map(|name| entity.running(rules.ability(name).unwrap()));
    (entity.position(), attributes, running)
}

#[test]
fn a_lone_player_at_200_ms_is_never_corrected_in_a_minute() {
    let rules = portent_content::arena();
    let mut rig = Rig::builder(&rules).network(Network::default().rtt(200 * MS)).logic(NoMinions).build().unwrap();
    let mut bot = Bot::join(&mut rig, 1, &["jump", "sprint", "aim", "dash", "fire"]);
    let entity = rig.entity(bot.seat).unwrap();

    let mut predicted = BTreeMap::new();
    let mut true_values = BTreeMap::new();
    rig.run_until(60 * SECOND, |rig| {
        bot.play(rig);
        let client = rig.client(bot.seat);
        let world = rig.world();
        predicted.entry(client.tick()).or_insert_with(|| felt(&rules, client.me().unwrap()));
        true_values.entry(world.tick()).or_insert_with(|| felt(&rules, world.entity(entity).unwrap()));
        false
    });

    let compared: Vec<_> =
        predicted.iter().filter_map(|(tick, seen)| Some((tick, seen, true_values.get(tick)?))).collect();
    assert!(compared.len() > 1750, "only {} ticks were compared", compared.len());
    for (tick, seen, truth) in compared {
        assert_eq!(seen, truth, "on tick {tick}");
    }
    for name in ["jump", "sprint", "aim", "dash", "gun"] {
        let started = EventKind::Ability { ability: rules.ability(name).unwrap(), change: AbilityChange::Activated };
        let uses = bot.events.iter().filter(|event| matches!(event, Event::World(event) if event.kind == started));
        assert!(uses.count() >= 2, "{name} was hardly used");
    }
    let corrections = bot.events.iter().filter(|event| matches!(event, Event::RolledBack { .. }));
    assert_eq!(corrections.collect::<Vec<_>>(), [] as [&Event; 0]);
}

#[test]
fn replaying_on_every_tick_changes_no_event_and_no_state() {
    let [plain, replaying] = [false, true].map(|replay| {
        let mut fight = Fight::new(4, Network::default().rtt(200 * MS).jitter(20 * MS).loss(0.05));
        if replay {
            fight.replay_always();
        }
        fight.play(30 * SECOND);
        fight.rest();
        fight.assert_sound();
        fight
    });

    assert_eq!(plain.rig.world().state_hash(), replaying.rig.world().state_hash());
    for (one, other) in plain.bots.iter().zip(&replaying.bots) {
        for (index, (one, other)) in one.events.iter().zip(&other.events).enumerate() {
            assert_eq!(one, other, "event {index}");
        }
        assert_eq!(one.events.len(), other.events.len());

        let one = plain.rig.client(one.seat);
        let other = replaying.rig.client(other.seat);
        assert!(one.shown_states().eq(other.shown_states()));
    }
    let rollbacks = plain.bots.iter().map(|bot| plain.rig.client(bot.seat).stats().rollbacks);
    assert!(rollbacks.sum::<u64>() > 0, "the fight had no true rollback among the needless ones");
}

#[test]
fn in_a_full_room_stuns_reject_predictions_and_nothing_diverges() {
    let mut fight = Fight::new(10, Network::default().rtt(100 * MS).jitter(10 * MS).loss(0.05));
    fight.play(20 * SECOND);
    fight.rest();
    fight.assert_sound();

    let stun = Refusal::ForbiddenTag(fight.rig.world().rules().tag("State.Debuff.Stun").unwrap());
    let mut taken_back = 0;
    for Bot { events, .. } in &fight.bots {
        let stunned = |key| {
            events
                .iter()
                .any(|event| matches!(*event, Event::Rejected { key: it, reason, .. } if (it, reason) == (key, stun)))
        };
        let undone = |event: &&Event| matches!(**event, Event::RolledBack { rejected: Some(key), .. } if stunned(key));
        taken_back += events.iter().filter(undone).count();
    }
    assert!(taken_back > 0);
}
