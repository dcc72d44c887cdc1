//! Telling those who watch a hub that what it offers has changed.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use slab::Slab;

use super::Hub;
use crate::hub_event::ChangedList;

pub enum Notice<'a> {
    ListChanged(ChangedList),
    ResourceUpdated { server: &'a str, uri: &'a str },
    Closed,
}

type Watcher = Rc<dyn Fn(&Notice)>;

/// What a hub shares with its servers.
#[derive(Default)]
pub struct Changes {
    table_is_stale: Cell<bool>,
    watchers: RefCell<Slab<Watcher>>,
}

impl Changes {
    pub fn tell(&self, notice: &Notice) {
        let watchers: Vec<_> = (self.watchers.borrow().iter())
            .map(|(_, watcher)| watcher.clone())
            .collect();
        watchers.iter().for_each(|watcher| watcher(notice));
    }

    pub fn tools_changed(&self) {
        self.table_is_stale.set(true);
        self.tell(&Notice::ListChanged(ChangedList::Tools));
    }

    /// A server has come or gone, with all that it has.
    pub fn servers_changed(&self) {
        self.tools_changed();
        self.tell(&Notice::ListChanged(ChangedList::Prompts));
        self.tell(&Notice::ListChanged(ChangedList::Resources));
    }

    /// Whether tools have changed since this was last asked.
    pub fn take_stale(&self) -> bool {
        self.table_is_stale.replace(false)
    }
}

/// Watches until it is dropped. Meanwhile its view is not given up as idle.
pub struct Watch {
    hub: Rc<Hub>,
    slot: usize,
}

impl Hub {
    pub fn watch(self: &Rc<Self>, watcher: impl Fn(&Notice) + 'static) -> Watch {
        Watch {
            slot: self.changes.watchers.borrow_mut().insert(Rc::new(watcher)),
            hub: self.clone(),
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // What the watcher holds is dropped after the borrow has ended.
        let _watcher = self.hub.changes.watchers.borrow_mut().remove(self.slot);
    }
}
