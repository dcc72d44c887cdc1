//! Sending a call, one round at a time (2026-07-28, "Multi Round-Trip Requests").
//!
//! A round ends with a result, or with a [`Pending`] if the server wants input or has made the
//! call a task.

use indexmap::IndexMap;

use super::{
    client::Client,
    headers, input,
    options::Timeouts,
    pending::{CallOptions, Continuation, InputRequest, Pending, Stage},
    progress::Extension,
    protocol::{InputKind, Method},
    requester::Question,
    results::{RoundResult, ToolResult},
    rpc,
    session::Request,
    tool::Tool,
};
use crate::{
    error::{Code, Delivery, Error, Result, excerpt},
    host::{Verdict, Work},
    json::{Fields, Json, Object},
};

/// How many questions one round may hold.
const MAX_INPUT_REQUESTS: usize = 64;

/// The result of a request that was taken through all of its rounds.
pub(super) struct Finished {
    pub result: Json,
    pub needed_input: bool,
}

impl Client {
    /// Takes a tool call one round further. `Pending::default()` begins it.
    pub async fn call_tool(
        &self,
        tool: &Tool,
        arguments: &Json,
        repeatable: bool,
        from: Continuation<'_>,
        options: &CallOptions,
    ) -> Result<Stage<ToolResult>> {
        let mut request = Request::named(Method::CallTool, "name", &tool.name);
        request.params.set("arguments", arguments);
        request.headers = headers::mirrored(&tool.mirrors, arguments);
        request.repeatable = repeatable;
        request.needs_task = tool.needs_task;
        let outcome = match Box::pin(self.advance(request, from, options)).await {
            Ok(Stage::Done(result)) => self
                .checked_result(tool, ToolResult::read(result), options)
                .map(Stage::Done),
            Ok(Stage::Pending(pending)) => Ok(Stage::Pending(pending)),
            Err(error) => Err(error),
        };
        outcome.map_err(|error| {
            // The tool has changed since it was listed, so the list must be fetched again
            // (2026-07-28, Streamable HTTP, "Client Behavior").
            if matches!(
                rpc::code_of(&error),
                Some(rpc::HEADER_MISMATCH | rpc::METHOD_NOT_FOUND)
            ) {
                self.context.invalidate();
            }
            with_details(self.attribute(error, Method::CallTool))
        })
    }

    /// Takes a request through all of its rounds. The app's handlers answer the server's questions.
    pub(super) async fn run_to_end(
        &self,
        request: &Request,
        options: &CallOptions,
    ) -> Result<Finished> {
        let mut pending = Pending::default();
        loop {
            let stage = Box::pin(self.advance(
                request.clone(),
                Continuation::without_answers(&pending),
                options,
            ))
            .await;
            match stage.map_err(|error| self.attribute(error, request.method))? {
                Stage::Done(result) => {
                    return Ok(Finished {
                        result,
                        needed_input: pending.round > 0,
                    });
                }
                Stage::Pending(next) => pending = next,
            }
        }
    }

    pub(super) async fn advance(
        &self,
        mut request: Request,
        from: Continuation<'_>,
        options: &CallOptions,
    ) -> Result<Stage> {
        let round = from.pending.round + 1;
        if let Some(task) = &from.pending.task {
            // A poll that was never sent does not undo the work that the tool has begun.
            return self
                .follow_task(task, from, options)
                .await
                .map_err(|error| match error.delivery {
                    Delivery::NotRun => error.delivery(Delivery::Unknown),
                    _ => error,
                });
        }
        request.params.set(
            "inputResponses",
            &self
                .input_responses(from, options)
                .await
                .map_err(Error::not_run)?,
        );
        request.params.set("requestState", &from.pending.state);
        request.progress = options.progress.clone();
        request.can_pause = options.can_pause;
        request.trace = options.trace.clone();
        request.run_context = options.context.clone();
        request.tries_elsewhere = options.tries_elsewhere;
        request.requester = options.requester.clone();
        let Timeouts {
            call_ms,
            max_call_ms,
            ..
        } = self.options().timeouts;
        if request.method == Method::CallTool
            && options.timeout_ms.is_none()
            && max_call_ms > call_ms
        {
            let extension = Extension::up_to(max_call_ms);
            request.progress = Some(extension.listener(&self.context.host, request.progress));
            request.extension = Some(extension);
        }
        match self
            .request(&request, options.timeout_ms.unwrap_or(call_ms))
            .await
        {
            Ok(result) => self.stage_of(result, &request, round),
            Err(error) => self.url_elicitations(error, round, options),
        }
    }

    /// The answers to the last round's questions, or `None` if it had none.
    pub(super) async fn input_responses(
        &self,
        from: Continuation<'_>,
        options: &CallOptions,
    ) -> Result<Option<Object>> {
        let responses: Work<'_, Object> = match options.requester {
            Some(_) => Box::pin(self.requesters_answers(from)),
            None => Box::pin(self.answer_each(from)),
        };
        self.until_closed(responses).await.map(Object::non_empty)
    }

    /// They go as they were given, since it is for the server to say that one is missing or wrong.
    async fn requesters_answers(&self, from: Continuation<'_>) -> Result<Object> {
        let context = &self.context;
        let mut responses: IndexMap<_, _> = from.answers.iter().cloned().collect();
        if !context.takes_requesters_roots() {
            responses.retain(|_, answer| !answer.fields().has("roots"));
            for Question { key, kind, params } in from.pending.questions()? {
                if kind == InputKind::Roots {
                    responses.insert(
                        key,
                        input::answer(context, kind.method(), params, None).await?,
                    );
                }
            }
        }
        Ok(Fields::from_iter(responses).without(&[]))
    }

    async fn answer_each(&self, from: Continuation<'_>) -> Result<Object> {
        let mut responses = Object::new();
        for request in &from.pending.requests {
            let given = from
                .answers
                .iter()
                .find(|(key, _)| *key == request.key)
                .map(|(_, answer)| answer.clone());
            let params = request
                .params
                .clone()
                .unwrap_or_else(|| Object::new().end());
            responses.set(
                &request.key,
                &input::answer(&self.context, &request.method, params, given).await?,
            );
        }
        Ok(responses)
    }

    fn stage_of(&self, result: Json, request: &Request, round: usize) -> Result<Stage> {
        self.context
            .check_nesting(&result)
            .map_err(|error| error.delivery(delivery_of(&result)))?;
        let pending = Pending {
            round,
            ..Pending::default()
        };
        Ok(match RoundResult::read(&result, request.needs_task)? {
            RoundResult::Complete => Stage::Done(result),
            RoundResult::Task(task) => Stage::Pending(Pending {
                task: Some(task),
                ..pending
            }),
            RoundResult::InputRequired {
                requests,
                request_state,
            } => {
                self.check_input_limits(&pending, requests.len())?;
                let requests = InputRequest::read_all(requests.entries());
                Stage::Pending(Pending {
                    requests,
                    state: request_state,
                    ..pending
                })
            }
        })
    }

    /// A 2025-11-25 server asks for a visit to a URL by an error, and expects the request again
    /// afterwards. Any other error is given back.
    fn url_elicitations(&self, error: Error, round: usize, options: &CallOptions) -> Result<Stage> {
        let is_answerable = match &options.requester {
            Some(requester) => requester.capabilities().fields("elicitation").has("url"),
            None => options.can_pause || self.context.handlers.elicit.is_some(),
        };
        let asked = rpc::url_elicitations(&error);
        // Being asked again means that the visit was declined or did not help.
        if !is_answerable || asked.is_empty() || round > 1 {
            return Err(error);
        }
        let mut pending = Pending {
            round,
            ..Pending::default()
        };
        self.check_input_limits(&pending, asked.len())?;
        for (index, params) in asked.iter().enumerate() {
            let request = object! { "method": InputKind::Elicitation.method(), "params": params };
            pending
                .requests
                .push(InputRequest::read(index.to_string(), request.end()));
        }
        Ok(Stage::Pending(pending))
    }

    /// Checks that the server may ask so many `questions` in the round that led to `pending`.
    pub(super) fn check_input_limits(&self, pending: &Pending, questions: usize) -> Result<()> {
        let limit = self.options().limits.input_rounds;
        // The round that created a task asked for nothing, so it does not count.
        if pending.round > limit + usize::from(pending.is_task()) {
            let error = error!(
                LimitExceeded,
                "the server asked for input more than limits.inputRounds ({limit}) times"
            );
            Err(error.not_run())
        } else if questions > MAX_INPUT_REQUESTS {
            Err(error!(
                LimitExceeded,
                "the server asked more than {MAX_INPUT_REQUESTS} questions at once"
            )
            .not_run())
        } else {
            Ok(())
        }
    }

    fn checked_result(
        &self,
        tool: &Tool,
        result: ToolResult,
        options: &CallOptions,
    ) -> Result<ToolResult> {
        let Some(why) = self.objection_to(tool, &result) else {
            return Ok(result.normalized());
        };
        let mut error = error!(
            InvalidOutput,
            "structuredContent breaks the outputSchema: {why}"
        );
        if !options.takes_any_output {
            error.data = Some(result.json);
            return Err(error.delivery(Delivery::Ran));
        }
        self.warn(&format!(
            "the model is given the result of \"{}\", though its {}",
            excerpt(&tool.name),
            error.message
        ));
        let mut result = result.normalized();
        result.breaks_schema = true;
        Ok(result)
    }

    /// Why a result does not fit the tool's `outputSchema`, if it is known not to.
    fn objection_to(&self, tool: &Tool, result: &ToolResult) -> Option<String> {
        let schema = tool.output_schema.as_ref().filter(|_| !result.is_error)?;
        let name = excerpt(&tool.name);
        match result
            .structured_content
            .as_ref()
            .map(|value| crate::schema::check(schema, value))
        {
            Some(Verdict::Valid) => {}
            Some(Verdict::Invalid(why)) => return Some(excerpt(&why)),
            Some(Verdict::Unusable(why)) => {
                self.warn(&format!(
                    "the outputSchema of \"{name}\" was not applied: {}",
                    excerpt(&why)
                ));
            }
            None => self.warn(&format!(
                "\"{name}\" has an outputSchema but gave no structuredContent"
            )),
        }
        None
    }
}

/// Servers often put what is wrong in an error's `data`, and only the message reaches a model.
fn with_details(mut error: Error) -> Error {
    let sent = error
        .data
        .as_ref()
        .filter(|_| error.code == Code::ServerError);
    let details = sent
        .and_then(|sent| sent.fields().get("data"))
        .map(|data| excerpt(&data.plain()));
    if let Some(details) =
        details.filter(|details| details != "{}" && !error.message.contains(details))
    {
        error.message += &format!(": {details}");
    }
    error
}

/// A result that cannot be passed on still shows whether the tool did its work.
fn delivery_of(result: &Json) -> Delivery {
    let result = ToolResult::read(result.clone());
    if result.content.is_some() && !result.is_error {
        Delivery::Ran
    } else {
        Delivery::Answered
    }
}
