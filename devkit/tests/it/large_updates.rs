//! An owner update that outgrows a datagram does not hold the confirmed state up for long.

use std::time::Duration;

use portent_devkit::{Network, Rig};
use portent_sim::Spec;

use crate::fight::{MS, SECOND};

const GAME: &str = r#"
[game]
format = 1
tick_rate = 30

[attributes.stats]
armor = { base = 0 }

[archetypes.hero]
attribute_sets = ["stats"]

[effects]
trinket = { duration = "1.5s", caller = { worth = 1 }, modifiers = [{ attribute = "armor", add = "caller.worth" }] }

[room]
player = "hero"
"#;

/// Gives a player this many effects at once, 40 times, at 200 ms. Returns the longest time for which the confirmed
/// state stood still, and the bytes that the client got in a second.
fn longest_stall(effects: u16, loss: f32) -> (Duration, u64) {
    let rules = portent_content::load_str(GAME).unwrap();
    let link = Network::default().rtt(200 * MS);
    let mut rig = Rig::builder(&rules).network(link).seed(1).build().unwrap();
    let ana = rig.join("ana").unwrap();
    let entity = rig.entity(ana).unwrap();
    let worth = rules.caller("worth").unwrap();
    rig.set_network(link.loss(loss));

    let mut longest = Duration::ZERO;
    let mut confirmed = rig.client(ana).confirmed_tick();
    let mut since = rig.now();
    for _ in 0..40 {
        for number in 0..effects {
            let spec = Spec::new(rules.effect("trinket").unwrap()).caller(worth, f32::from(number) + 0.37);
            rig.world_mut().apply(&spec, entity).unwrap();
        }
        rig.run_until(3 * SECOND, |rig| {
            longest = longest.max(rig.now() - since);
            if rig.client(ana).confirmed_tick() != confirmed {
                confirmed = rig.client(ana).confirmed_tick();
                since = rig.now();
            }
            false
        });
    }
    let stats = rig.client(ana).stats();
    assert_eq!((stats.diverged, stats.reconnects), (0, 0));
    (longest, stats.bytes_in / rig.now().as_secs())
}

#[test]
fn a_large_update_stalls_the_confirmed_state_little_longer_than_loss_alone() {
    // No effect at all, and two numbers of them that need several datagrams.
    let stalls = [0, 150, 300].map(|effects| (effects, longest_stall(effects, 0.2)));
    println!("{stalls:?}");
    assert!(stalls.iter().all(|(_, (stall, _))| *stall < 500 * MS), "{stalls:?}");
}

#[test]
fn a_large_update_is_not_repeated_on_a_link_that_loses_nothing() {
    let (stall, bytes_per_second) = longest_stall(150, 0.0);
    println!("{stall:?}, {bytes_per_second}");
    assert!(stall < 110 * MS && bytes_per_second < 4000, "{stall:?}, {bytes_per_second} bytes a second");
}
