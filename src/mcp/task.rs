//! Following a call that the server turned into a task. This covers the tasks extension of 2026,
//! and its forerunner in 2025-11-25.

use std::rc::Rc;

use super::{
    client::{Client, hub_closed},
    pending::{CallOptions, Continuation, InputRequest, Pending, Stage, Task},
    protocol::Method,
    results::{TaskState, TaskStatus},
    rpc,
    session::{Request, Session},
};
use crate::{
    error::{Delivery, Result, excerpt},
    host::{OnDrop, timeout},
    json::Json,
};

const CANCEL_MS: u64 = 2000;

fn task_request(method: Method, task: &Task, options: &CallOptions) -> Request {
    Request {
        run_context: options.context.clone(),
        requester: options.requester.clone(),
        ..Request::named(method, "taskId", &task.id)
    }
}

impl Client {
    /// Sends the answers to the last round, and then polls until the task ends or asks for more.
    /// Giving up, which includes dropping this future, cancels the task.
    pub(super) async fn follow_task(
        &self,
        task: &Task,
        from: Continuation<'_>,
        options: &CallOptions,
    ) -> Result<Stage> {
        let session = self.session().await?;
        let cancel = OnDrop::new(|| self.cancel_in_background(session.clone(), task, options));
        if let Some(responses) = self.input_responses(from, options).await? {
            let mut update = task_request(Method::UpdateTask, task, options);
            update.params.set("inputResponses", &responses);
            self.request(&update, self.options().timeouts.call_ms)
                .await?;
        }
        let ms = options
            .timeout_ms
            .unwrap_or(self.options().timeouts.task_ms);
        let polling = self.poll(&session, task.clone(), from.pending.round + 1, options);
        let stage = timeout(
            &*self.context.host,
            ms,
            Box::pin(self.context.closed.unless_raised(polling)),
        )
        .await;
        let stage = stage.ok_or_else(|| {
            error!(
                Timeout,
                "the task timed out after {ms} ms, and was cancelled"
            )
        })?;
        let stage = stage.ok_or_else(hub_closed)?;
        // No poll will follow one that was turned away, so the task would be left running.
        if !stage
            .as_ref()
            .is_err_and(|error| error.delivery == Delivery::NotRun)
        {
            cancel.disarm();
        }
        stage
    }

    fn cancel_in_background(&self, session: Rc<Session>, task: &Task, options: &CallOptions) {
        let request = task_request(Method::CancelTask, task, options);
        self.context.host.spawn(Box::pin(async move {
            timeout(
                &*session.link.context.host,
                CANCEL_MS,
                session.request(&request),
            )
            .await;
        }));
    }

    async fn poll(
        &self,
        session: &Session,
        mut task: Task,
        round: usize,
        options: &CallOptions,
    ) -> Result<Stage> {
        let mut polls = 0_u64;
        loop {
            self.context.host.sleep(task.poll_ms).await;
            let state = self.task_state(&task, options).await?;
            if let Some(result) = self.final_result(session, &task, &state, options).await? {
                return Ok(Stage::Done(result));
            }
            let mut requests = state.input_requests.entries();
            requests.retain(|(key, _)| !task.asked.contains(key));
            if !requests.is_empty() {
                task.asked
                    .extend(requests.iter().map(|(key, _)| key.clone()));
                let pending = Pending {
                    round,
                    task: Some(task),
                    ..Pending::default()
                };
                self.check_input_limits(&pending, requests.len())?;
                return Ok(Stage::Pending(Pending {
                    requests: InputRequest::read_all(requests),
                    ..pending
                }));
            }
            polls += 1;
            if let (Some(progress), Some(message)) = (&options.progress, &state.status_message) {
                progress(object! { "progress": polls, "message": message }.end());
            }
            task.poll_ms = state.poll_ms.unwrap_or(task.poll_ms);
        }
    }

    async fn task_state(&self, task: &Task, options: &CallOptions) -> Result<TaskState> {
        let request = Request {
            can_pause: options.can_pause,
            ..task_request(Method::GetTask, task, options)
        };
        let result = self
            .request(&request, self.options().timeouts.call_ms)
            .await?;
        self.context.check_nesting(&result)?;
        Ok(TaskState::read(&result))
    }

    /// The task's result or its failure, or `None` while it goes on.
    async fn final_result(
        &self,
        session: &Session,
        task: &Task,
        state: &TaskState,
        options: &CallOptions,
    ) -> Result<Option<Json>> {
        let reason = || {
            excerpt(
                state
                    .status_message
                    .as_deref()
                    .unwrap_or("no reason was given"),
            )
        };
        match state.status {
            TaskStatus::Cancelled => {
                Err(
                    error!(TaskCancelled, "the task was cancelled: {}", reason())
                        .delivery(Delivery::Answered),
                )
            }
            // In 2025-11-25 the result, the error and any questions all come by `tasks/result`.
            TaskStatus::Completed | TaskStatus::Failed | TaskStatus::InputRequired
                if !session.is_modern() =>
            {
                let request = task_request(Method::GetTaskResult, task, options);
                let result = self
                    .request(&request, self.options().timeouts.task_ms)
                    .await?;
                self.context.check_nesting(&result)?;
                Ok(Some(result))
            }
            TaskStatus::Completed => state
                .result
                .clone()
                .map(Some)
                .ok_or_else(|| error!(ProtocolError, "the task completed with no result")),
            TaskStatus::Failed => {
                let error =
                    rpc::server_error(&state.error.clone().unwrap_or_else(|| Json::of(&reason())));
                Err(error.within("the task failed").delivery(Delivery::Answered))
            }
            TaskStatus::Working | TaskStatus::InputRequired => Ok(None),
        }
    }
}
