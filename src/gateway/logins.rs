//! A caller's own logins to the servers behind the gateway.
//!
//! A login is kept in its user's part of the store, and is finished only by a request of that user's.
//! So someone who is sent another's link cannot give them a token by following it.

use super::{
    caller::{Caller, Use},
    exchange::Exchange,
    failure::text_result,
};
use crate::{
    error::{Code, Error, Result, excerpt, quoted},
    json::{Json, Object},
};

pub const LOGIN_TOOL: &str = "waypost_login";
/// Follows the gateway's address.
pub const CALLBACK_PATH: &str = "/oauth/callback";

const LOGIN_SCHEMA: &str = r#"{"type":"object","properties":{"server":{"type":"string","description":"The server to get a link for."},"address":{"type":"string","description":"In place of server: the address of the page that the login ended on, if that page asks for it."}}}"#;

impl Caller {
    /// The servers that want a login of theirs, and that they may log in to.
    pub(super) async fn logged_out(&self) -> Vec<String> {
        let servers = self.hub.known_logged_out(self.route.as_deref());
        self.allowed(servers, |server| Use::Login(server)).await
    }

    /// Gives the name of the server that the login was for.
    pub(super) async fn finish_login(&self, address: &str) -> Result<String> {
        let server = self.hub.server_of_login(address).await?;
        if !self.may(Use::Login(&server)).await {
            return Err(not_allowed(&server));
        }
        self.hub.finish_login(address).await
    }
}

fn not_allowed(server: &str) -> Error {
    let server = excerpt(server);
    error!(
        Forbidden,
        "there is no server \"{server}\" that this user may log in to"
    )
}

/// It is listed only while there is a server to log in to. That server's tools are not listed then, so
/// nothing else would tell of it.
pub fn login_tool(servers: &[String]) -> Option<Object> {
    let names = quoted(servers.iter().map(String::as_str));
    let description = format!(
        "Gives a link with which the user logs in to a server. The tools of these are missing until they have: {names}."
    );
    (!servers.is_empty()).then(|| {
        object! {
            "name": LOGIN_TOOL,
            "description": description,
            "inputSchema": Json::trusted(LOGIN_SCHEMA.into()),
            "annotations": object! { "destructiveHint": false },
        }
    })
}

impl Exchange {
    /// Begins a login.
    pub async fn login_link(&self, server: &str) -> Result<String> {
        if !self.caller.may(Use::Login(server)).await {
            return Err(not_allowed(server));
        }
        if let Some(own_way) = self.caller.delegate.begin_login(server) {
            return own_way.await;
        }
        let client = self.caller.hub.client(server)?;
        let http = self.http.as_ref().filter(|_| !client.has_redirect_url());
        client
            .login(http.map(|http| format!("{}{CALLBACK_PATH}", http.endpoint)))
            .await
    }

    /// Where a login is what is missing, says how to get one.
    pub async fn with_login_link(&self, mut error: Error) -> Error {
        let server = error
            .server
            .clone()
            .filter(|_| error.code == Code::LoginRequired);
        if let Some(server) = server {
            error.message = match self.login_link(&server).await {
                Ok(link) => invitation(&server, &link),
                Err(why) => format!("the server \"{server}\" needs a login, but {}", why.message),
            };
        }
        error
    }

    pub async fn call_login_tool(&self, arguments: &Json) -> Result<Json> {
        let arguments = arguments.fields();
        if let Some(address) = arguments
            .string("address")
            .filter(|address| !address.is_empty())
        {
            let server = self.caller.finish_login(address.trim()).await?;
            return Ok(text_result(&format!("The user is logged in to \"{server}\".")).end());
        }
        self.caller.hub.tools(&self.caller.filter()).await?;
        let servers = self.caller.logged_out().await;
        let server = match (arguments.string("server"), &servers[..]) {
            (Some(server), _) if servers.contains(&server) => server,
            (None, [only]) => only.clone(),
            _ => {
                let names = quoted(servers.iter().map(String::as_str));
                return Err(error!(
                    InvalidArguments,
                    "the servers that need a login are: {names}"
                ));
            }
        };
        Ok(text_result(&invitation(&server, &self.login_link(&server).await?)).end())
    }
}

fn invitation(server: &str, link: &str) -> String {
    format!(
        "The server \"{server}\" needs the user's own login. Ask them to open this link, and try again when they have logged in: {link}"
    )
}
