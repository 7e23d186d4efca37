//! Mistakes in a game's rules stay within their room, and its operator hears of them by name.

use portent_protocol::Reason;
use portent_sim::Command;
use tokio::time::{Instant, sleep};

use crate::{
    binary::Site,
    rig::{Network, anonymous, eventually, ms, server_of},
};

const PLAGUE: &str = include_str!("../storms/plague.toml");
const SPLIT_SHOT: &str = include_str!("../storms/split-shot.toml");
const SILENT_FAULTS: &str = include_str!("../storms/silent-faults.toml");

fn activate(game: &str, ability: &str) -> Command {
    Command::Activate(portent_content::load_str(game).unwrap().ability(ability).unwrap())
}

#[tokio::test(start_paused = true)]
async fn a_storm_closes_its_own_room_and_the_next_plays_on() {
    for (game, ability, room_size) in [(SPLIT_SHOT, "go", 1), (PLAGUE, "infect", 10)] {
        let network = Network::start(server_of(game).workers(1).room_size(room_size));
        let mut victims = Vec::new();
        for _ in 0..room_size {
            victims.push(network.guest().await);
        }
        let mut neighbour = network.guest().await;
        victims[0].assert_plays().await;
        victims[0].command(activate(game, ability));
        let start = Instant::now();
        for victim in &victims {
            assert_eq!(victim.closed().await, Reason::OverBudget, "{ability}");
        }
        assert!(start.elapsed() < ms(10_000), "{ability}: {:?}", start.elapsed());
        neighbour.assert_plays().await;
        assert_eq!(network.sum(|metrics| metrics.rooms_over_budget), 1);
        assert_eq!(network.disconnects("over_budget"), room_size as u64);
    }
}

#[tokio::test(start_paused = true)]
async fn a_plague_on_one_player_stops_at_the_limit_of_effects_and_is_counted() {
    let network = Network::start(server_of(PLAGUE));
    let mut player = network.guest().await;
    player.assert_plays().await;
    player.command(activate(PLAGUE, "infect"));
    sleep(ms(7_000)).await;
    player.assert_plays().await;
    assert!(network.sum(|metrics| metrics.faults.get("limit").copied().unwrap_or(0)) >= 1024);
}

#[tokio::test]
async fn the_log_names_the_room_and_what_spent_its_budget() {
    let site = Site::new();
    site.write("game.toml", SPLIT_SHOT);
    let server = site.start(&mut site.command("--game game.toml --work-per-tick 20000"));
    let player = server.dialer.join(anonymous()).await.unwrap();
    player.command(activate(SPLIT_SHOT, "go"));
    assert_eq!(player.closed().await, Reason::OverBudget);
    eventually("it was logged", || site.logs().contains("a room closed")).await;
    let logs = site.logs();
    let line = logs.lines().find(|line| line.contains("stayed over its budget")).unwrap_or_else(|| panic!("{logs}"));
    assert!(line.contains("\"#1\"") && line.contains("spawns.shard 100%"), "{line}");
    assert!(logs.contains("fault=\"budget\" definition=\"spawns.shard\""), "{logs}");
}

#[tokio::test]
async fn faults_are_counted_by_kind_and_each_is_logged_once_by_name() {
    let site = Site::new();
    site.write("game.toml", SILENT_FAULTS);
    let server = site.start(&mut site.command("--game game.toml"));
    let player = server.dialer.join(anonymous()).await.unwrap();
    (0..10).for_each(|_| player.command(activate(SILENT_FAULTS, "hit")));
    let counted = |kind| server.metrics().contains(&format!("portent_faults_total{{reason=\"{kind}\"}} 10\n"));
    eventually("all were counted", || counted("not_finite") && counted("cascade")).await;
    let lines = || site.logs().lines().filter(|line| line.contains("fault=")).map(str::to_owned).collect::<Vec<_>>();
    eventually("they were logged", || lines().len() >= 2).await;
    let [division, cascade] = &lines()[..] else { panic!("{}", site.logs()) };
    assert!(division.contains("\"#1\"") && division.contains("not_finite") && division.contains("abilities.hit"));
    assert!(cascade.contains("cascade") && cascade.contains("effects.echo"), "{cascade}");

    player.close(Reason::Left);
    eventually("the rest were summed up", || site.logs().matches("repeats=9").count() == 2).await;
}
