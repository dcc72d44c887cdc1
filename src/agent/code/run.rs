//! Running one script: first through the turns that are recorded, and then on.

use super::{
    CodeMode,
    queue::Queue,
    report::{Ending, Report},
    turn::{Cause, Turn, Turns, fingerprint},
};
use crate::{
    agent::{app::AppContext, call::Call},
    error::{Code, Delivery, Error, Result},
    host::{Advance, Cue, Script, ScriptCall, ScriptEnd, race},
    json::Json,
    model::text_of,
};

/// The thread stores every result, so this is for all the calls of one script together.
const MAX_RESULT_BYTES: usize = 64 << 20;

const DIVERGED: &str = "It was run again to go on after a pause, and did not make the same calls \
    as before, so it was stopped and nothing more was sent.";

/// Why a script goes no further.
enum Stop {
    Ended(Ending),
    /// The task fails, and can be resumed.
    Broken(Error),
}

fn failed(why: impl Into<String>) -> Stop {
    Stop::Ended(Ending::Failed(why.into()))
}

struct Run<'a> {
    mode: &'a CodeMode,
    app: &'a AppContext,
    script: Box<dyn Script>,
    turns: Turns,
    queue: Queue,
    logs: Vec<String>,
    result_bytes: usize,
}

impl CodeMode {
    pub(super) async fn run(&self, code: &str, app: &AppContext) -> Result<Report> {
        let context = &app.context;
        let (turns, earlier) = Turns::open(context);
        let seed = match earlier.first().map(|turn| &turn.cause) {
            Some(Cause::Begun { seed }) => *seed,
            _ => {
                let mut bytes = [0; 4];
                context.host().fill(&mut bytes);
                u32::from_le_bytes(bytes)
            }
        };
        let script = match self.sandbox.load(code, seed).await {
            Ok(script) => script,
            // The script is not at fault, and may be half done.
            Err(error) => {
                context.fail_here(error);
                return futures::future::pending().await;
            }
        };
        let mut run = Run {
            mode: self,
            app,
            script,
            turns,
            queue: Queue::default(),
            logs: Vec::new(),
            result_bytes: 0,
        };
        let Err(stop) = run.take_turns(earlier, seed).await;
        let ending = match stop {
            Stop::Ended(ending) => ending,
            Stop::Broken(error) => return Err(error),
        };
        // What is in flight is seen to its end. Nobody is asked to approve a call of a failed script.
        race(context.until_quiet(), run.queue.drain()).await;
        Ok(Report {
            ending,
            logs: run.logs,
            writes: context.sent_writes(None),
        })
    }
}

impl Run<'_> {
    async fn take_turns(
        &mut self,
        earlier: Vec<Turn>,
        seed: u32,
    ) -> Result<std::convert::Infallible, Stop> {
        if earlier.is_empty() {
            self.take_turn(Cause::Begun { seed }, None)?;
        }
        for turn in earlier {
            self.replay(turn).await?;
        }
        loop {
            let next = self.queue.next().await;
            let (call, outcome) = next.ok_or_else(|| failed("It waits, with no call open."))?;
            match self.value_of(outcome)? {
                Ok(value) => self.take_turn(Cause::Resolved { call }, Some(&value))?,
                Err(error) => {
                    let (code, message) = (error.code.name().into(), error.message.clone());
                    self.take_turn(
                        Cause::Rejected {
                            call,
                            code,
                            message,
                        },
                        None,
                    )?;
                }
            }
        }
    }

    /// The turn that ends a script is not recorded, since nothing is sent that builds on it.
    fn take_turn(&mut self, cause: Cause, value: Option<&Json>) -> Result<(), Stop> {
        let now = self.app.context.host().now();
        let calls = self.advance(&cause, value, now)?;
        let asked = fingerprint(&calls);
        self.turns.record(&Turn { now, cause, asked });
        self.enqueue(&calls);
        Ok(())
    }

    /// No call that is still open is started until all the recorded turns have matched.
    async fn replay(&mut self, turn: Turn) -> Result<(), Stop> {
        let value = match turn.cause {
            Cause::Begun { .. } => None,
            Cause::Resolved { call } => {
                let call = self.queue.take(call).and_then(Result::ok);
                let outcome = call.ok_or_else(|| failed(DIVERGED))?.run_to_end().await;
                Some(self.value_of(outcome)?.map_err(|_| failed(DIVERGED))?)
            }
            Cause::Rejected { call, .. } => {
                let call = self.queue.take(call).ok_or_else(|| failed(DIVERGED))?;
                // This accounts for the writes that it, or its hooks, made before it failed.
                if let Some(call) = call.ok().filter(Call::has_recorded_outcome) {
                    _ = call.run_to_end().await;
                }
                None
            }
        };
        let calls = match self.advance(&turn.cause, value.as_ref(), turn.now) {
            Ok(calls) if fingerprint(&calls) == turn.asked => calls,
            Err(Stop::Ended(Ending::Failed(why))) => {
                return Err(failed(format!("{DIVERGED} {why}")));
            }
            _ => return Err(failed(DIVERGED)),
        };
        self.enqueue(&calls);
        Ok(())
    }

    /// Gives the calls that the script asks for. `value` is that of a call that has resolved.
    fn advance(
        &mut self,
        cause: &Cause,
        value: Option<&Json>,
        now: u64,
    ) -> Result<Vec<ScriptCall>, Stop> {
        let error;
        let cue = match (cause, value) {
            (&Cause::Resolved { call }, Some(value)) => Cue::Resolve { call, value },
            (
                Cause::Rejected {
                    call,
                    code,
                    message,
                },
                _,
            ) => {
                error = object! { "code": code, "message": message }.end();
                Cue::Reject {
                    call: *call,
                    error: &error,
                }
            }
            _ => Cue::Begin,
        };
        let Advance { calls, logs, end } = self.script.advance(cue, now);
        self.logs.extend(logs);
        match end {
            None => Ok(calls),
            Some(ScriptEnd::Returned(value)) => Err(Stop::Ended(Ending::Returned(value))),
            Some(ScriptEnd::Failed(why)) => Err(failed(why)),
        }
    }

    fn enqueue(&mut self, calls: &[ScriptCall]) {
        for call in calls {
            self.queue.push(self.mode.begin_call(self.app, call));
        }
    }

    /// What the script's promise is resolved or rejected with.
    fn value_of(&mut self, outcome: Result<Json>) -> Result<Result<Json>, Stop> {
        let result = match outcome {
            Ok(result) => result,
            Err(error) if error.code == Code::HubClosed => return Err(Stop::Broken(error)),
            // A script that caught these could try again, and so repeat a write.
            Err(error) if error.code == Code::OutcomeUnknown || error.delivery == Delivery::Ran => {
                return Err(failed(format!("{}.", error.message)));
            }
            Err(error) => return Ok(Err(error)),
        };
        self.result_bytes += result.text().len();
        if self.result_bytes > MAX_RESULT_BYTES {
            return Err(failed(format!(
                "Its calls gave more than {MAX_RESULT_BYTES} bytes. Ask the tools for less."
            )));
        }
        Ok(value_in(&result))
    }
}

fn value_in(result: &Json) -> Result<Json> {
    let result = result.fields();
    let structured = result.get("structuredContent");
    let content = result.get("content").unwrap_or_else(|| Json::of(""));
    if result.flag("isError") {
        let text = Some(text_of(&content)).filter(|text| !text.is_empty());
        let text = text.or_else(|| Some(structured?.plain()));
        return Err(Error::new(Code::ToolFailed, text.unwrap_or_default()));
    }
    Ok(structured.unwrap_or_else(|| {
        let text = text_of(&content);
        Json::parse(&text).unwrap_or_else(|_| Json::of(&text))
    }))
}
