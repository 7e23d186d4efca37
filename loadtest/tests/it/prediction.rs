//! What a player sees of an ability, from the key to the verdict.

use portent_client::{Event, LinkConditions, Trust};
use portent_sim::{CuePhase, Refusal};

use crate::rig::{Referee, Rig, duel};

#[test]
fn a_prediction_shows_before_the_server_has_it_and_a_rejection_rolls_it_back() {
    let referee = Referee::default();
    let rig = Rig::sockets(referee.server(duel()), "127.0.0.1", |fingerprint| Trust::fingerprint(fingerprint).unwrap());
    confirm_then_reject(rig, &referee);
}

#[test]
fn the_same_holds_on_a_virtual_clock() {
    let referee = Referee::default();
    confirm_then_reject(Rig::virtual_clock(referee.server(duel()), 1), &referee);
}

fn confirm_then_reject(mut rig: Rig, referee: &Referee) {
    rig.join();
    let rules = rig.client.rules().unwrap().clone();
    let (cast, stunned) = (rules.ability("cast").unwrap(), rules.tag("State.Stunned").unwrap());
    let mana = |rig: &Rig| rig.client.me().unwrap().attribute(rules.attribute("mana").unwrap());
    let cues = |rig: &Rig, phase| rig.count(|event| matches!(event, Event::Cue(cue) if cue.phase == phase));
    let keys = |rig: &Rig| rig.count(|event| matches!(event, Event::Issued { predicted: true, .. }));

    rig.client.activate(cast).unwrap();
    rig.until(|rig| rig.count(|event| matches!(event, Event::Confirmed { .. })) == 1);
    rig.until(|_| referee.notes().mana == Some(70.0));
    assert_eq!((mana(&rig), cues(&rig, CuePhase::Burst)), (Some(70.0), 1));

    // With the link cut, the client cannot know of the stun, nor the server of the cast.
    rig.client.set_link_conditions(LinkConditions::default().loss(1.0));
    referee.stun();
    rig.until(|_| referee.notes().stunned);
    rig.client.activate(cast).unwrap();
    rig.until(|rig| keys(rig) == 2);
    assert_eq!((mana(&rig), cues(&rig, CuePhase::Burst)), (Some(40.0), 2));
    assert_eq!((referee.notes().mana, rig.client.pending_keys()), (Some(70.0), 1));

    rig.client.set_link_conditions(LinkConditions::default());
    rig.until(|rig| rig.client.pending_keys() == 0);
    let rejection =
        |event: &Event| matches!(event, Event::Rejected { reason, .. } if *reason == Refusal::ForbiddenTag(stunned));
    assert_eq!(rig.count(rejection), 1, "{:?}", rig.events);
    assert_eq!(rig.count(|event| matches!(event, Event::RolledBack { rejected: Some(_), .. })), 1, "{:?}", rig.events);
    assert_eq!((mana(&rig), cues(&rig, CuePhase::Cancel)), (Some(70.0), 1));
    assert_eq!(referee.notes().mana, Some(70.0));
}
