//! A test from start to end: the bots join, play while they are measured, and leave.

use std::{
    io, panic,
    thread::{self, ScopedJoinHandle},
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use portent_client::{Trust, internal::Destination};

use crate::{
    error::Error,
    host::{Host, Listening, Request, Sample},
    options::Options,
    plan::Plan,
    report::Report,
    swarm::{Phase, Progress, Stage, Swarm},
    system::{self, Scope},
    tally::Tally,
};

const WATCHING_PERIOD: Duration = Duration::from_millis(50);
/// How many times the server's memory is read after the first.
const MEMORY_READINGS: u32 = 40;

/// The measured part of a run, as seen from outside the bots' threads.
#[derive(Default)]
pub struct Measurement {
    pub elapsed: Duration,
    pub cpu: Option<Duration>,
    pub memory: Option<u64>,
    /// Of the test's own server, from first to last.
    pub samples: Vec<Sample>,
    pub server_ended: bool,
}

pub fn run(options: &Options) -> Result<Report, Error> {
    let (plan, tally, measurement) = play(Plan::new(options)?, options)?;
    Ok(Report::new(&plan, tally, &measurement))
}

pub fn play(plan: Plan, options: &Options) -> Result<(Plan, Tally, Measurement), Error> {
    let (mut host, destination) = match &plan.server {
        Some(server) => (None, server.clone()),
        None => {
            let (host, Listening { address, fingerprint }) = Host::start(&plan.host_settings(options.game.as_deref()))?;
            let destination =
                Trust::fingerprint(&fingerprint).and_then(|trust| Destination::new(&address.to_string(), &trust));
            (Some(host), destination.map_err(|error| Error::Host(error.to_string()))?)
        }
    };
    // A name with both kinds of address, such as `localhost`, is likelier to be served on IPv4.
    let addresses = destination.resolve().map_err(Error::io("--server"))?;
    let address = *addresses.iter().find(|address| address.is_ipv4()).unwrap_or(&addresses[0]);

    let stage = Stage::new(plan, destination, address);
    let swarms = (0..stage.plan.threads).map(|number| Swarm::new(&stage, number)).collect::<io::Result<Vec<_>>>();
    let swarms = swarms.map_err(Error::io("cannot open the bots' sockets"))?;
    let bar = ProgressBar::no_length().with_style(bar_style());
    let (tally, measurement) = thread::scope(|scope| {
        let threads: Vec<_> = swarms.into_iter().map(|swarm| scope.spawn(|| swarm.run())).collect();
        let conductor = Conductor { stage: &stage, threads: &threads, bar: &bar };
        let anybody_joined = conductor.gather();
        let measurement =
            if anybody_joined { conductor.measure(options.duration, host.as_mut()) } else { Measurement::default() };
        stage.board(|board| board.phase = Phase::Ending);
        bar.set_prefix("leaving");
        let tallies =
            threads.into_iter().map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        (tallies.fold(Tally::default(), Tally::merge), measurement)
    });
    bar.finish_and_clear();
    Ok((stage.plan, tally, measurement))
}

struct Conductor<'a> {
    stage: &'a Stage,
    threads: &'a [ScopedJoinHandle<'a, Tally>],
    bar: &'a ProgressBar,
}

impl Conductor<'_> {
    /// Waits until each honest bot has joined or failed to, and says whether any plays.
    fn gather(&self) -> bool {
        let honest = self.stage.plan.honest();
        self.bar.set_prefix("joining");
        self.bar.set_length(honest as u64);
        let mut anybody = false;
        loop {
            let Progress { awaited, playing } = self.watch();
            self.bar.set_position(honest.saturating_sub(awaited) as u64);
            anybody |= playing > 0;
            system::use_huge_pages(); // Little by little, since a bot waits while its pages move.
            if awaited == 0 {
                return anybody;
            }
        }
    }

    fn measure(&self, duration: Duration, mut host: Option<&mut Host>) -> Measurement {
        let mut measurement = Measurement::default();
        let mut sample = |request| match host.as_mut().map(|host| host.sample(request)) {
            Some(Some(sample)) => measurement.samples.push(sample),
            Some(None) => measurement.server_ended = true,
            None => {}
        };
        self.bar.set_prefix("playing");
        self.bar.set_length(duration.as_millis() as u64);

        sample(Request::Begin);
        self.stage.board(|board| board.phase = Phase::Measuring);
        let (start, cpu) = (Instant::now(), system::cpu_time(Scope::Process));
        for reading in 1..=MEMORY_READINGS {
            while start.elapsed() < duration * reading / MEMORY_READINGS
                && !self.threads.iter().all(|thread| thread.is_finished())
            {
                self.bar.set_position(start.elapsed().as_millis() as u64);
                self.watch();
            }
            sample(Request::Sample);
        }
        let cpu = system::cpu_time(Scope::Process).zip(cpu).map(|(now, then)| now - then);
        Measurement { elapsed: start.elapsed(), cpu, memory: system::memory_bytes(), ..measurement }
    }

    /// Waits a moment, and shows how the bots are doing.
    fn watch(&self) -> Progress {
        thread::sleep(WATCHING_PERIOD);
        let sum = |sum: Progress, one: &Progress| Progress {
            awaited: sum.awaited + one.awaited,
            playing: sum.playing + one.playing,
        };
        let progress = self.stage.board(|board| board.progress.iter().fold(Progress::default(), sum));
        self.bar.set_message(format!("{} of {} playing", progress.playing, self.stage.plan.honest()));
        progress
    }
}

fn bar_style() -> ProgressStyle {
    ProgressStyle::with_template("{prefix:8} {bar:40} {percent:>3}%  {msg}").expect("the template is valid")
}
