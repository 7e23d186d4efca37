//! A quick, fixed set of the fault simulator's seeds.

use portent_devkit::{Guarantee, Simulator, Totals};

#[test]
fn every_guarantee_holds_under_random_faults() {
    let (simulator, mut totals) = (Simulator::default(), Totals::default());
    for seed in 0..24 {
        totals += simulator.run(seed).unwrap_or_else(|violation| panic!("{violation}"));
    }
    let Totals { rejected, unanswered, rollbacks, reconnects, streams, views, cues, .. } = totals;
    let exercised = [rejected, unanswered, rollbacks, reconnects, streams, views, cues];
    assert!(exercised.iter().all(|&count| count > 0), "something was never exercised: {totals:?}");
}

#[test]
fn a_seed_repeats_its_run() {
    let simulator = Simulator::default();
    assert_eq!(simulator.run(2).unwrap(), simulator.run(2).unwrap());
    assert_ne!(simulator.run(2).unwrap(), simulator.run(10).unwrap());
}

#[test]
fn a_game_that_admits_nobody_does_not_pass() {
    let rules = portent_content::load_str("game.format = 1").unwrap();
    assert_eq!(Simulator::new(&rules).run(0).unwrap_err().guarantee, Guarantee::Service);
}

#[test]
fn a_hidden_change_does_not_show_in_which_baselines_are_kept() {
    Simulator::default().run(6913).unwrap_or_else(|violation| panic!("{violation}"));
}

#[test]
fn a_shot_that_the_server_fired_during_an_outage_is_not_cancelled() {
    Simulator::default().run(1306).unwrap_or_else(|violation| panic!("{violation}"));
}
