//! Runs that are killed at every storage and network boundary, and then finished by other
//! processes.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    hash::Hasher,
    rc::Rc,
};

use futures::{FutureExt, future};
use waypost::{
    agent::{AppContext, Call, Services, agent_graph, graph_builder},
    error::{Code, Result},
    graph::{
        Body, Builder, Context, Graph, NodeOptions, Output, Reducer, Run, RunOptions, START,
        Settings, Start, Target,
    },
    host::{Clock, Host, Request, Store},
    json::{Fields, Json},
    object,
};

use crate::{
    host::{Reply, Sim, json, setting},
    programmed,
    server::{CONFIG, answer, message, ok, serve, text_result},
    store::{Disk, SimStore},
};

pub const NEVER: u64 = u64::MAX;
pub const PAST_THE_LEASE_MS: u64 = 31_000;

/// All that survives a crash, and what was seen to go wrong.
#[derive(Default)]
pub struct World {
    pub disk: Disk,
    /// The hub's store.
    memory: Disk,
    pub now: Cell<u64>,
    pub written: RefCell<HashSet<String>>,
    /// Work whose result a node has been given, and which therefore must have been recorded.
    pub delivered: RefCell<HashSet<String>>,
    pub violations: RefCell<Vec<String>>,
    unknown_outcomes: Cell<u64>,
}

impl World {
    pub async fn call(&self, app: &AppContext, tool: &str, id: &str) -> Result<Json> {
        let result = Call::new(app, tool, object! { "id": id }.end())?
            .run()
            .await?;
        self.delivered.borrow_mut().insert(id.into());
        Ok(result)
    }

    pub fn perform(&self, id: &str, is_write: bool) {
        if is_write && !self.written.borrow_mut().insert(id.into()) {
            self.violations
                .borrow_mut()
                .push(format!("the write {id} ran twice"));
        } else if self.delivered.borrow().contains(id) {
            self.violations
                .borrow_mut()
                .push(format!("the result of {id} was lost"));
        }
    }

    pub fn reply(&self, request: &Request) -> Reply {
        if request.url.starts_with("http://model") {
            return model_reply(&message(request));
        }
        serve(request, |params| {
            let id = params.fields("arguments").string("id").unwrap();
            // One write first asks a question, so that crashes also fall between the rounds of a
            // call.
            if id == "last" && !params.has("inputResponses") {
                let question = r#"{ "resultType": "input_required", "requestState": "s", "inputRequests": {
                    "sure": { "method": "elicitation/create", "params": { "message": "Sure?" } } } }"#;
                return answer(request, &json(question));
            }
            self.perform(&id, params.is("name", "write"));
            answer(request, &text_result(&id))
        })
    }

    /// As a careful person would: for an unknown outcome, they look at the server.
    pub fn answer(&self, interrupt: &Fields) -> Json {
        match interrupt.string("kind").unwrap().as_str() {
            "approval" => json(r#"{ "approved": true }"#),
            "elicitation" => json(r#"{ "action": "accept" }"#),
            "input" => json("10"),
            "tool" => json(r#"{ "result": "Monday" }"#),
            _ => {
                self.unknown_outcomes.set(self.unknown_outcomes.get() + 1);
                let id = interrupt.fields("arguments").string("id").unwrap();
                let ran = self.written.borrow().contains(&id);
                object! { "action": if ran { "result" } else { "retry" }, "result": text_result(&id) }.end()
            }
        }
    }

    /// Leaves the store as an engine that records no intents would have.
    fn take_out_intents(&self) {
        let mut disk = self.disk.borrow_mut();
        let mut checksum = fnv::FnvHasher::default();
        for (_, segment) in disk.iter_mut().filter(|(key, _)| key.starts_with("log/")) {
            *segment = segment
                .split_inclusive('\n')
                .filter(|line| !line.starts_with(r#"{"type":"intent""#))
                .collect();
            checksum.write(segment.as_bytes());
        }
        if let Some(head) = disk.get_mut("thread/t") {
            let mended = json(head)
                .fields()
                .without(&["checksum"])
                .with("checksum", &checksum.finish().to_string());
            *head = mended.end().line();
        }
    }
}

/// Two rounds of three calls each, then an answer.
fn model_reply(request: &Fields) -> Reply {
    let round = request
        .items("messages")
        .iter()
        .filter(|message| message.fields().is("role", "assistant"))
        .count();
    let call = |(index, tool): (usize, &&str)| {
        let id = format!("{round}.{index}");
        object! { "id": id, "function": object! { "name": tool, "arguments": object! { "id": id }.end().text() } }
    };
    let calls: Vec<_> = ["db__write", "db__read", "db__write"]
        .iter()
        .enumerate()
        .map(call)
        .collect();
    let message = object! { "content": "Done.", "tool_calls": (round < 2).then_some(calls) };
    ok(
        "application/json",
        vec![
            object! { "choices": [object! { "message": message }] }
                .end()
                .text()
                .into(),
        ],
    )
}

type BuildGraph = fn(&Rc<World>, &Services) -> Rc<Graph>;

fn agent(_: &Rc<World>, services: &Services) -> Rc<Graph> {
    let options = setting(
        r#"{ "model": { "provider": "openai-compatible", "baseUrl": "http://model", "model": "m" } }"#,
    );
    agent_graph(services, &Default::default(), &options).unwrap()
}

#[derive(Clone)]
struct Node(Rc<World>, Services);

impl Node {
    async fn call(&self, context: &Context, tool: &str, id: &str) -> Result<Json> {
        let app = AppContext::new(context.clone(), Some(self.1.clone()));
        self.0.call(&app, tool, id).await
    }

    /// A step, then a write and a read side by side, then perhaps a question.
    async fn work(self, context: Context, id: String) -> Result<Output> {
        let (step, read) = (format!("{id} step"), format!("{id} read"));
        let work = |_| {
            self.0.perform(&step, false);
            future::ok(json("1")).boxed_local()
        };
        let mut total = context.effect("step", "prepare", None).step(work).await?;
        self.0.delivered.borrow_mut().insert(step);
        let calls = future::try_join(
            self.call(&context, "db__write", &id),
            self.call(&context, "db__read", &read),
        );
        let (written, read) = calls.await?;
        if id == "inner" {
            let question = json("\"How many?\"");
            total = context
                .effect("interrupt", "", Some(&question))
                .interrupt(&question)
                .await;
        }
        let update = object! { "rows": [written, read], "total": total, "trail": id };
        Ok(Output {
            update: Some(update.end()),
            goto: Vec::new(),
        })
    }

    fn add_to(&self, builder: &mut Builder, name: &'static str) {
        let node = self.clone();
        let body = move |context: Context| {
            let id = context.input().map_or(name.into(), |id| id.plain());
            node.clone().work(context, id).boxed_local()
        };
        builder.node(
            name,
            NodeOptions {
                retries: 1,
                ..NodeOptions::default()
            },
            Body::Function(Box::new(body)),
        );
    }
}

/// A fan-out beside a subgraph, and then a join.
fn flow(world: &Rc<World>, services: &Services) -> Rc<Graph> {
    let node = Node(world.clone(), services.clone());
    let [mut inner, mut outer] = [(); 2].map(|()| {
        let mut builder = graph_builder();
        builder
            .key("rows", Reducer::Append)
            .key("total", Reducer::Sum)
            .custom_key("trail", |trail, id| {
                Ok(Json::of(&format!(
                    "{}/{}",
                    trail.map(|trail| trail.plain()).unwrap_or_default(),
                    id.plain()
                )))
            });
        builder
    });
    node.add_to(&mut inner, "inner");
    inner.edge(START, "inner");
    node.add_to(&mut outer, "branch");
    node.add_to(&mut outer, "last");
    outer
        .node(
            "nested",
            NodeOptions::default(),
            Body::Subgraph(inner.build(Settings::default()).unwrap()),
        )
        .edge(START, "nested")
        .router(START, None, |_| {
            future::ok(
                ["a", "b"]
                    .map(|id| Target::send("branch", Json::of(id)))
                    .into(),
            )
            .boxed_local()
        })
        .join(&["branch".into(), "nested".into()], "last");
    outer.build(Settings::default()).unwrap()
}

#[derive(Clone, Copy)]
struct Job {
    graph: BuildGraph,
    input: &'static str,
    /// How many it makes in all.
    writes: usize,
}

const JOBS: [Job; 3] = [
    Job {
        graph: flow,
        input: "{}",
        writes: 4,
    },
    Job {
        graph: agent,
        input: "\"Go.\"",
        writes: 4,
    },
    Job {
        graph: programmed::agent,
        input: "\"Go.\"",
        writes: programmed::WRITES,
    },
];

/// One process: starts or resumes the thread, and answers one interrupt at a time until it is done.
async fn drive(world: Rc<World>, sim: Sim, job: Job) -> Result<Json> {
    let (hub, host): (_, Rc<dyn Host>) = (
        sim.hub_on(CONFIG, world.memory.clone()),
        Rc::new(sim.clone()),
    );
    let store: Rc<dyn Store> = Rc::new(SimStore(sim.clone(), world.disk.clone()));
    let graph = (job.graph)(
        &world,
        &Services {
            hub,
            setup: sim.setup(CONFIG, Default::default()),
        },
    );
    let mut start = match world.disk.borrow().is_empty() {
        true => Start::Input {
            input: json(job.input),
            discard_pending: false,
        },
        false => Start::Resume(Fields::default()),
    };
    loop {
        let options = RunOptions {
            thread: Some("t".into()),
            events: waypost::graph::event::Wanted::none(),
            ..RunOptions::default()
        };
        let run = Run::open(&host, &store, &graph, start, options)
            .await?
            .finish()
            .await?
            .fields();
        let Some(interrupt) = run
            .items("interrupts")
            .pop()
            .map(|interrupt| interrupt.fields())
        else {
            assert!(run.is("status", "done"));
            return Ok(run.get("state").unwrap());
        };
        start = Start::Resume(Fields::from_iter([(
            interrupt.string("id").unwrap(),
            world.answer(&interrupt),
        )]));
    }
}

/// Runs a process for each of `troubles`, then calm ones. Gives the final state, and how many
/// processes died.
fn schedule(
    world: &Rc<World>,
    job: Job,
    seed: u64,
    troubles: &[(u64, f64)],
    after_crash: fn(&World),
) -> (Json, usize) {
    let mut crashes = 0;
    for (index, (boundary, fault_rate)) in troubles.iter().chain(&[(NEVER, 0.0); 2]).enumerate() {
        let network = world.clone();
        let sim = Sim::new(
            seed * 16 + index as u64,
            world.now.get(),
            Rc::new(move |request, _| network.reply(request)),
        );
        let sim = sim.troubled(*boundary, *fault_rate);
        match sim.run(drive(world.clone(), sim.clone(), job)) {
            Some(Ok(state)) => return (state, crashes),
            Some(Err(error)) => {
                assert!(
                    *fault_rate > 0.0 && error.code != Code::ThreadDamaged,
                    "seed {seed}: {error:?}"
                )
            }
            None => {
                crashes += 1;
                after_crash(world);
            }
        }
        world.now.set(sim.now() + PAST_THE_LEASE_MS);
    }
    panic!("seed {seed}: a calm process did not finish the thread");
}

struct Tally {
    schedules: u64,
    unknown_outcomes: u64,
    violations: Vec<String>,
}

/// For each seed, which decides the order in which things finish, a crash at each boundary in turn.
fn sweep(at_least: u64, after_crash: fn(&World)) -> Tally {
    let mut tally = Tally {
        schedules: 0,
        unknown_outcomes: 0,
        violations: Vec::new(),
    };
    for seed in 0.. {
        let (job, calm) = (JOBS[seed as usize % JOBS.len()], Rc::<World>::default());
        let (expected, _) = schedule(&calm, job, seed, &[], after_crash);
        assert_eq!(calm.written.borrow().len(), job.writes);
        for boundary in 1.. {
            let (world, mut random) = (
                Rc::<World>::default(),
                fastrand::Rng::with_seed(seed << 16 | boundary),
            );
            // The process that recovers may die too.
            let troubles = [(boundary, 0.0), (random.u64(1..80), 0.0)];
            let (state, crashes) = schedule(&world, job, seed, &troubles, after_crash);
            if crashes == 0 {
                break;
            }
            assert_eq!(state, expected, "seed {seed}, boundary {boundary}");
            assert_eq!(world.written, calm.written);
            tally.schedules += 1;
            tally.unknown_outcomes += world.unknown_outcomes.get();
            tally.violations.extend(
                world
                    .violations
                    .take()
                    .iter()
                    .map(|what| format!("{what} at {seed}/{boundary}")),
            );
        }
        if tally.schedules >= at_least {
            break;
        }
    }
    tally
}

#[test]
fn a_crash_at_any_boundary_repeats_no_write_and_loses_no_result() {
    let Tally {
        schedules,
        unknown_outcomes,
        violations,
    } = sweep(15_000, |_| {});
    println!("{schedules} schedules, with {unknown_outcomes} unknown outcomes");
    assert_eq!(violations, [""; 0]);
    assert!(
        unknown_outcomes > 1000,
        "too few crashes fell inside a write: {unknown_outcomes}"
    );
}

#[test]
fn without_the_intent_record_writes_run_twice() {
    let Tally {
        schedules,
        violations,
        ..
    } = sweep(200, World::take_out_intents);
    let twice = violations
        .iter()
        .filter(|violation| violation.contains("ran twice"))
        .count();
    println!("{twice} writes ran twice in {schedules} schedules");
    assert!(twice > 0);
}

#[test]
fn failing_disks_and_connections_among_the_crashes_repeat_no_write() {
    let expected = schedule(&Rc::default(), JOBS[0], 0, &[], |_| {}).0;
    for seed in 0..3000 {
        let (world, mut random) = (Rc::<World>::default(), fastrand::Rng::with_seed(seed));
        let troubles = [(); 4].map(|()| (random.u64(1..200), 0.04));
        let (state, _) = schedule(
            &world,
            JOBS[seed as usize % JOBS.len()],
            seed,
            &troubles,
            |_| {},
        );
        assert_eq!(world.violations.take(), [""; 0], "seed {seed}");
        // An agent hands a failed call to its model, and that rightly shows in the state.
        assert!(seed % 3 > 0 || state == expected, "seed {seed}: {state}");
    }
}
