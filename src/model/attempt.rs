//! Sending a request once, and reading its reply for as long as the provider keeps talking.

use std::{cell::Cell, rc::Rc};

use futures::StreamExt;

use super::{
    Model,
    endpoint::{Endpoint, HttpEndpoint, Pieces},
    failure::Failure,
    prompt::{Listener, Prompt, TextKind},
    reply::{MAX_PARTS, Reply},
    request::Written,
    text::TextReader,
};
use crate::{
    error::{Error, excerpt},
    host::{Bytes, Reading, Response, race},
    json::{Fields, Json},
};

const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_REPLY_BYTES: usize = 32 << 20;
/// What a function's piece counts for besides its text, so that empty ones cannot come without end.
const BYTES_PER_PIECE: usize = 32;
/// For how many times `timeoutMs` a provider may send only comments, as a busy one does.
const KEEP_ALIVE_TIMEOUTS: u64 = 10;

/// The most that anyone has seen of a reply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heard {
    Nothing,
    Reasoning,
    Answer,
}

/// What is asked of which model, and who follows the reply.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    pub model: &'a Model,
    pub prompt: &'a Prompt<'a>,
    pub listener: &'a dyn Listener,
    pub heard: &'a Cell<Heard>,
}

pub struct Failed {
    pub error: Error,
    /// What the provider reported, if it was the provider that gave up.
    pub failure: Option<Box<Failure>>,
}

impl Failed {
    /// What a provider says about retrying overrules what the words of its report suggest.
    fn advised(mut self, should_retry: Option<bool>, wait_ms: Option<u64>) -> Self {
        let suggested = self.error.retry_after;
        let is_transient = should_retry.unwrap_or(suggested.is_some());
        self.error.retry_after = is_transient.then_some(wait_ms.or(suggested).unwrap_or(0));
        self
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self {
            error,
            failure: None,
        }
    }
}

pub struct Attempt<'a> {
    exchange: Exchange<'a>,
    written: &'a Written,
    last_byte_at: Rc<Cell<u64>>,
    /// `None` while we wait for the listener, which is not the provider's silence.
    last_event_at: Cell<Option<u64>>,
}

/// A reply that is being read.
struct Partial<'a> {
    reply: Reply,
    text: TextReader<'a>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(exchange: Exchange<'a>, written: &'a Written) -> Self {
        Self {
            exchange,
            written,
            last_byte_at: Rc::default(),
            last_event_at: Cell::new(Some(exchange.model.host.now())),
        }
    }

    pub async fn send(&self) -> Result<Reply, Failed> {
        race(self.fetch_reply(), async {
            Err(self.time_out().await.into())
        })
        .await
    }

    /// One timer serves the whole reply, since one for each event would cost more than reading it.
    async fn time_out(&self) -> Error {
        let (host, ms) = (&self.exchange.model.host, self.exchange.model.timeout_ms);
        let mut remaining = ms;
        loop {
            host.sleep(remaining).await;
            let now = host.now();
            let event_at = self.last_event_at.get().unwrap_or(now);
            let silent_at = event_at.max(self.last_byte_at.get()) + ms;
            let stalled_at = event_at + ms * KEEP_ALIVE_TIMEOUTS;
            if silent_at <= now {
                return error!(
                    Timeout,
                    "timed out after {ms} ms of silence (model.timeoutMs)"
                );
            }
            if stalled_at <= now {
                return error!(
                    Timeout,
                    "timed out after {} ms of nothing but keep-alives ({KEEP_ALIVE_TIMEOUTS} times model.timeoutMs)",
                    stalled_at - event_at
                );
            }
            remaining = silent_at.min(stalled_at) - now;
        }
    }

    fn restart_silence(&self) {
        self.last_event_at.set(Some(self.exchange.model.host.now()));
    }

    /// The same body, whose bytes count as signs of life.
    fn watched(&self, body: Bytes) -> Bytes {
        let (host, last_byte_at) = (self.exchange.model.host.clone(), self.last_byte_at.clone());
        Box::pin(body.inspect(move |_| last_byte_at.set(host.now())))
    }

    async fn fetch_reply(&self) -> Result<Reply, Failed> {
        let mut partial = Partial {
            reply: Reply::default(),
            text: TextReader::new(self.exchange.prompt, &self.written.profile),
        };
        match &self.exchange.model.endpoint {
            Endpoint::Http(http) => self.read_response(&mut partial, http).await?,
            Endpoint::Function(function) => {
                self.read_pieces(&mut partial, (function.call)(&self.written.body))
                    .await?;
            }
        }
        let Partial { mut reply, text } = partial;
        if !reply.is_whole {
            return Err(error!(ModelError, "the reply ended before it was complete")
                .transient()
                .into());
        }
        self.tell(text.finish(&mut reply));
        Ok(reply)
    }

    async fn read_response(
        &self,
        partial: &mut Partial<'_>,
        http: &HttpEndpoint,
    ) -> Result<(), Failed> {
        let (host, Written { path, body, .. }) = (&self.exchange.model.host, self.written);
        let sent = host.fetch(&http.request(path, body));
        let response = sent.await?;
        self.restart_silence();
        if !response.is_ok() {
            return Err(self.http_error(http, response).await);
        }
        let is_stream = response.is_event_stream();
        let body = Reading::new(host, self.watched(response.body), MAX_REPLY_BYTES);
        if is_stream {
            return self.read_stream(partial, body).await;
        }
        self.read_event(partial, &body.text().await?)?;
        partial.reply.is_whole |= !partial.reply.parts.is_empty();
        Ok(())
    }

    async fn read_pieces(
        &self,
        partial: &mut Partial<'_>,
        mut pieces: Pieces,
    ) -> Result<(), Failed> {
        let mut bytes = 0;
        while let Some(piece) = pieces.next().await.transpose()? {
            bytes += piece.text().len() + BYTES_PER_PIECE;
            if bytes > MAX_REPLY_BYTES {
                return Err(error!(
                    LimitExceeded,
                    "the reply has more than {MAX_REPLY_BYTES} bytes"
                )
                .into());
            }
            let fields = piece.fields();
            if let Some(thrown) = fields.get("thrown") {
                return Err(self.thrown(&thrown));
            }
            self.add_to_reply(partial, &fields)?;
            self.keep_pace().await;
        }
        partial.reply.is_whole = true;
        Ok(())
    }

    async fn keep_pace(&self) {
        if let Some(caught_up) = self.exchange.listener.catching_up() {
            self.last_event_at.set(None);
            caught_up.await;
        }
        self.restart_silence();
    }

    async fn read_stream(&self, partial: &mut Partial<'_>, body: Reading) -> Result<(), Failed> {
        let mut events = body.events();
        while let Some(event) = events.next().await? {
            match event.data.trim() {
                "[DONE]" => {
                    partial.reply.is_whole = true;
                    break;
                }
                "" => {}
                data => self.read_event(partial, data)?,
            }
            self.keep_pace().await;
        }
        Ok(())
    }

    fn read_event(&self, partial: &mut Partial, data: &str) -> Result<(), Failed> {
        let model = self.exchange.model;
        let not_json = |_| {
            error!(
                ModelError,
                "the reply is not JSON: {}",
                excerpt(&model.secrets.hide(data))
            )
        };
        let event = Json::parse(data).map_err(not_json)?;
        let fields = event.fields();
        if let Some(failure) = Failure::in_event(&event, &fields) {
            return Err(self.failed(failure));
        }
        self.add_to_reply(partial, &fields)
    }

    /// Gives the event's text to the listener too.
    fn add_to_reply(
        &self,
        Partial { reply, text }: &mut Partial,
        event: &Fields,
    ) -> Result<(), Failed> {
        (self.exchange.model.provider.read)(reply, event)
            .map_err(|failure| self.failed(failure))?;
        if reply.parts.len() > MAX_PARTS {
            let error = error!(
                LimitExceeded,
                "the reply holds more than {MAX_PARTS} tool calls or other parts"
            );
            return Err(error.into());
        }
        for (kind, piece) in reply.unheard.drain(..) {
            self.tell(text.push(kind, piece));
        }
        let listener = self.exchange.listener;
        if listener.hears_calls() {
            reply.tell_calls(listener);
        }
        Ok(())
    }

    fn tell(&self, pieces: Vec<(TextKind, String)>) {
        let Exchange {
            listener, heard, ..
        } = self.exchange;
        for (kind, text) in pieces {
            if listener.hear(kind, &text) {
                heard.set(heard.get().max(match kind {
                    TextKind::Reasoning => Heard::Reasoning,
                    TextKind::Answer => Heard::Answer,
                }));
            }
        }
    }

    async fn http_error(&self, http: &HttpEndpoint, response: Response) -> Failed {
        let (model, status) = (self.exchange.model, response.status);
        let exact_wait = response
            .header("retry-after-ms")
            .and_then(|ms| Json::parse(ms).ok()?.count());
        let wait = exact_wait.or(response.retry_after(&*model.host));
        let should_retry = response
            .header("x-should-retry")
            .and_then(|text| text.parse::<bool>().ok());
        let text = Reading::new(&model.host, response.body, MAX_ERROR_BYTES)
            .short_text()
            .await;
        let body = Json::parse(text.as_str()).unwrap_or_else(|_| Json::of(&text));
        let failed = self.failed(Failure::read(&body, Some(status)));
        let Failed { error, failure } = failed.advised(should_retry, wait);
        let error = error.within(&format!("{} answered HTTP {status}", http.base_url.origin));
        Failed { error, failure }
    }

    /// What a function threw, as `js/model/function.ts` describes it.
    fn thrown(&self, thrown: &Json) -> Failed {
        let fields = thrown.fields();
        let status = fields
            .count("status")
            .and_then(|status| status.try_into().ok());
        self.failed(Failure::read(thrown, status))
            .advised(fields.bool("isRetryable"), fields.count("retryAfterMs"))
    }

    fn failed(&self, failure: Failure) -> Failed {
        Failed {
            error: failure.to_error(&self.exchange.model.secrets, &self.written.profile),
            failure: Some(Box::new(failure)),
        }
    }
}
