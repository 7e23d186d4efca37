//! One thread of bots. Each is updated when its own next tick is due, which spreads them as their rooms are spread.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    io,
    net::SocketAddr,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use portent_client::{
    Client, RulesCache,
    internal::{BuilderInternal, Destination, QuicTransport},
};

use crate::{
    baseline::Pinger,
    bot::{Bot, Misdeed, Next, Rogue},
    net::{PORTS, ReceiveBuffer, SharedSocket, Traffic},
    plan::Plan,
    system::{self, Scope},
    tally::Tally,
};

/// The pause between passes. It is the grain of the link's delays, and what gathers packets into batches.
const PAUSE: Duration = Duration::from_millis(1);
/// Bots updated before the sockets have their turn again.
const PASS_MAX: usize = 64;
const REPORTING_PERIOD: Duration = Duration::from_millis(50);
/// How long a seat stays empty once the server has turned its bot away.
const RETURN_DELAY: Duration = Duration::from_secs(1);
/// Bots of one thread that may be joining at once. On a full machine, more would only time out in the server's queue.
const JOINING_MAX: usize = 100;
const JOINING_PAUSE: Duration = Duration::from_millis(100);

/// What all threads share.
pub struct Stage {
    pub plan: Plan,
    destination: Destination,
    address: SocketAddr,
    start: Instant,
    rules: RulesCache,
    /// The number for the next bot that is not its seat's first.
    newcomers: AtomicUsize,
    board: Mutex<Board>,
}

/// Where the run gives the phase, and each thread its progress.
pub struct Board {
    pub phase: Phase,
    pub progress: Vec<Progress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Joining,
    Measuring,
    /// The bots wait for their last verdicts, and leave.
    Ending,
}

/// Of honest seats.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// Those whose first bot has neither joined nor failed to.
    pub awaited: usize,
    pub playing: usize,
}

pub struct Swarm<'a> {
    stage: &'a Stage,
    number: usize,
    phase: Phase,
    /// Seat `n` has place `n % PORTS` on socket `n / PORTS`.
    seats: Vec<Seat>,
    sockets: Vec<SharedSocket>,
    /// When each seat that is still in use needs its next turn.
    turns: BinaryHeap<Reverse<(Duration, usize)>>,
    /// The time, and this thread's processor time, when the measurement began.
    began: (Duration, Option<Duration>),
    /// First bots that have begun to join, and have neither joined nor failed to.
    joining: usize,
    tally: Tally,
}

struct Seat {
    /// Among those of all threads.
    number: usize,
    misdeed: Option<Misdeed>,
    occupant: Option<Occupant>,
    /// Its first bot has joined or failed to.
    decided: bool,
}

enum Occupant {
    Bot(Box<Bot>),
    Rogue(Box<Rogue>),
    Pinger(Box<Pinger>),
}

impl Occupant {
    fn is_playing(&self) -> bool {
        match self {
            Self::Bot(bot) => bot.is_playing(),
            Self::Pinger(pinger) => pinger.has_joined(),
            Self::Rogue(_) => false,
        }
    }
}

impl Stage {
    pub fn new(plan: Plan, destination: Destination, address: SocketAddr) -> Self {
        let progress = vec![Progress { awaited: plan.players, playing: 0 }; plan.threads];
        let (newcomers, board) = (plan.players.into(), Mutex::new(Board { phase: Phase::Joining, progress }));
        Self { plan, destination, address, start: Instant::now(), rules: RulesCache::default(), newcomers, board }
    }

    pub fn board<T>(&self, visit: impl FnOnce(&mut Board) -> T) -> T {
        visit(&mut self.board.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<'a> Swarm<'a> {
    /// The `number`th of the plan's threads.
    pub fn new(stage: &'a Stage, number: usize) -> io::Result<Self> {
        let plan = &stage.plan;
        let seats: Vec<_> = (number..plan.players)
            .step_by(plan.threads)
            .map(|number| Seat { number, misdeed: plan.misdeed(number), occupant: None, decided: false })
            .collect();
        let sockets = (seats.iter().step_by(PORTS))
            .map(|first| SharedSocket::connect(stage.address, plan.link, first.number as u64))
            .collect::<io::Result<_>>()?;
        let turns = seats.iter().enumerate().map(|(index, seat)| Reverse((plan.arrival(seat.number), index))).collect();
        let (began, tally) = Default::default();
        Ok(Self { stage, number, phase: Phase::Joining, seats, sockets, turns, began, joining: 0, tally })
    }

    /// Plays until every bot has left.
    pub fn run(mut self) -> Tally {
        let mut buffer = ReceiveBuffer::default();
        let mut next_report = Duration::ZERO;
        while !self.turns.is_empty() {
            let now = self.stage.start.elapsed();
            if now >= next_report {
                next_report = now + REPORTING_PERIOD;
                self.report(now);
            }
            self.sockets.iter().for_each(|socket| socket.receive(now, &mut buffer));
            let caught_up = (0..PASS_MAX).any(|_| !self.take_turn(now));
            self.sockets.iter_mut().for_each(|socket| socket.send(now));
            if caught_up {
                thread::sleep(PAUSE);
            }
        }
        // Only goodbyes are still on their way.
        self.sockets.iter_mut().for_each(|socket| socket.send(Duration::MAX));
        self.enter(Phase::Ending, self.stage.start.elapsed());
        self.tally.overflowed = self.sockets.iter().map(SharedSocket::overflowed).sum();
        std::mem::take(&mut self.tally)
    }

    fn report(&mut self, now: Duration) {
        let honest = || self.seats.iter().filter(|seat| seat.misdeed.is_none());
        let progress = Progress {
            awaited: honest().filter(|seat| !seat.decided).count(),
            playing: honest().filter(|seat| seat.occupant.as_ref().is_some_and(Occupant::is_playing)).count(),
        };
        let phase = self.stage.board(|board| {
            board.progress[self.number] = progress;
            board.phase
        });
        self.enter(phase, now);
    }

    /// Closes the books on the phase that ends, so that the rates are of the measured one alone.
    fn enter(&mut self, phase: Phase, now: Duration) {
        if phase == self.phase {
            return;
        }
        let mut traffic = Traffic::default();
        for (index, seat) in self.seats.iter_mut().enumerate().filter(|(_, seat)| seat.misdeed.is_none()) {
            traffic = traffic + self.sockets[index / PORTS].switch.take_traffic(index % PORTS);
            if let Some(Occupant::Bot(bot)) = &mut seat.occupant {
                bot.count(&mut self.tally);
            }
        }
        let cpu = system::cpu_time(Scope::Thread);
        if self.tally.measuring {
            self.tally.traffic = traffic;
            self.tally.busiest =
                cpu.zip(self.began.1).map(|(cpu, then)| (cpu - then).div_duration_f64(now - self.began.0));
        }
        (self.phase, self.began, self.tally.measuring) = (phase, (now, cpu), phase == Phase::Measuring);
    }

    /// Gives a seat its turn, and says whether any was due.
    fn take_turn(&mut self, now: Duration) -> bool {
        let Some(&Reverse((due, index))) = self.turns.peek().filter(|turn| turn.0.0 <= now) else { return false };
        self.turns.pop();
        if self.tally.measuring {
            self.tally.lag.record(now - due);
        }
        if let Some(next) = self.update(index, now) {
            self.turns.push(Reverse((next.max(now + PAUSE), index)));
        }
        true
    }

    /// Returns when the seat needs its next turn, if ever.
    fn update(&mut self, index: usize, now: Duration) -> Option<Duration> {
        let ending = self.phase == Phase::Ending;
        if self.seats[index].occupant.is_none() && !ending {
            let first = !self.seats[index].decided;
            // A server that has admitted nobody may not be there, which all should find out together.
            if first && self.joining >= JOINING_MAX && self.tally.connected > 0 {
                return Some(now + JOINING_PAUSE);
            }
            self.joining += usize::from(first && self.seats[index].misdeed.is_none());
            self.seats[index].occupant = Some(self.newcomer(index, now));
        }
        let seat = &mut self.seats[index];
        let (next, honest_join) = match seat.occupant.as_mut()? {
            Occupant::Bot(bot) => (bot.update(now, ending, &mut self.tally), bot.has_joined()),
            Occupant::Rogue(rogue) => (rogue.update(now, ending, &mut self.tally), false),
            Occupant::Pinger(pinger) => (pinger.update(now, ending, &mut self.tally), pinger.has_joined()),
        };
        if !seat.decided && (honest_join || !matches!(next, Next::UpdateAt(_))) {
            seat.decided = true;
            self.joining -= usize::from(seat.misdeed.is_none());
            self.tally.connected += u64::from(honest_join);
        }
        match next {
            Next::UpdateAt(time) => return Some(time),
            Next::Vanish => self.sockets[index / PORTS].switch.unplug(index % PORTS),
            Next::Gone => {}
        }
        if let Some(Occupant::Bot(mut bot)) = seat.occupant.take() {
            bot.count(&mut self.tally);
        }
        let refilled = seat.misdeed.is_some() || self.stage.plan.stay.is_some();
        refilled.then_some(if honest_join { now } else { now + RETURN_DELAY })
    }

    fn newcomer(&self, index: usize, now: Duration) -> Occupant {
        let (Stage { plan, destination, rules, newcomers, .. }, seat) = (self.stage, &self.seats[index]);
        let number = if seat.decided { newcomers.fetch_add(1, Ordering::Relaxed) } else { seat.number };
        let random = fastrand::Rng::with_seed(plan.seed ^ fastrand::Rng::with_seed(number as u64).u64(..));
        let port = self.sockets[index / PORTS].switch.plug(index % PORTS);
        let transport = QuicTransport::new(destination.clone(), Box::new(port));
        if plan.empty {
            return Occupant::Pinger(Box::new(Pinger::new(transport)));
        }

        let mut builder = Client::builder().cache(rules);
        if let Some(token) = plan.token(number) {
            builder = builder.token(token);
        }
        if let Some(send_rate) = plan.send_rate {
            builder = builder.send_rate(send_rate);
        }
        match seat.misdeed {
            None => Occupant::Bot(Box::new(Bot::new(builder.over(Box::new(transport)), random, plan.stay, now))),
            Some(misdeed) => Occupant::Rogue(Box::new(Rogue::new(misdeed, builder, transport, random))),
        }
    }
}

/// Even after a panic, the run must not wait for this thread's bots.
impl Drop for Swarm<'_> {
    fn drop(&mut self) {
        self.stage.board(|board| board.progress[self.number] = Progress::default());
    }
}
