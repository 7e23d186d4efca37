//! Verdicts and records travel with the state that reflects them.

use portent_protocol::internal::*;
use portent_sim::{
    internal::{AbilityChangeInternal, EventKindInternal, Flight, SpawnInternal},
    *,
};

use crate::{convergence::settled, link::OWN, states::rules};

#[test]
fn a_verdict_comes_with_its_state_and_none_is_missed() {
    let (mut pair, mut dice) = settled(&rules(), 0);
    pair.network.loss = 0.5;
    pair.network.delay = 1..=8;
    let mut answered = 0;
    let mut read = pair.delivered.updates.len();
    for key in 1..=400 {
        if key <= 200 {
            let verdict = KeyVerdict { refusal: Some(Refusal::Custom(key)), ..KeyVerdict::default() };
            pair.viewer.owner.push_verdict(verdict, pair.tick.next());
            let own = pair.states.get_mut(&OWN).unwrap();
            own.salt = key;
            own.effects = (0..if key % 50 == 0 { 40 } else { 0 }).map(|_| dice.effect()).collect();
        }
        pair.step();
        for update in &pair.delivered.updates[std::mem::replace(&mut read, pair.delivered.updates.len())..] {
            let last = update.last_key.get() as u32;
            let first = last + 1 - update.verdicts.len() as u32;
            assert!(first <= answered + 1);
            assert!(update.verdicts.iter().map(|it| it.refusal).eq((first..=last).map(|it| Some(Refusal::Custom(it)))));
            answered = last;
        }
        assert_eq!(pair.receiver.own().unwrap().state().salt, answered);
    }
    assert_eq!(answered, 200);
    assert!(pair.viewer.stats.datagrams > pair.tick.get(), "no update was too large for a datagram");
}

#[test]
fn every_kind_of_record_and_refusal_comes_back() {
    use Refusal::*;
    let tag = TagId::from_index(2);
    let effect = EffectId::from_index(3);
    let ability = AbilityId::from_index(1);
    let attribute = AttributeId::from_index(4);
    let handle = Some(EffectHandle::new(OWN, Identity::new(77)));
    #[rustfmt::skip]
    let refusals = [
        NoSuchEntity, Invalid, NotGranted, NotAllowed, AlreadyRunning, OnCooldown(Some(tag)), CannotAfford(attribute),
        Blocked(None), InputBlocked(InputId::from_index(1)), MissingTag(tag), ForbiddenTag(tag), Requires, BadTarget,
        OutOfRange, NoLineOfSight, MissingCaller(CallerId::from_index(1)), Immune(effect), WouldBeRemoved, Chance,
        Overflow, Custom(u32::MAX), Limit, TooLate, TooMany, Unknown,
    ];
    #[rustfmt::skip]
    let removals = [
        Removal::Expired, Removal::Removed, Removal::Condition, Removal::Overflow, Removal::Released,
        Removal::SourceGone, Removal::Despawned, Removal::Unknown, Removal::Spent,
    ];
    let effects = [EffectChange::Applied, EffectChange::Executed([(attribute, -2.5)].into_iter().collect())];
    let effects =
        effects.into_iter().chain(refusals.map(EffectChange::Refused)).chain(removals.map(EffectChange::Removed));
    let runs = [AbilityChange::Activated, AbilityChange::Committed, AbilityChange::ended(true)];
    let spawn = Spawn::of(Flight { identity: Identity::new(5), maker: OWN, ..Flight::default() });
    let others = [
        EventKind::cue(tag, CuePhase::Burst, 0.1, Some([1.0, -2.0, 3.5])),
        EventKind::cue(tag, CuePhase::Start, 2.0, None),
        EventKind::TagChanged { tag, old: 0, new: 2 },
        EventKind::launched(Some(EntityId::new(900)), spawn),
        EventKind::landed(EntityId::new(900), spawn, [0.5; 3], Some(OWN)),
    ];
    let kinds = effects.map(|change| EventKind::Effect { effect, handle, change });
    let kinds = kinds.chain(runs.map(|change| EventKind::Ability { ability, change })).chain(others);

    let (mut pair, _) = settled(&rules(), 0);
    let mut cause = Cause::default();
    cause.source = Some(OWN);
    cause.ability = Some(ability);
    cause.effect = Some(effect);
    cause.key = Some(Key::new(3));
    cause.identity = Identity::new(u32::MAX);
    let mut foreign = cause;
    foreign.source = Some(EntityId::new(900));
    foreign.key = Some(Key::new(1 << 40));
    let causes = [cause, cause, Cause::default(), foreign].into_iter().cycle();
    let records: Vec<_> =
        kinds.zip(causes).map(|(kind, cause)| Record { tick: pair.tick.next(), cause, kind }).collect();
    for record in records.iter() {
        pair.viewer.owner.push_record(record.clone());
    }
    pair.run(2);
    assert_eq!(pair.delivered.updates.last().unwrap().records, records);
}

#[test]
fn an_update_says_when_it_has_left_records_out() {
    let (mut pair, _) = settled(&rules(), 0);
    pair.network.loss = 1.0;
    pair.run(100);
    pair.network.loss = 0.0;
    pair.run(2);
    let [before, after] = pair.delivered.updates.last_chunk().unwrap();
    assert!(after.recorded_since > before.tick);
    assert!(pair.delivered.updates.windows(2).rev().skip(1).all(|pair| pair[1].recorded_since <= pair[0].tick));
}
