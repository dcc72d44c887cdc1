//! Asking a caller's user to approve a call.

use crate::{
    error::Result,
    gateway::{
        caller::Use,
        exchange::Exchange,
        rounds::{Resume, Step},
    },
    hub::CatalogTool,
    json::{Json, Object},
    mcp::{InputKind, Question},
};

const KEY: &str = "approval";

/// The params of an elicitation. With no `properties`, to accept is the whole answer.
pub fn form(message: &str, properties: Object) -> Json {
    let entries = properties.clone().fields().entries();
    let required: Vec<_> = entries.into_iter().map(|(name, _)| name).collect();
    let schema = object! { "type": "object", "properties": properties }.with(
        "required",
        &Some(required).filter(|names| !names.is_empty()),
    );
    object! { "mode": "form", "message": message, "requestedSchema": schema }.end()
}

/// The arguments are shown whole, since what was cut could be what matters.
pub fn approval_form(tool: &str, arguments: &Json) -> Json {
    let arguments = arguments.canonical();
    form(
        &format!("Allow this call of \"{tool}\"?\n\n{arguments}"),
        Object::new(),
    )
}

pub fn is_accepted(answer: &Json) -> bool {
    answer.fields().is("action", "accept")
}

/// False if there is no answer, and an error if the answer is no.
pub fn is_given(tool: &CatalogTool, answers: &[(String, Json)]) -> Result<bool> {
    match answers.iter().find(|(key, _)| key == KEY) {
        Some((_, answer)) if !is_accepted(answer) => Err(error!(
            ApprovalRefused,
            "the user did not approve the call of \"{}\", so it was not made", tool.name
        )),
        answer => Ok(answer.is_some()),
    }
}

impl Exchange {
    pub(super) async fn check_may_approve(&self, tool: &CatalogTool) -> Result<()> {
        if self.caller.may(Use::Approval(tool)).await {
            return Ok(());
        }
        let name = &tool.name;
        Err(error!(
            Forbidden,
            "\"{name}\" needs an approval that this user may not give"
        ))
    }

    pub(super) fn ask_for_approval(&self, tool: &CatalogTool, arguments: &Json) -> Result<Step> {
        self.caller.hub.precheck(tool, arguments)?;
        let question = Question {
            key: KEY.into(),
            kind: InputKind::Elicitation,
            params: approval_form(&tool.name, arguments),
        };
        if self.line.lacks(question.kind, &question.params).is_some() {
            return Err(error!(
                ApprovalRequired,
                "\"{}\" needs a person's approval, and this client cannot be asked for one, so it was not called",
                tool.name
            ));
        }
        Ok(Step::Ask {
            questions: vec![question],
            resume: Resume::Approval,
        })
    }
}
