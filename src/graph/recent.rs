//! The threads that were finished last, as their logs left them, so that one more turn need not read a whole log again.
//!
//! One is used only while the head in the store still has its checksum, so nothing here can be out of date.

use std::cell::RefCell;

use super::thread::Thread;

const MAX_THREADS: usize = 64;
/// Of their logs. A thread takes about as much memory as its log.
const MAX_BYTES: usize = 8 << 20;

struct Kept {
    store: usize,
    id: String,
    checksum: u64,
    thread: Thread,
}

thread_local! {
    /// The one that was used longest ago comes first.
    static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

/// Whatever was kept of the thread is gone after this.
pub fn take(store: usize, id: &str, checksum: u64) -> Option<Thread> {
    let kept = KEPT.with_borrow_mut(|all| {
        all.iter().position(|kept| kept.store == store && kept.id == id).map(|place| all.remove(place))
    })?;
    (kept.checksum == checksum).then_some(kept.thread)
}

pub fn keep(store: usize, id: &str, checksum: u64, thread: Thread) {
    take(store, id, checksum);
    // Whether a write was sent is always taken from the store itself.
    if thread.bytes > MAX_BYTES || !thread.is_finished() {
        return;
    }
    KEPT.with_borrow_mut(|all| {
        all.push(Kept { store, id: id.into(), checksum, thread });
        while all.len() > MAX_THREADS || all.iter().map(|kept| kept.thread.bytes).sum::<usize>() > MAX_BYTES {
            all.remove(0);
        }
    });
}
