//! Tools by which the model has its own thread woken later.

use std::rc::Rc;

use futures::FutureExt;

use super::{Agent, Body, Hints, Local, object_schema, text_result};
use crate::{
    agent::AppContext,
    digest::digest,
    error::{Result, excerpt},
    graph::{InboxAddress, Invocation, NewSchedule},
    host::Work,
    json::Json,
    settings::Setting,
};

/// The model sees and cancels only the schedules whose ids begin with this, and so none of the
/// app's.
const ID_PREFIX: &str = "follow-up-";
const MINUTE_MS: f64 = 60_000.0;

const WHEN: &str = r#"{
"message":{"type":"string","description":"What you will be told then. Say what to do."},
"inMinutes":{"type":"number","minimum":0,"description":"Once, this long from now."},
"at":{"type":"string","description":"Once, at an ISO 8601 time with its offset."},
"cron":{"type":"string","description":"Repeatedly, by a cron line of five fields."},
"timezone":{"type":"string","description":"For cron, such as Europe/Paris. Default: UTC."}}"#;

impl Agent {
    pub(super) fn follow_up_tools(&self) -> [Local; 3] {
        let changing = |tool| Local {
            hints: Hints {
                idempotent: true,
                ..Hints::default()
            },
            ..tool
        };
        let schedule = Local::built_in(
            "schedule_follow_up",
            "Has you woken in this conversation later, with a message. Give one of inMinutes, at and cron.",
            object_schema(&WHEN.replace('\n', ""), &["message"]),
            body(|asked, app| schedule(asked, app).boxed_local()),
        );
        let list = Local::built_in(
            "list_follow_ups",
            "Lists the follow-ups that you have scheduled in this conversation.",
            object_schema("{}", &[]),
            body(|_, app| list(app).boxed_local()),
        );
        let cancel = Local::built_in(
            "cancel_follow_up",
            "Cancels a follow-up by its id.",
            object_schema(r#"{"id":{"type":"string"}}"#, &["id"]),
            body(|asked, app| cancel(asked, app).boxed_local()),
        );
        [changing(schedule), list, changing(cancel)].map(|tool| tool.under(&self.approval))
    }
}

fn body(work: fn(Json, AppContext) -> Work<'static, String>) -> Body {
    Body::Function(Rc::new(move |arguments, app| {
        work(arguments, app)
            .map(|said| Ok(text_result(&said?)))
            .boxed_local()
    }))
}

fn inbox(app: &AppContext) -> Result<&InboxAddress> {
    app.context.inbox().ok_or_else(|| {
        error!(
            Unsupported,
            "follow-ups need a thread that has an id, and that is this agent's own"
        )
    })
}

async fn schedule(asked: Json, app: AppContext) -> Result<String> {
    let (context, asked) = (&app.context, asked.fields());
    // A call that runs again after a crash has the same id, and so replaces its own schedule.
    let id = format!("{ID_PREFIX}{}", digest(&[context.task_name()], 4));
    let message = asked.string("message").unwrap_or_default();
    // Some models fill in every parameter, with an empty value for those that they do not mean.
    let text = |key| asked.string(key).filter(|text| !text.is_empty());
    let (at, cron) = (text("at"), text("cron"));
    let minutes = asked.get("inMinutes").and_then(|minutes| minutes.number());
    let minutes = minutes.filter(|minutes| *minutes > 0.0 || at.is_none() && cron.is_none());
    if minutes.is_some() && at.is_some() {
        return Err(error!(
            InvalidArguments,
            "give only one of inMinutes, at and cron"
        ));
    }
    let soon = minutes.map(|minutes| {
        context
            .host()
            .now()
            .saturating_add((minutes * MINUTE_MS) as u64)
    });
    let given = object! {
        "id": id,
        "at": soon.map(|ms| Json::of(&ms)).or(at.map(|at| Json::of(&at))),
        "timezone": text("timezone").filter(|_| cron.is_some()),
        "cron": cron,
        "input": format!("[A follow-up that you scheduled, {id}] {message}"),
    };
    let invocation = Invocation {
        tools: None,
        ..context.invocation()
    };
    let given = Setting::new("the follow-up", Some(given.end()));
    let new = NewSchedule::read(context.host(), &given, invocation)?;
    let saved = inbox(&app)?.schedule(new).await?;
    Ok(format!(
        "Scheduled as {id}, {}.",
        from_now(saved.next, &app)
    ))
}

/// A model may not know the time, so it is told how far off one is.
fn from_now(time: u64, app: &AppContext) -> String {
    let ms = time.saturating_sub(app.context.host().now());
    format!("next in {} minutes", (ms as f64 / MINUTE_MS).round() as u64)
}

async fn list(app: AppContext) -> Result<String> {
    let mut own = inbox(&app)?.schedules().await?;
    own.retain(|schedule| schedule.id.starts_with(ID_PREFIX));
    let described = own.iter().map(|each| {
        object! {
            "id": each.id,
            "when": from_now(each.next, &app),
            "cron": each.cron,
            "timezone": each.timezone,
            "message": each.input,
        }
    });
    Ok(Json::of(&described.collect::<Vec<_>>()).text().into())
}

async fn cancel(asked: Json, app: AppContext) -> Result<String> {
    let id = asked.fields().string("id").unwrap_or_default();
    match id.starts_with(ID_PREFIX) && inbox(&app)?.unschedule(&id).await? {
        true => Ok("Cancelled.".into()),
        false => Ok(format!("There is no follow-up \"{}\".", excerpt(&id))),
    }
}
