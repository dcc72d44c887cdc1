//! Random programs meet crashes, lost connections, aborts, edits, new input and logins, and the
//! [`ledger`] judges.
//!
//! With `SEED` in the environment, only that seed runs, and its program and log are printed.
//! `npm run test:mutants` takes each of the engine's safeguards out in turn, and checks that this
//! notices.
//!
//! [`ledger`]: crate::ledger

use std::{collections::BTreeMap, rc::Rc};

use fastrand::Rng;
use futures::future;
use waypost::{
    agent::Services,
    error::{Code, Result},
    graph::{Graph, Run, RunOptions, Start, Threads},
    host::{Clock, Host, Signal, Store, race},
    json::{Fields, Json},
};

use crate::{
    host::{Sim, json},
    interpreter::Interpreter,
    ledger::Violation,
    program::{Generator, Program},
    server::CONFIG,
    shop::Shop,
    store::SimStore,
};

const PROGRAMS: u64 = 3000;
const MAX_RUNS: usize = 300;
const PAST_THE_LEASE_MS: u64 = 31_000;

/// What a process that runs the thread once is asked to do.
enum Request {
    Input,
    Resume(Fields),
    Edit,
    GetState,
}

struct Trial {
    shop: Rc<Shop>,
    program: Program,
    is_exact: bool,
    now: u64,
    /// How many inputs the log holds.
    inputs: usize,
    violations: Vec<Violation>,
    /// By kind, how many interrupts were answered.
    questions: BTreeMap<String, u64>,
}

async fn run_once(sim: Sim, shop: Rc<Shop>, graph: Rc<Graph>, request: Request) -> Result<Fields> {
    let host: Rc<dyn Host> = Rc::new(sim.clone());
    let store: Rc<dyn Store> = Rc::new(SimStore(sim.clone(), shop.disk.clone()));
    let start = match request {
        Request::Input => Start::Input {
            input: json("{}"),
            discard_pending: false,
        },
        Request::Resume(answers) => Start::Resume(answers),
        Request::Edit => Start::Edit(json(r#"{ "amount": 1 }"#)),
        Request::GetState => {
            return Threads { host, store, graph }
                .state("t")
                .await
                .map(|state| state.fields());
        }
    };
    let abort = Signal::default();
    let options = RunOptions {
        thread: Some("t".into()),
        events: waypost::graph::event::Wanted::none(),
        abort: abort.clone(),
        ..Default::default()
    };
    let aborting = async {
        if shop.has_trouble(6) {
            sim.sleep(shop.number(120)).await;
            abort.raise();
        }
        future::pending().await
    };
    let run = Run::open(&host, &store, &graph, start, options).await?;
    race(run.finish(), aborting).await.map(|run| run.fields())
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        // Where the runtime cannot track steps, the engine goes by order. That is exact only if no
        // timer has a say in the order. Otherwise it may ask a person needlessly, and equal calls
        // are not promised to be told apart.
        let (tracks_steps, sleeps) = (!seed.is_multiple_of(3), random.bool());
        let is_exact = tracks_steps || !sleeps;
        let program = Generator {
            random: random.fork(),
            repeats_itself: is_exact,
            sleeps,
            last_site: 0,
        }
        .program(2);
        let shop = Shop::new(random, tracks_steps);
        Self {
            shop,
            program,
            is_exact,
            now: 0,
            inputs: 0,
            violations: Vec::new(),
            questions: BTreeMap::new(),
        }
    }

    /// Gives `None` if the process died.
    fn process(&mut self, request: Request) -> Option<Result<Fields>> {
        let (shop, network) = (self.shop.clone(), self.shop.clone());
        let sim = Sim::new(
            shop.number(u64::MAX),
            self.now,
            Rc::new(move |request, _| network.reply(request)),
        );
        let dies_at = if shop.has_trouble(6) {
            1 + shop.number(60)
        } else {
            u64::MAX
        };
        let sim = sim.troubled(dies_at, if shop.has_trouble(12) { 0.05 } else { 0.0 });
        let hub = sim.hub_with_hooks(CONFIG, shop.hooks());
        let graph = Interpreter {
            shop: shop.clone(),
            services: Services {
                hub,
                setup: sim.setup(CONFIG, Default::default()),
            },
            sim: sim.clone(),
        }
        .graph(&self.program);

        // Only a thread that takes the input runs any node, so until then the next input's ledger
        // stays empty.
        let log_before = shop.log();
        let earlier = matches!(request, Request::Input).then(|| shop.ledger.take());
        shop.ledger.borrow_mut().was_edited |= matches!(request, Request::Edit);
        let outcome = sim.run(run_once(sim.clone(), shop.clone(), graph, request));
        self.now = sim.now() + PAST_THE_LEASE_MS;
        let inputs = shop.log().matches(r#"{"type":"input""#).count();
        match earlier {
            Some(earlier) if inputs > self.inputs => {
                self.violations.extend(earlier.close(&log_before))
            }
            Some(earlier) => *shop.ledger.borrow_mut() = earlier,
            None => {}
        }
        self.inputs = inputs;
        outcome
    }

    /// Answers some of a run's interrupts, at least one.
    fn answers(&mut self, interrupts: &[Json]) -> Fields {
        let first = self.shop.number(interrupts.len() as u64) as usize;
        let answer = |interrupt: Fields| {
            *self
                .questions
                .entry(interrupt.string("kind").unwrap())
                .or_default() += 1;
            (
                interrupt.string("id").unwrap(),
                self.shop.answer(&interrupt),
            )
        };
        interrupts[first..]
            .iter()
            .map(Json::fields)
            .map(answer)
            .collect()
    }

    /// Goes on until the thread is done.
    fn finish(&mut self) -> Option<()> {
        let mut request = Request::Input;
        for _ in 0..MAX_RUNS {
            let outcome = self.process(request);
            if self.inputs > 0 && self.shop.has_trouble(5) {
                self.process(Request::Edit);
            }
            request = match outcome {
                Some(Ok(run)) if run.is("status", "done") => {
                    self.violations
                        .extend(self.shop.ledger.take().close(&self.shop.log()));
                    return Some(());
                }
                Some(Ok(run)) if run.items("interrupts").is_empty() => {
                    Request::Resume(Fields::default())
                }
                Some(Ok(run)) => Request::Resume(self.answers(&run.items("interrupts"))),
                Some(Err(error))
                    if matches!(error.code, Code::ThreadDamaged | Code::InvalidInput) =>
                {
                    panic!("{error:?}")
                }
                _ if self.inputs == 0 || self.shop.number(3) == 0 => Request::Input,
                // A run that failed may have left questions.
                _ => Request::GetState,
            };
        }
        None
    }
}

#[test]
fn no_write_runs_twice_or_is_forgotten_and_each_answer_reaches_its_own_question() {
    let (mut found, mut questions) = (
        BTreeMap::<Violation, Vec<u64>>::new(),
        BTreeMap::<String, u64>::new(),
    );
    let only = std::env::var("SEED")
        .ok()
        .map(|seed| seed.parse::<u64>().unwrap());
    for seed in only.map_or(0..PROGRAMS, |seed| seed..seed + 1) {
        let mut trial = Trial::new(seed);
        assert!(
            trial.finish().is_some(),
            "seed {seed} never finished: {:?}\n{}",
            trial.program,
            trial.shop.log()
        );
        if only.is_some() {
            println!("{:?}\n{}", trial.program, trial.shop.log());
        }
        trial
            .violations
            .retain(|violation| trial.is_exact || *violation != Violation::NeedlessQuestion);
        trial.violations.sort();
        trial.violations.dedup();
        trial
            .violations
            .iter()
            .for_each(|violation| found.entry(*violation).or_default().push(seed));
        trial
            .questions
            .into_iter()
            .for_each(|(kind, count)| *questions.entry(kind).or_default() += count);
    }
    println!("{PROGRAMS} programs, with these questions: {questions:?}");
    for (violation, seeds) in &found {
        println!(
            "{violation:?} in {} programs, such as the seeds {:?}",
            seeds.len(),
            &seeds[..seeds.len().min(8)]
        );
    }
    assert!(found.is_empty());
    for kind in ["input", "login", "outcome_unknown", "diverged"] {
        assert!(
            questions.get(kind).is_some_and(|count| *count > 50),
            "too few {kind} questions were put"
        );
    }
}
