//! What all users of one server have in common.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use super::{
    breaker::Breaker,
    list_queue::ListQueue,
    metrics::Metrics,
    pins::Pinning,
    policy::ServerPolicy,
    slots::Slots,
    tool::{Owner, Pool},
};
use crate::{
    hub_event::Subject,
    json::Json,
    mcp::{Listener, Options},
};

pub struct SharedServer {
    pub options: Options,
    /// The name of its primary, or its own.
    pub group: String,
    pub priority: f64,
    pub policy: ServerPolicy,
    pub pinning: Pinning,
    pub required: bool,
    pub expected_tools: Option<Vec<String>>,
    pub validates: bool,
    pub catalog_ttl_ms: Option<u64>,
    pub health_ms: Option<u64>,
    /// The call to make on connecting, as `{ tool, arguments }`.
    pub warmup: Option<Json>,
    /// Whether its warm-up and health checks have begun.
    pub has_background_work: Cell<bool>,
    pub breaker: Breaker,
    pub slots: Slots,
    pub metrics: Metrics,
    pub pool: Rc<Pool>,
    pub list_queue: ListQueue,
    /// The latest catalog that the server shows to everyone, in the stored format.
    pub public_catalog: RefCell<Option<Json>>,
}

impl SharedServer {
    pub(super) fn as_owner(&self) -> Rc<Owner> {
        Rc::new(Owner {
            name: self.options.name.clone(),
            group: self.group.clone(),
            prefix: self.policy.prefix.clone(),
            validates_arguments: self.validates,
            trusts_annotations: self.policy.trust_annotations,
            pool: self.pool.clone(),
        })
    }

    /// To be called after each change to `metrics`. An alert concerns all users, so it names none.
    pub(super) fn emit_alerts(&self, listener: Option<&Listener>) {
        for alert in self.metrics.update_alerts() {
            if let Some(listener) = listener {
                listener(alert.to_json(Subject {
                    server: Some(&self.options.name),
                    user: "",
                }));
            }
        }
    }
}
