//! One simulated process. Nothing in it depends on real time or on anything but its seed.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use futures::{
    FutureExt, StreamExt,
    channel::oneshot,
    executor::LocalPool,
    future::{self, LocalBoxFuture},
    stream,
    task::LocalSpawnExt,
};
use waypost::{
    auth::Account,
    error,
    error::Result,
    host::{
        Budget, Bytes, Clock, Command, Host, Http, Pipes, Process, Random, Request, Response,
        Schemas, Signing, Tasks, Tracing, Url, Urls, Verdict, Work,
    },
    hub::{Config, Hooks, Hub, Setup},
    json::{Json, Object},
    mcp::Handlers,
    settings::{Setting, Variables},
};

use crate::store::{Disk, SimStore};

/// What the other side does with a request.
#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub chunks: Vec<Vec<u8>>,
    pub delay_ms: u64,
    /// Before each chunk.
    pub gap_ms: u64,
}

pub type Network = Rc<dyn Fn(&Request, u64) -> Reply>;

#[derive(Clone)]
pub struct Sim(Rc<Inner>);

struct Inner {
    now: Cell<u64>,
    random: RefCell<fastrand::Rng>,
    timers: RefCell<BTreeMap<u64, Vec<oneshot::Sender<()>>>>,
    spawned: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
    network: Network,
    boundaries: Cell<u64>,
    dies_at: Cell<u64>,
    fault_rate: Cell<f64>,
    events: RefCell<Vec<Json>>,
}

impl Sim {
    pub fn new(seed: u64, now: u64, network: Network) -> Self {
        Self(Rc::new(Inner {
            now: Cell::new(now),
            random: RefCell::new(fastrand::Rng::with_seed(seed)),
            timers: RefCell::default(),
            spawned: RefCell::default(),
            network,
            boundaries: Cell::default(),
            dies_at: Cell::new(u64::MAX),
            fault_rate: Cell::default(),
            events: RefCell::default(),
        }))
    }

    /// The process dies at its `boundary`th boundary; before that, each one fails with the chance
    /// `fault_rate`.
    pub fn troubled(self, boundary: u64, fault_rate: f64) -> Self {
        self.0.dies_at.set(boundary);
        self.0.fault_rate.set(fault_rate);
        self
    }

    pub fn is_dead(&self) -> bool {
        self.0.boundaries.get() >= self.0.dies_at.get()
    }

    /// Just before or just after something takes effect outside the process. False for a fault.
    pub async fn boundary(&self) -> bool {
        let latency = self.0.random.borrow_mut().u64(..4);
        self.sleep(latency).await;
        self.0.boundaries.set(self.0.boundaries.get() + 1);
        if self.is_dead() {
            future::pending::<()>().await;
        }
        self.0.random.borrow_mut().f64() >= self.0.fault_rate.get()
    }

    /// `None` if the process died first.
    pub fn run<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> Option<T> {
        let mut pool = LocalPool::new();
        let mut outcome = pool.spawner().spawn_local_with_handle(work).unwrap();
        let outcome = loop {
            pool.run_until_stalled();
            let spawned = self.0.spawned.take();
            if let Some(value) = (&mut outcome).now_or_never() {
                break Some(value);
            } else if self.is_dead() {
                break None;
            } else if spawned.is_empty() {
                let (due, timers) = self
                    .0
                    .timers
                    .borrow_mut()
                    .pop_first()
                    .expect("the work waits on nothing");
                for timer in timers {
                    if timer.send(()).is_ok() {
                        self.0.now.set(due);
                    }
                }
            }
            spawned
                .into_iter()
                .for_each(|task| pool.spawner().spawn_local(task).unwrap());
        };
        drop(pool);
        self.0.spawned.take();
        outcome
    }

    pub fn hub(&self, config: &str) -> Rc<Hub> {
        self.hub_on(config, Disk::default())
    }

    pub fn hub_on(&self, config: &str, disk: Disk) -> Rc<Hub> {
        self.hub_with(config, disk, false)
    }

    /// With `keeps_catalogs`, catalogs are kept on `disk`.
    pub fn hub_with(&self, config: &str, disk: Disk, keeps_catalogs: bool) -> Rc<Hub> {
        self.build_hub(config, disk, keeps_catalogs, Hooks::default())
    }

    pub fn hub_with_hooks(&self, config: &str, hooks: Hooks) -> Rc<Hub> {
        self.build_hub(config, Disk::default(), false, hooks)
    }

    fn build_hub(&self, config: &str, disk: Disk, keeps_catalogs: bool, hooks: Hooks) -> Rc<Hub> {
        Hub::new(
            self.setup(config, hooks),
            Account {
                keeps_catalogs,
                ..self.account(disk)
            },
        )
        .unwrap()
    }

    pub fn account(&self, disk: Disk) -> Account {
        let store = Rc::new(SimStore(self.clone(), disk));
        Account {
            store,
            user: String::new(),
            stored_as: None,
            keeps_catalogs: false,
            redirect_url: None,
            assertion: None,
        }
    }

    pub fn setup(&self, config: &str, hooks: Hooks) -> Rc<Setup> {
        let host: Rc<dyn Host> = Rc::new(self.clone());
        let config = Config::read(&setting(config), Variables::new(|_| None), &host).unwrap();
        let sim = self.clone();
        let handlers = Handlers {
            event: Some(Rc::new(move |event| sim.0.events.borrow_mut().push(event))),
            ..Handlers::default()
        };
        Rc::new(Setup {
            host,
            config,
            handlers,
            hooks,
        })
    }

    /// The member `key` of each event of this type so far.
    pub fn heard(&self, kind: &str, key: &str) -> Vec<String> {
        let events = self.0.events.borrow();
        let events = events
            .iter()
            .map(Json::fields)
            .filter(|event| event.is("type", kind));
        events
            .filter_map(|event| Some(event.get(key)?.plain()))
            .collect()
    }
}

pub fn json(text: &str) -> Json {
    Json::parse(text).unwrap()
}

pub fn setting(text: &str) -> Setting {
    Setting::new("", Some(json(text)))
}

impl Sim {
    fn trickle(self, chunks: Vec<Vec<u8>>, gap_ms: u64) -> Bytes {
        let chunks = stream::iter(chunks).map(Ok);
        if gap_ms == 0 {
            return chunks.boxed_local();
        }
        chunks
            .then(move |chunk| self.sleep(gap_ms).map(|()| chunk))
            .boxed_local()
    }
}

impl Http for Sim {
    fn fetch(&self, request: &Request) -> Work<'static, Response> {
        let (sim, request) = (self.clone(), request.clone());
        let lost = || error!(ConnectionLost, "the connection was reset").transient();
        Box::pin(async move {
            sim.boundary().await.then_some(()).ok_or_else(lost)?;
            let reply = (sim.0.network)(&request, sim.now());
            sim.sleep(reply.delay_ms).await;
            sim.boundary().await.then_some(()).ok_or_else(lost)?;
            Ok(Response {
                status: reply.status,
                url: request.url,
                headers: reply
                    .headers
                    .into_iter()
                    .map(|(name, value)| (name.into(), value))
                    .collect(),
                body: sim.trickle(reply.chunks, reply.gap_ms),
            })
        })
    }

    fn budget(&self) -> Option<Budget> {
        None
    }

    fn page_origin(&self) -> Option<String> {
        None
    }
}

impl Urls for Sim {
    fn parse_url(&self, url: &str, _: Option<&Url>) -> Option<Url> {
        let host = url.strip_prefix("http://")?.split('/').next()?;
        Some(Url {
            href: url.into(),
            origin: format!("http://{host}"),
            has_credentials: false,
        })
    }
}

impl Clock for Sim {
    fn now(&self) -> u64 {
        self.0.now.get()
    }

    fn parse_date(&self, _: &str) -> Option<u64> {
        None
    }

    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()> {
        let (sender, due) = oneshot::channel();
        self.0
            .timers
            .borrow_mut()
            .entry(self.now().saturating_add(ms))
            .or_default()
            .push(sender);
        due.map(|_| ()).boxed_local()
    }

    /// A line here is a period in milliseconds. `tests/waits` has the real ones.
    fn next_cron_time(&self, line: &str, _: &str, after: u64) -> Work<'static, Option<u64>> {
        let period: u64 = line.parse().unwrap();
        future::ok(Some((after / period + 1) * period)).boxed_local()
    }
}

impl Random for Sim {
    fn fill(&self, bytes: &mut [u8]) {
        self.0.random.borrow_mut().fill(bytes);
    }
}

impl Signing for Sim {
    fn generate_key(&self) -> Work<'static, Json> {
        Box::pin(future::err(error!(
            Unsupported,
            "the simulated host has no keys"
        )))
    }

    fn sign_jwt(&self, _: &str, _: Object, _: Object) -> Work<'static, String> {
        Box::pin(future::err(error!(
            Unsupported,
            "the simulated host has no keys"
        )))
    }
}

impl Tasks for Sim {
    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.0.spawned.borrow_mut().push(task);
    }

    fn is_request_scoped(&self) -> bool {
        false
    }
}

impl Schemas for Sim {
    fn validate(&self, _: &Json, _: &Json, _: bool) -> Verdict {
        Verdict::Unusable("the simulated host has no validator".into())
    }
}

impl Pipes for Sim {
    fn start(&self, _: &Command) -> Result<Box<dyn Process>> {
        Err(error!(Unsupported, "the simulated host has no processes"))
    }
}

impl Tracing for Sim {
    fn begin_span(&self, _: &str, _: &dyn Fn() -> Object) -> Option<String> {
        None
    }

    fn end_span(&self, _: &str, _: Option<Json>) {}
}
