//! The one error type. Its `code` is stable; its message and hint are for people.

use std::{
    any::Any,
    fmt,
    ops::{Deref, DerefMut},
    rc::Rc,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::json::{Json, ToJson};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes an [`Error`] from a [`Code`] and a format string.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::Code::$code, format!($($message)+))
    };
}

macro_rules! codes {
    ($($variant:ident $name:literal $hint:literal)*) => {
        /// Stable: a code keeps its meaning in every release, though new ones may come. See
        /// `docs/errors.md`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ErrorCode"))]
        pub enum Code { $(#[serde(rename = $name)] $variant),* }

        const CODES: &[(Code, &str, &str)] = &[$((Code::$variant, $name, $hint)),*];
    };
}

codes! {
    InvalidConfig "invalid_config" "Correct the setting that the message names."
    InvalidInput "invalid_input" "Correct the value that the message names."
    Aborted "aborted" "The caller cancelled this. A thread can be resumed."
    Timeout "timeout" "Check that the other side is well, or raise the timeout."
    LimitExceeded "limit_exceeded" "Ask for less, or raise the limit that the message names."

    Unreachable "unreachable" "Check the address and that the server is running. In a browser, it must also allow this page by CORS."
    ConnectionLost "connection_lost" "Check the server's log, and any proxy in between."
    HttpError "http_error" "Check that the URL is the server's MCP endpoint, which often ends in /mcp."
    Unauthorized "unauthorized" "Check the credential that is sent."
    LoginRequired "login_required" "Send the user to the address from hub.login(), then call hub.finishLogin()."
    OauthFailed "oauth_failed" "Check the server's `oauth` settings against the provider's. See docs/oauth.md."
    CorsBlocked "cors_blocked" "Have the server send the headers in `data.fix`, or set `relay`."
    RelayRefused "relay_refused" "Check worker.origins and worker.relay in the Worker's config."
    RedirectRefused "redirect_refused" "Put the final address in the config."
    ProtocolError "protocol_error" "Check that the URL is an MCP endpoint; if so, tell the server's author."
    UnsupportedVersion "unsupported_version" "Update the server or Waypost, or remove a pinned protocolVersion."
    SessionExpired "session_expired" "The server keeps losing sessions. Behind a load balancer it needs sticky routing."
    ServerError "server_error" "The server refused the request; its own error is in `data`."
    Unsupported "unsupported" "Check the server's capabilities in hub.status()."
    InputRequired "input_required" "Pass connect() a handler: onElicit, onSample or roots."
    InvalidOutput "invalid_output" "The tool ran, but broke its own outputSchema. The result is in `data`."
    TaskCancelled "task_cancelled" "The task was cancelled on the server. Call the tool again to start another."

    UnknownServer "unknown_server" "Use a name from hub.status()."
    UnknownTool "unknown_tool" "Use a name from hub.tools()."
    NameConflict "name_conflict" "Give one of the servers another `prefix`, `rename` a tool, or declare `replicaOf`."
    ToolDenied "tool_denied" "Change `allow`, `deny` or `routing` in the config."
    ToolChanged "tool_changed" "Review hub.toolChanges(server), then call hub.acceptTools(server) or run `waypost lock`."
    InvalidArguments "invalid_arguments" "Correct the argument that the message names."
    HookFailed "hook_failed" "Mend the hook that the message names; see `cause` if it threw."
    CircuitOpen "circuit_open" "The server keeps failing, and is left alone for a while. See hub.status()."
    ApprovalRequired "approval_required" "Ask the user, then pass { approved: true }."
    ApprovalRefused "approval_refused" "A person refused this call."
    OutcomeUnknown "outcome_unknown" "Check whether the call took effect before repeating it. If repeating is safe, set `repeatable` on the tool in the config."
    HubClosed "hub_closed" "Call connect() again."

    InvalidGraph "invalid_graph" "Correct the node or edge that the message names."
    UnknownGraph "unknown_graph" "Use a name from `graphs` in the config."
    InvalidUpdate "invalid_update" "Return an object with keys of the state, each fit for its reducer."
    WriteConflict "write_conflict" "Give the key a reducer that combines writes, such as append or merge."
    NodeFailed "node_failed" "Mend the cause, then resume the thread; finished work is not repeated."
    UnknownInterrupt "unknown_interrupt" "Use an id from the thread's current interrupts."
    UnknownThread "unknown_thread" "Check the thread id and the store."
    ThreadBusy "thread_busy" "Wait for the other run. If its process died, its lease runs out by itself."
    ThreadInterrupted "thread_interrupted" "Resume the thread, or pass { discardPending: true }."
    ThreadExists "thread_exists" "Choose another id, or delete that thread first."
    ThreadSealed "thread_sealed" "The thread was exported. Go on with the imported copy."
    ThreadMismatch "thread_mismatch" "Open the thread with the graph that made it."
    ThreadDamaged "thread_damaged" "Restore the thread from a backup, or delete it."
    ThreadTooNew "thread_too_new" "Update Waypost."
    LeaseLost "lease_lost" "Another run took the thread over. Raise leaseMs if this process stalls for long."
    StoreFailed "store_failed" "Mend the store (is it full?), then resume the thread."

    ModelError "model_error" "Check the model's baseUrl, name and apiKey."
    ContextExceeded "context_exceeded" "Send less at once, give the agent fewer tools, or use a model with a larger context."
    ToolFailed "tool_failed" "A local tool threw; see `cause`."
    BodyTooLarge "body_too_large" "Send less."
    Forbidden "forbidden" "Ask the Worker's operator. Its `worker.access` and `authorize` say who may do what."
    Overloaded "overloaded" "Wait as long as Retry-After says, and send fewer requests to one user or thread."
    RateLimited "rate_limited" "Wait as long as Retry-After says."
    KeyReused "key_reused" "Use a new Idempotency-Key for each new run."
    Internal "internal" "Try again. If it goes on, see the Worker's log."
    NotFound "not_found" "See docs/worker.md for the routes."
    MethodNotAllowed "method_not_allowed" "See docs/worker.md for the routes."
}

typescript!("error.ts", [Code, ErrorData]);

impl Code {
    pub fn name(self) -> &'static str {
        CODES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        CODES
            .iter()
            .find(|entry| entry.1 == name)
            .map(|entry| entry.0)
    }
}

/// What is known about a failed request. Only `NotRun` lets a write be sent again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// What every error says, unless the code that made it can prove more.
    Unknown,
    /// It never left, or the server turned it away.
    NotRun,
    /// The server answered with an error, but may have done some of the work.
    Answered,
    /// The server did the work, and what failed came after.
    Ran,
}

#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
pub struct Details {
    pub code: Code,
    pub message: String,
    pub hint: String,
    pub server: Option<String>,
    pub tool: Option<String>,
    /// The protocol method or the graph node that failed.
    pub step: Option<String>,
    /// It arose while a connection to the server was being made, whatever request was waiting.
    pub while_connecting: bool,
    pub thread: Option<String>,
    /// The HTTP status, if there was one.
    pub status: Option<u16>,
    pub data: Option<Json>,
    pub cause: Option<Error>,
    pub delivery: Delivery,
    /// The result of a write whose `afterCall` failed. The hook may be there to redact it, so it is
    /// never shown.
    pub withheld_result: Option<Json>,
    /// Trying again may help, after at least this many milliseconds.
    pub retry_after: Option<u64>,
    /// The host's own exception, handed back to the caller as it was thrown.
    pub thrown: Option<Rc<dyn Any>>,
}

impl Error {
    pub fn new(code: Code, message: String) -> Self {
        Self(Box::new(Details {
            code,
            message,
            hint: CODES[code as usize].2.into(),
            server: None,
            tool: None,
            step: None,
            while_connecting: false,
            thread: None,
            status: None,
            data: None,
            cause: None,
            delivery: Delivery::Unknown,
            withheld_result: None,
            retry_after: None,
            thrown: None,
        }))
    }

    #[must_use]
    pub fn hint(mut self, hint: &str) -> Self {
        self.hint = hint.into();
        self
    }

    #[must_use]
    pub fn delivery(mut self, delivery: Delivery) -> Self {
        self.delivery = delivery;
        self
    }

    /// Only for code that can prove it, such as code that runs before anything is sent.
    #[must_use]
    pub fn not_run(self) -> Self {
        self.delivery(Delivery::NotRun)
    }

    #[must_use]
    pub fn transient(mut self) -> Self {
        self.retry_after.get_or_insert(0);
        self
    }

    /// Puts `context` in front of the message.
    #[must_use]
    pub fn within(mut self, context: &str) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    /// Lenient, since the error may have been thrown by an app, or written by a newer release.
    pub fn from_json(json: &Json) -> Self {
        let fields = json.fields();
        let code = fields
            .string("code")
            .and_then(|code| Code::named(&code))
            .unwrap_or(Code::NodeFailed);
        let mut error = Self::new(code, fields.string("message").unwrap_or_default());
        if let Some(hint) = fields.string("hint").filter(|hint| !hint.is_empty()) {
            error.hint = hint;
        }
        error.server = fields.string("server");
        error.tool = fields.string("tool");
        error.step = fields.string("step");
        error.status = fields.count("status").map(|status| status as u16);
        error.data = fields.get("data");
        // A stored chain is outside input, and must not overflow the stack.
        error.cause = fields
            .get("cause")
            .filter(|cause| !cause.nests_deeper_than(16))
            .map(|c| Self::from_json(&c));
        error
    }
}

/// An error as plain data, as it appears in events, statuses and the Worker's replies.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct ErrorData<'a> {
    code: Code,
    message: &'a str,
    /// The next thing to try.
    hint: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<&'a str>,
    /// The protocol method or the graph node that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<&'a str>,
    /// The thread to resume.
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<&'a str>,
    /// The HTTP status, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    /// The server's own error or result.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(as = "Option<Json>"))]
    cause: Option<&'a Error>,
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = ErrorData {
            code: self.code,
            message: &self.message,
            hint: &self.hint,
            server: self.server.as_deref(),
            tool: self.tool.as_deref(),
            step: self.step.as_deref(),
            thread: self.thread.as_deref(),
            status: self.status,
            data: self.data.as_ref(),
            cause: self.cause.as_ref(),
        };
        data.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(|json| Self::from_json(&json))
    }
}

#[cfg(test)]
impl ts_rs::TS for Error {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &ts_rs::Config) -> String {
        ErrorData::name(config)
    }

    fn inline(config: &ts_rs::Config) -> String {
        Self::name(config)
    }
}

impl ToJson for Error {
    fn write_json(&self, out: &mut String) {
        Json::encode(self).write_json(out);
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.name(), self.message)
    }
}

/// The start of a peer's text, on one line and free of control characters, to quote in a message.
pub fn excerpt(text: &str) -> String {
    const LENGTH: usize = 300;
    let text = text.trim();
    let mut start: String = text
        .chars()
        .take(LENGTH)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    if text.chars().nth(LENGTH).is_some() {
        start.push('…');
    }
    start
}

/// `"a", "b"`, for a message that lists the choices.
pub fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names
        .into_iter()
        .map(|name| format!("\"{name}\""))
        .collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}
