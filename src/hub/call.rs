//! The ways into a tool call, and finding the tool that it names. [`Round`] does the rest.

use std::rc::Rc;

use super::{
    Hub, arguments::check_arguments, listing::Filter, names, policy::Approval, round::Round,
    server::Server, tool::CatalogTool,
};
use crate::{
    error::{Code, Error, Result},
    host::{Trace, Work},
    json::Json,
    mcp::{CallOptions, Continuation, Pending, Stage},
};

/// What the caller says of a direct call.
#[derive(Default)]
pub struct CallRequest {
    /// A person agreed to it.
    pub approved: bool,
    pub route: Option<String>,
    pub options: CallOptions,
}

impl Hub {
    /// Calls a tool to its end.
    pub async fn call(&self, name: &str, arguments: &Json, request: CallRequest) -> Result<Json> {
        let CallRequest {
            approved,
            route,
            mut options,
        } = request;
        let tool = self
            .resolve(
                name,
                &Filter {
                    route,
                    server: None,
                    includes_app_only: true,
                },
            )
            .await?;
        if !approved && tool.needs_approval(Approval::Never, Some(arguments)) {
            return Err(naming_tool(
                name,
                error!(
                    ApprovalRequired,
                    "the config demands approval for \"{name}\""
                ),
            ));
        }
        options
            .trace
            .get_or_insert_with(|| Trace::of(&*self.host, None));
        let mut pending = Pending::default();
        loop {
            match self
                .advance(
                    &tool,
                    arguments,
                    Continuation::without_answers(&pending),
                    &options,
                )
                .await?
            {
                Stage::Done(result) => return Ok(result),
                Stage::Pending(next) => pending = next,
            }
        }
    }

    /// Takes a call one round further. It asks for no approval, so the caller must have done that.
    pub(crate) fn advance<'a>(
        &'a self,
        tool: &'a Rc<CatalogTool>,
        arguments: &'a Json,
        from: Continuation<'a>,
        options: &'a CallOptions,
    ) -> Work<'a, Stage> {
        let Self {
            setup,
            account,
            servers,
            results,
            ..
        } = self;
        Box::pin(
            Round {
                setup,
                user: &account.user,
                servers,
                results,
                tool,
                from,
                options,
            }
            .run(arguments),
        )
    }

    /// Finds a tool among those that `filter` admits. While the lists are fresh, an unknown name
    /// costs no request.
    pub fn resolve<'a>(&'a self, name: &'a str, filter: &'a Filter) -> Work<'a, Rc<CatalogTool>> {
        Box::pin(async {
            self.find(name, filter)
                .await
                .map_err(|error| naming_tool(name, error.not_run()))
        })
    }

    async fn find(&self, name: &str, filter: &Filter) -> Result<Rc<CatalogTool>> {
        let admits = self.matcher(filter)?;
        // A server that has not been asked yet may claim the name too.
        self.list_untried(&|server| names::could_own(&server.shared.policy.prefix, name))
            .await?;
        let tool = match self.table().find(name) {
            Ok(Some(tool)) => tool,
            // A change may since have been undone, or accepted in another process.
            Err(error) if error.code != Code::ToolChanged => return Err(error),
            _ => self
                .refresh_and_find(name)
                .await?
                .ok_or_else(|| self.table().unknown(name, &admits))?,
        };
        match &filter.route {
            _ if admits(&tool) => Ok(tool),
            Some(route) if !tool.definition.is_app_only => Err(error!(
                ToolDenied,
                "the tool \"{name}\" is not in the route \"{route}\""
            )),
            _ => Err(error!(
                ToolDenied,
                "the tool \"{name}\" is not for this caller"
            )),
        }
    }

    /// An unknown name may belong to a server that was down, or whose list has changed. If no
    /// replica of such a server answers, its failure is given in place of "unknown tool".
    async fn refresh_and_find(&self, name: &str) -> Result<Option<Rc<CatalogTool>>> {
        let (mut failure, mut answered) = (None, Vec::new());
        for server in self
            .servers()
            .into_iter()
            .filter(|server| names::could_own(&server.shared.policy.prefix, name))
        {
            let is_covered = answered.contains(&server.shared.group);
            match server.refresh_if_due().await {
                Ok(()) => answered.push(server.shared.group.clone()),
                Err(error) if !is_covered && failure.is_none() => {
                    failure = Some((server.shared.group.clone(), error))
                }
                Err(_) => {}
            }
        }
        match (self.table().find(name)?, failure) {
            (None, Some((group, error))) if !answered.contains(&group) => Err(error),
            (found, _) => Ok(found),
        }
    }

    /// Whether a server has a tool of this name, or may have one that is not listed yet.
    pub fn claims_name(&self, name: &str) -> bool {
        let could_own = |server: &Rc<Server>| {
            let prefix = &server.shared.policy.prefix;
            !prefix.is_empty() && names::could_own(prefix, name)
        };
        self.servers.borrow().iter().any(could_own) || !matches!(self.table().find(name), Ok(None))
    }

    /// For a caller who is about to ask a person, and should not ask about arguments that will be
    /// refused.
    pub fn precheck(&self, tool: &CatalogTool, arguments: &Json) -> Result<()> {
        // The hook may yet supply what is missing.
        if self.setup.hooks.before_call.is_some() {
            Ok(())
        } else {
            check_arguments(&self.setup, tool, arguments)
        }
    }
}

fn naming_tool(tool: &str, mut error: Error) -> Error {
    error.tool = Some(tool.into());
    error
}
