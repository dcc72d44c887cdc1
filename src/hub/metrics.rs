//! Counts and latencies of one server, and the thresholds on them.

use std::cell::{Cell, RefCell};

use crate::{
    json::{Object, ToJson},
    map::Map,
};

/// Percentiles and alerts go by this many of the latest samples.
const WINDOW: usize = 256;

pub struct Alerts {
    pub error_rate: Option<f64>,
    pub handshake_error_rate: Option<f64>,
    pub p95_ms: Option<f64>,
    pub min_samples: usize,
}

pub struct Metrics {
    alerts: Alerts,
    raised: [Cell<bool>; 3],
    handshakes: RefCell<Tally>,
    calls: RefCell<Tally>,
    tools: RefCell<Map<Tally>>,
}

type Measure = fn(&Tally) -> Option<f64>;

#[derive(Default)]
struct Tally {
    total: usize,
    failed: usize,
    errors: Map<usize>,
    /// A ring of durations, each with whether it ended in a failure.
    window: Vec<(u32, bool)>,
}

impl Tally {
    fn add(&mut self, ms: u64, failure: Option<&str>) {
        let sample = (ms as u32, failure.is_some());
        match self.window.get_mut(self.total % WINDOW) {
            Some(oldest) => *oldest = sample,
            None => self.window.push(sample),
        }
        self.total += 1;
        if let Some(code) = failure {
            self.failed += 1;
            *self.errors.or_default(code) += 1;
        }
    }

    /// By nearest rank, found by bisection.
    fn percentile(&self, percent: usize) -> Option<f64> {
        let (rank, mut found) = ((self.window.len() * percent).div_ceil(100), 0);
        for bit in (0..u32::BITS).rev() {
            let candidate = found | 1 << bit;
            if self.window.iter().filter(|sample| sample.0 < candidate).count() < rank {
                found = candidate;
            }
        }
        (rank > 0).then_some(found.into())
    }

    fn error_rate(&self) -> Option<f64> {
        Some(self.window.iter().filter(|sample| sample.1).count() as f64 / self.window.len() as f64)
    }
}

impl ToJson for Tally {
    fn write_json(&self, out: &mut String) {
        let tally = object! {
            "total": self.total, "succeeded": self.total - self.failed, "failed": self.failed, "errors": self.errors,
            "latencyMs": object! { "p50": self.percentile(50), "p95": self.percentile(95), "p99": self.percentile(99) },
        };
        tally.write_json(out);
    }
}

impl Metrics {
    pub fn new(alerts: Alerts) -> Self {
        let (raised, handshakes, calls, tools) = Default::default();
        Self { alerts, raised, handshakes, calls, tools }
    }

    /// Counts a call of `tool`, or a handshake. Gives the alerts that this raised or cleared.
    pub fn count(&self, tool: Option<&str>, ms: u64, failure: Option<&str>) -> Vec<Object> {
        if let Some(tool) = tool {
            self.tools.borrow_mut().or_default(tool).add(ms, failure);
        }
        if tool.is_some() { &self.calls } else { &self.handshakes }.borrow_mut().add(ms, failure);

        let alerts = &self.alerts;
        let watched: [(_, _, _, Measure); 3] = [
            ("errorRate", alerts.error_rate, &self.calls, Tally::error_rate),
            ("handshakeErrorRate", alerts.handshake_error_rate, &self.handshakes, Tally::error_rate),
            ("p95Ms", alerts.p95_ms, &self.calls, |calls| calls.percentile(95)),
        ];
        let mut changes = Vec::new();
        for ((metric, threshold, tally, measure), raised) in watched.iter().zip(&self.raised) {
            if threshold.is_some() && tally.borrow().total >= alerts.min_samples {
                let value = measure(&tally.borrow());
                if raised.replace(value > *threshold) != raised.get() {
                    changes.push(
                        object! { "metric": metric, "raised": raised.get(), "value": value, "threshold": threshold },
                    );
                }
            }
        }
        changes
    }

    pub fn report(&self) -> Object {
        object! { "handshakes": *self.handshakes.borrow(), "calls": *self.calls.borrow(), "tools": *self.tools.borrow() }
    }
}
