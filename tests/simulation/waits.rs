//! A thread that sleeps, takes events, and has queued and scheduled input, killed at every
//! boundary.
//!
//! A caller repeats a request only until it has once succeeded. After that, nothing but the index
//! leads back to the thread, so a wake-up that is lost leaves it unfinished.

use std::{cell::Cell, rc::Rc};

use futures::{FutureExt, future};
use waypost::{
    agent::{AppContext, Services, graph_builder},
    error::{Code, Result},
    graph::{
        Attendant, Body, Context, Graph, IfBusy, Invocation, NewInput, NewSchedule, NodeOptions,
        OnlyOnce, Output, Reducer, Run, RunOptions, START, Settings, Start, Threads,
    },
    host::Clock,
    json::{Fields, Json},
    object,
};

use crate::{
    crashes::{NEVER, PAST_THE_LEASE_MS, World},
    host::{Sim, json, setting},
    server::CONFIG,
    store::{Disk, SimStore},
};

const DAY_MS: u64 = 86_400_000;
const THREAD: &str = "t";
const EXPECTED_LOG: &str = r#"[["one","two"],"timed out","queued","scheduled"]"#;
const WRITES: usize = 6;

#[derive(Default)]
struct Story {
    world: Rc<World>,
    /// How many of the callers' requests have succeeded.
    told: Cell<usize>,
}

#[derive(Clone)]
struct Nodes(Rc<World>, Services);

impl Nodes {
    async fn write(&self, context: &Context, id: &str) -> Result<()> {
        let app = AppContext::new(context.clone(), Some(self.1.clone()));
        self.0.call(&app, "db__write", id).await.map(|_| ())
    }

    async fn listen(self, context: Context) -> Result<Option<Json>> {
        if let Some(said) = context.state().get("said").filter(Json::is_string) {
            self.write(&context, &said.plain()).await?;
            return Ok(Some(said));
        }
        self.write(&context, "before").await?;
        context.sleep(DAY_MS)?.await?;
        self.write(&context, "slept").await?;
        let both = [context.wait_for("n", None)?, context.wait_for("n", None)?];
        let got = future::try_join_all(both).await?;
        self.write(&context, "heard").await?;
        let payloads: Vec<_> = got
            .iter()
            .filter_map(|each| each.fields().get("payload"))
            .collect();
        Ok(Some(Json::of(&payloads)))
    }

    async fn time_out(self, context: Context) -> Result<Option<Json>> {
        if context
            .state()
            .get("said")
            .is_some_and(|said| said.is_string())
        {
            return Ok(None);
        }
        context.wait_for("never", Some(3 * DAY_MS))?.await?;
        self.write(&context, "timed out").await?;
        Ok(Some(Json::of("timed out")))
    }

    fn body<F: Future<Output = Result<Option<Json>>> + 'static>(
        &self,
        work: fn(Self, Context) -> F,
    ) -> Body {
        let nodes = self.clone();
        let output = |entry: Option<Json>| Output {
            update: entry.map(|entry| object! { "log": [entry] }.end()),
            goto: Vec::new(),
        };
        Body::Function(Box::new(move |context| {
            work(nodes.clone(), context)
                .map(move |entry| entry.map(output))
                .boxed_local()
        }))
    }

    fn graph(&self) -> Rc<Graph> {
        let mut builder = graph_builder();
        // A call that a failing connection kept from being sent is tried again.
        let options = NodeOptions {
            retries: 20,
            ..NodeOptions::default()
        };
        builder
            .key("said", Reducer::Replace)
            .key("log", Reducer::Append)
            .node("listen", options.clone(), self.body(Self::listen))
            .node("time_out", options, self.body(Self::time_out))
            .edge(START, "listen")
            .edge(START, "time_out");
        builder.build(Settings::default()).unwrap()
    }
}

async fn run(threads: &Threads, start: Start) -> Result<()> {
    let options = RunOptions {
        thread: Some(THREAD.into()),
        events: waypost::graph::event::Wanted::none(),
        ..RunOptions::default()
    };
    let run = Run::open(
        &threads.host,
        &threads.store,
        &threads.graph,
        start,
        options,
    )
    .await?;
    run.finish().await.map(|_| ())
}

impl Story {
    /// Makes the callers' next request. False if there are no more.
    async fn tell(&self, threads: &Threads) -> Result<bool> {
        let inbox = threads.inbox(THREAD)?;
        match self.told.get() {
            0 => _ = inbox.send("n", &Json::of("one"), Some("1")).await?,
            1 if self.world.disk.borrow().contains_key("thread/t") => {
                run(threads, Start::Resume(Fields::default())).await?
            }
            1 => run(threads, Start::input(&setting("{}"))?).await?,
            2 => {
                let new = NewInput {
                    input: json(r#"{ "said": "queued" }"#),
                    discard_pending: false,
                    if_busy: IfBusy::Queue,
                    invocation: Invocation::default(),
                };
                let once = OnlyOnce {
                    key: "once".into(),
                    value: String::new(),
                };
                threads
                    .enqueue(THREAD, "ticket", &new, true, Some(&once))
                    .await?
            }
            3 => {
                let given = setting(
                    r#"{ "id": "s", "cron": "8640000000", "input": { "said": "scheduled" } }"#,
                );
                let new = NewSchedule::read(&*threads.host, &given, Invocation::default())?;
                threads.schedule(THREAD, new).await?;
            }
            4 => _ = inbox.send("n", &Json::of("two"), Some("2")).await?,
            _ => return Ok(false),
        }
        self.told.set(self.told.get() + 1);
        Ok(true)
    }

    /// A person answers a doubt. Once the answer is stored they do nothing more.
    async fn settle_doubt(&self, threads: &Threads, state: &Fields) -> Result<bool> {
        let interrupts = state.items("interrupts");
        let mut open = interrupts.iter().map(Json::fields);
        let Some(doubt) = open.find(|each| each.is("kind", "outcome_unknown")) else {
            return Ok(false);
        };
        let answer = (doubt.string("id").unwrap(), self.world.answer(&doubt));
        run(threads, Start::Resume(Fields::from_iter([answer]))).await?;
        Ok(true)
    }

    /// One process. Gives the thread's `log`.
    async fn drive(self: Rc<Self>, sim: Sim) -> Result<Json> {
        let services = Services {
            hub: sim.hub_on(CONFIG, Disk::default()),
            setup: sim.setup(CONFIG, Default::default()),
        };
        let threads = Threads {
            host: Rc::new(sim.clone()),
            store: Rc::new(SimStore(sim.clone(), self.world.disk.clone())),
            graph: Nodes(self.world.clone(), services).graph(),
        };
        while self.tell(&threads).await? {}
        loop {
            let state = threads.state(THREAD).await?.fields();
            let log = state.fields("state").get("log").unwrap_or_else(Json::null);
            if log.text().contains("scheduled") {
                return Ok(log);
            }
            if state.is("status", "running") {
                sim.sleep(PAST_THE_LEASE_MS).await;
            } else if !self.settle_doubt(&threads, &state).await? {
                let due = threads
                    .index(None, 1)
                    .await?
                    .pop()
                    .expect("a wake-up was lost");
                sim.sleep(due.at.saturating_sub(sim.now())).await;
                let attendant = Attendant {
                    serves_all: true,
                    ..Attendant::default()
                };
                threads.wake(&due, &attendant).await;
            }
        }
    }
}

/// Runs a process for each of `troubles`, then a calm one, and checks the end. Gives how many died.
fn play(seed: u64, troubles: &[(u64, f64)]) -> usize {
    let (story, mut crashes) = (Rc::<Story>::default(), 0);
    let world = &story.world;
    for (index, (boundary, fault_rate)) in troubles.iter().chain(&[(NEVER, 0.0)]).enumerate() {
        let network = world.clone();
        let network = Rc::new(move |request: &_, _| network.reply(request));
        let sim = Sim::new(seed * 16 + index as u64, world.now.get(), network)
            .troubled(*boundary, *fault_rate);
        match sim.run(story.clone().drive(sim.clone())) {
            Some(Ok(log)) => {
                assert_eq!(log.text(), EXPECTED_LOG, "{seed}: {troubles:?}");
                assert_eq!(world.violations.take(), [""; 0], "{seed}: {troubles:?}");
                assert_eq!(world.written.borrow().len(), WRITES);
                let disk = world.disk.borrow();
                let parcels = disk
                    .keys()
                    .filter(|key| key.starts_with("mail/") && !key.contains("/key/"));
                assert_eq!(parcels.count(), 1, "only the schedule's input is left");
                return crashes;
            }
            Some(Err(error)) => assert!(
                *fault_rate > 0.0 && error.code != Code::ThreadDamaged,
                "{seed}: {troubles:?}: {error:?}"
            ),
            None => crashes += 1,
        }
        world.now.set(sim.now() + PAST_THE_LEASE_MS);
    }
    panic!("{seed}: a calm process did not finish the thread");
}

#[test]
fn a_crash_at_any_boundary_loses_no_wake_up_event_or_input() {
    let mut schedules = 0;
    for seed in 0..12 {
        for boundary in 1.. {
            let second = fastrand::Rng::with_seed(seed << 16 | boundary).u64(1..120);
            if play(seed, &[(boundary, 0.0), (second, 0.0)]) == 0 {
                break;
            }
            schedules += 1;
        }
    }
    println!("{schedules} schedules with waits");
    assert!(schedules > 3000);
}

#[test]
fn failing_disks_and_connections_lose_none_either() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        play(seed, &[(); 6].map(|()| (random.u64(1..300), 0.02)));
    }
}
