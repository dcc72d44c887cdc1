//! One round of a call on one server: past its breaker, through its queue, and into its metrics.

use std::rc::Rc;

use super::Server;
use crate::{
    error::{Code, Error, Result},
    host::{Caller, Span, Trace, timeout},
    hub::{
        metrics::Outcome,
        slots::Ticket,
        tool::{CatalogTool, ToolCall},
    },
    json::Json,
    mcp::{CallOptions, Method, Stage, ToolResult},
};

impl Server {
    pub(in crate::hub) async fn call(
        &self,
        call: ToolCall<'_>,
        mut options: CallOptions,
    ) -> Result<Stage<ToolResult>> {
        let ToolCall {
            tool,
            arguments,
            from,
        } = call;
        let (host, callers_ms) = (&*self.host, options.timeout_ms);
        let timeouts = self.shared.options.timeouts;
        let ms = callers_ms
            .or(tool.policy.timeout_ms)
            .unwrap_or(timeouts.call_ms);
        let began = host.now();
        // A ticket must last through the wait and then the call, which progress may prolong.
        let longest_ms = callers_ms
            .or(tool.policy.timeout_ms)
            .unwrap_or(timeouts.max_call_ms);
        let admitted = timeout(host, ms, self.admit(call, began + ms + longest_ms)).await;
        let late = || {
            error!(
                Timeout,
                "the call waited {ms} ms for its turn, and was not sent"
            )
        };
        let admitted =
            admitted.unwrap_or_else(|| Err(self.client.attribute(late(), Method::CallTool)));
        let _ticket = admitted.map_err(Error::not_run)?;
        let own = self.own_version_of(tool).map_err(Error::not_run)?;
        // The host's own queue takes none of the call's time.
        let waited = host.now().saturating_sub(began);
        let turn = match host.turn() {
            Some(turn) => turn.await,
            None => Caller::default(),
        };
        let (_trial, sent) = (self.shared.breaker.trial(host), host.now());

        let span = options
            .trace
            .as_ref()
            .map(|trace| self.begin_span(trace, &own.definition.name));
        options.trace = span.as_ref().map(|span| span.trace.clone());
        options.timeout_ms = callers_ms
            .map(|ms| ms.saturating_sub(waited).max(1))
            .or(tool.policy.timeout_ms);
        let is_repeatable = tool.is_repeatable();
        let sending =
            self.client
                .call_tool(&own.definition, arguments, is_repeatable, from, &options);
        let outcome = turn.over(Box::pin(sending)).await;
        let failure = outcome.as_ref().err();
        if let Some(span) = span {
            span.end(span_failure(&outcome));
        }
        // A timeout that one caller chose must not open the breaker for all.
        if callers_ms.is_none() || failure.is_none_or(|error| error.code != Code::Timeout) {
            self.record_health(failure);
        }
        let counted = match &outcome {
            Ok(Stage::Pending(_)) => return outcome,
            Ok(Stage::Done(result)) if result.is_error => Outcome::ToolError,
            Ok(Stage::Done(_)) => Outcome::Succeeded,
            Err(error) => Outcome::Failed(error.code),
        };
        self.shared
            .metrics
            .count_call(&tool.name, host.now().saturating_sub(sent), counted);
        self.shared.emit_alerts(self.on_event.as_ref());
        outcome
    }

    /// Waits until the server may be sent the call. The ticket holds its place under `concurrency`.
    async fn admit(&self, call: ToolCall<'_>, lapses_at: u64) -> Result<Option<Ticket<'_>>> {
        let tool = call.tool;
        // Some runtimes report a refused connection like a lost one, so a write to a dead server
        // would end as unknown. A harmless request finds out first whether it is back.
        if !tool.is_repeatable()
            && self
                .failure()
                .is_some_and(|error| error.code != Code::LoginRequired)
        {
            self.check_breaker()?;
            self.refresh().await?;
        }
        // Polling a task begins nothing new, so it goes on whatever has become of the tool.
        let checks_pin = self.is_pinned() && !call.from.pending.is_underway();
        if checks_pin {
            self.refresh_if_due().await?;
        }
        self.ensure_listed().await?;
        let ticket = self.shared.slots.join(lapses_at);
        if let Some(ticket) = &ticket {
            let turn = async {
                ticket.turn(&*self.host).await;
                Ok(())
            };
            self.client.until_closed(Box::pin(turn)).await?;
        }
        self.check_breaker()?;
        if checks_pin {
            self.check_pin(tool)?;
        }
        Ok(ticket)
    }

    /// `tool` may have been listed by another replica, which may describe it differently.
    fn own_version_of(&self, tool: &Rc<CatalogTool>) -> Result<Rc<CatalogTool>> {
        if Rc::ptr_eq(&tool.owner.pool, &self.shared.pool) {
            return Ok(tool.clone());
        }
        let tools = self.tools.borrow();
        let own = tools
            .iter()
            .find(|own| own.definition.name == tool.definition.name && !own.is_denied())
            .cloned();
        own.ok_or_else(|| {
            error!(
                UnknownTool,
                "the server \"{}\" does not serve \"{}\"",
                self.name(),
                tool.name
            )
        })
    }

    fn begin_span(&self, parent: &Trace, tool: &str) -> Span {
        Span::begin(&self.host, parent, &|| {
            let method = Method::CallTool.name();
            let attributes = object! {
                "mcp.method.name": method,
                "gen_ai.tool.name": tool,
                "waypost.server": self.name(),
            };
            object! { "name": format!("{method} {tool}"), "attributes": attributes }
        })
    }
}

/// As OpenTelemetry's conventions for MCP have it, a result with `isError` is a failure too.
fn span_failure(outcome: &Result<Stage<ToolResult>>) -> Option<Json> {
    match outcome {
        Err(error) => Some(Json::of(error)),
        Ok(Stage::Done(result)) if result.is_error => Some(object! { "code": "tool_error" }.end()),
        Ok(_) => None,
    }
}
