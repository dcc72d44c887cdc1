//! Runs the package's futures. A task goes on in the very call that settles what it waited for, where
//! `wasm-bindgen-futures` would queue a microtask, which is dear in workerd.

use std::{
    cell::RefCell,
    collections::VecDeque,
    sync::Arc,
    task::{Context, Wake, Waker},
};

use futures::future::LocalBoxFuture;
use js_sys::Promise;
use slab::Slab;
use wasm_bindgen::prelude::*;

use super::awaited;
use crate::host::Work;

#[wasm_bindgen(raw_module = "../../js/platform/index.ts")]
extern "C" {
    /// A promise that a trap rejects.
    fn defer() -> Promise;
    fn conclude(promise: &Promise, is_fulfilled: bool, value: &JsValue);
}

#[derive(Default)]
struct Task {
    /// `None` while it is being polled.
    work: Option<(LocalBoxFuture<'static, ()>, Waker)>,
    is_ready: bool,
}

struct Executor {
    tasks: Slab<Task>,
    ready: VecDeque<usize>,
    /// A turn is going on or has been scheduled, and will come to all that is ready.
    is_due: bool,
}

thread_local! {
    static EXECUTOR: RefCell<Executor> =
        const { RefCell::new(Executor { tasks: Slab::new(), ready: VecDeque::new(), is_due: false }) };
}

/// One that outlives its task may wake the next in its slot, which does no harm.
struct Slot(usize);

impl Wake for Slot {
    fn wake(self: Arc<Self>) {
        EXECUTOR.with_borrow_mut(|executor| {
            if executor.tasks.get_mut(self.0).is_some_and(|task| !std::mem::replace(&mut task.is_ready, true)) {
                executor.ready.push_back(self.0);
            }
            if !std::mem::replace(&mut executor.is_due, true) {
                awaited::schedule();
            }
        });
    }
}

/// Wakes `first`, and polls until no task is ready. Only a promise's reaction leads here, so it is never nested.
pub fn run(first: Option<Waker>) {
    EXECUTOR.with_borrow_mut(|executor| executor.is_due = true);
    first.into_iter().for_each(Waker::wake);
    let next = |executor: &mut Executor| {
        let slot = executor.ready.pop_front();
        executor.is_due = slot.is_some();
        slot.map(|slot| (slot, executor.tasks.get_mut(slot).and_then(|task| std::mem::take(task).work)))
    };
    while let Some((slot, work)) = EXECUTOR.with_borrow_mut(next) {
        let Some((mut future, waker)) = work else { continue };
        if future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
            EXECUTOR.with_borrow_mut(|executor| executor.tasks[slot].work = Some((future, waker)));
        } else {
            EXECUTOR.with_borrow_mut(|executor| executor.tasks.remove(slot));
        }
    }
}

pub fn promise(work: Work<'static, JsValue>) -> Promise {
    let promise = defer();
    let own = promise.clone();
    let future = Box::pin(async move {
        let outcome = work.await;
        conclude(&own, outcome.is_ok(), &outcome.unwrap_or_else(JsValue::from));
    });
    let waker = EXECUTOR.with_borrow_mut(|executor| {
        let waker = Waker::from(Arc::new(Slot(executor.tasks.vacant_key())));
        executor.tasks.insert(Task { work: Some((future, waker.clone())), is_ready: false });
        waker
    });
    waker.wake();
    promise
}
