//! Answering what a server asks of the user's side: elicitation, sampling and roots.

use super::{
    context::Context,
    link::Addressee,
    protocol::InputKind,
    requester::Requester,
    rpc::{self, Refusal},
};
use crate::{
    error::{Code, Result, excerpt},
    json::{Json, Object},
};

const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";

/// The client's capabilities. Only what it can answer is declared.
pub fn capabilities(context: &Context, modern: bool, can_pause: bool) -> Object {
    let handlers = &context.handlers;
    let empty = Object::new();
    // A pre-2026 session is opened for all who will use it.
    let is_shared = !modern && handlers.has_requesters.get();
    let elicits = can_pause || is_shared || handlers.elicit.is_some();
    object! {
        "elicitation": elicits.then(|| object! { "form": empty, "url": empty }),
        "sampling": (is_shared || handlers.sample.is_some()).then_some(&empty),
        "roots": handlers.roots.as_ref().map(|_| &empty),
        "extensions": modern.then(extensions),
    }
}

fn extensions() -> Object {
    object! { "io.modelcontextprotocol/tasks": Object::new() }
}

/// For a 2026 request. Tasks are followed here, so the requester need not know of them.
pub fn requesters_capabilities(context: &Context, requester: &dyn Requester) -> Object {
    let theirs = requester.capabilities();
    let roots = match context.takes_requesters_roots() {
        true => theirs.get("roots"),
        false => context.handlers.roots.as_ref().map(|_| Object::new().end()),
    };
    object! {
        "elicitation": theirs.get("elicitation"),
        "sampling": theirs.get("sampling"),
        "roots": roots,
        "extensions": extensions(),
    }
}

async fn answer_by(
    context: &Context,
    addressee: Addressee,
    method: &str,
    params: Json,
) -> Result<Json> {
    // A session's roots are asked for once, and would then hold for every requester.
    let kind = InputKind::of_method(method).filter(|kind| *kind != InputKind::Roots);
    match (addressee, kind) {
        (Addressee::Requester(requester), Some(kind)) => requester.ask(kind, params).await,
        (Addressee::Unknown, Some(_)) => Err(error!(
            ProtocolError,
            "the server's {method} was refused, since it does not say which caller's call it is about"
        )),
        _ => answer(context, method, params, None).await,
    }
}

/// Asks the app's handler, unless the answer is `given` already.
pub async fn answer(
    context: &Context,
    method: &str,
    params: Json,
    given: Option<Json>,
) -> Result<Json> {
    let handlers = &context.handlers;
    let kind = InputKind::of_method(method);
    let handler = match kind {
        Some(InputKind::Elicitation) => &handlers.elicit,
        Some(InputKind::Sampling) => &handlers.sample,
        Some(InputKind::Roots) => &handlers.roots,
        None => &None,
    };
    let answer = match (given, handler) {
        (Some(given), _) => given,
        (_, Some(handler)) => handler(context.server_and_user(), params.clone()).await?,
        _ => {
            return Err(error!(
                InputRequired,
                "the server asks for {}, which has no handler",
                excerpt(method)
            ));
        }
    };
    if kind == Some(InputKind::Elicitation) {
        elicitation_result(&params, &answer)
    } else {
        Ok(answer)
    }
}

/// Answers a request of a pre-2026 server. If a handler fails, the app is told why, and the
/// server is not.
pub async fn answer_server(
    context: &Context,
    addressee: Addressee,
    method: &str,
    params: Json,
) -> Result<Json, Refusal> {
    context.check_nesting(&params).map_err(|_| Refusal {
        code: rpc::INVALID_PARAMS,
        message: "Too deeply nested",
    })?;
    let _asking = context.while_asking();
    let task = params.fields().fields("_meta").get(RELATED_TASK);
    answer_by(context, addressee, method, params)
        .await
        .map(|answer| for_task(answer, task))
        .map_err(|error| {
            context.warn(&error.message);
            match error.code {
                Code::InputRequired => Refusal {
                    code: rpc::METHOD_NOT_FOUND,
                    message: "Method not found",
                },
                _ => Refusal {
                    code: rpc::INTERNAL_ERROR,
                    message: "The client could not answer",
                },
            }
        })
}

/// An answer names the task that its request belongs to (2025-11-25, Tasks, "Associating
/// Task-Related Messages").
fn for_task(answer: Json, task: Option<Json>) -> Json {
    let Some(task) = task else { return answer };
    let fields = answer.fields();
    let meta = fields
        .fields("_meta")
        .without(&[RELATED_TASK])
        .with(RELATED_TASK, &task);
    fields.without(&["_meta"]).with("_meta", &meta).end()
}

/// Checks an answer, and fills the fields of a form that were left out with their defaults.
fn elicitation_result(params: &Json, answer: &Json) -> Result<Json> {
    let (params, answer) = (params.fields(), answer.fields());
    let action = answer
        .string("action")
        .filter(|action| ["accept", "decline", "cancel"].contains(&action.as_str()));
    let action = action.ok_or_else(|| {
        error!(
            InvalidInput,
            "an elicitation is answered with an `action` of \"accept\", \"decline\" or \"cancel\""
        )
    })?;
    let content = (action == "accept" && !params.is("mode", "url")).then(|| {
        let given = answer.fields("content");
        let mut content = given.without(&[]);
        for (name, property) in params
            .fields("requestedSchema")
            .fields("properties")
            .entries()
        {
            if given.exact(&name).is_none() {
                content.set(&name, &property.fields().get("default"));
            }
        }
        content
    });
    Ok(object! { "action": action, "content": content }.end())
}
