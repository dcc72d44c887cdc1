//! The one hub that all requests and objects of an isolate share, and each user's view of it.

use std::rc::Rc;

use wasm_bindgen::JsValue;
use worker::Env;

use super::{
    activity::Activity,
    identity::{Identity, OPERATOR},
    log,
    rules::Rules,
    user::User,
};
use crate::{
    agent::Services,
    auth::Account,
    bindings::{CoreHub, Live},
    error::{Code, Result},
    hub::{Config, Hub, MAX_USER_BYTES, Setup, code_tool::RUN_CODE},
    json::Json,
    mcp::{Handlers, Listener},
    settings::Setting,
    web::{WebHost, platform::caught},
};

#[derive(Clone)]
pub struct App {
    pub rules: Rc<Rules>,
    pub setup: Rc<Setup>,
    pub activity: Rc<Activity>,
    env: Env,
    /// The operator's.
    hub: Rc<Hub>,
    account: Account,
}

/// `model` has what all users' accounts share.
fn account_of(model: &Account, env: &Env, user: &Identity) -> Account {
    Account {
        store: Rc::new(User::new(env, &user.key)),
        // A JWT's subject may be longer than a view's user can be.
        user: if user.id.len() > MAX_USER_BYTES {
            &user.key
        } else {
            &user.id
        }
        .clone(),
        stored_as: Some(user.key.clone()),
        ..model.clone()
    }
}

/// Writes the Worker's log, and then tells the app's `onEvent`.
fn listener(rules: Rc<Rules>, activity: Rc<Activity>, apps: Option<Listener>) -> Listener {
    let host = rules.host.clone();
    let key_of = move |id: String| match id == OPERATOR {
        true => Some(id),
        false => Some(rules.authenticator().named(id, None).ok()?.key),
    };
    Rc::new(move |event| {
        log::hub_event(&event, &key_of);
        activity.note(&event, &*host);
        apps.iter().for_each(|listen| listen(event.clone()));
    })
}

impl App {
    pub fn read(rules: Rc<Rules>, env: &Env) -> Result<Self> {
        let parts = rules
            .code
            .hub_parts()
            .map_err(|thrown| caught(thrown, Code::InvalidConfig))?;
        let (live, host) = (
            Live(parts.live()),
            WebHost::create(parts.runtime(), &rules.config)?,
        );
        let (handlers, activity) = (live.handlers(), Rc::<Activity>::default());
        let setup = Rc::new(Setup {
            config: Config::read(&rules.config, rules.variables.clone(), &host)?,
            host,
            handlers: Handlers {
                event: Some(listener(
                    rules.clone(),
                    activity.clone(),
                    handlers.event.clone(),
                )),
                ..handlers
            },
            hooks: live.hooks(),
        });
        if rules.is_for_scripts(RUN_CODE) {
            setup.sandbox(&rules.config.get("worker").get("gateway").get("code"))?;
        }
        let shared = Account {
            keeps_catalogs: true,
            ..live.account()
        };
        let account = account_of(&shared, env, &Identity::of_key(OPERATOR));
        let app = Self {
            hub: Hub::new(setup.clone(), account.clone())?,
            rules,
            setup,
            activity,
            env: env.clone(),
            account,
        };
        parts.use_core(app.for_code()?);
        Ok(app)
    }

    /// The hub as the app's code has it, which names a view by the JSON of its user's [`Identity`].
    fn for_code(&self) -> Result<CoreHub> {
        let app = self.clone();
        let find_view = move |user: String| match Json::trusted(user).decode() {
            Ok(user) => app.view(&user),
            Err(_) => Err(error!(Internal, "the app's hub names no user")),
        };
        CoreHub::over(self.hub.clone(), self.setup.clone(), Rc::new(find_view))
    }

    fn view(&self, user: &Identity) -> Result<Rc<Hub>> {
        match user.is_operator() {
            true => Ok(self.hub.clone()),
            false => self.hub.view(account_of(&self.account, &self.env, user)),
        }
    }

    /// For building a graph. [`App::hub_of`] must have been called before it runs.
    pub fn services(&self, user: &Identity) -> Result<Services> {
        Ok(Services {
            hub: self.view(user)?,
            setup: self.setup.clone(),
        })
    }

    /// Drops what this isolate has learned of the user.
    pub fn forget(&self, user: &Identity) {
        self.hub
            .drop_view(&account_of(&self.account, &self.env, user));
    }

    /// The user's view, with the servers that are now their own.
    pub async fn hub_of(&self, user: &Identity) -> Result<Rc<Hub>> {
        let (rules, hub) = (&self.rules, self.view(user)?);
        if let Some(servers) = rules.code.hook("servers") {
            let about = object! { "user": user.shown() };
            let own = servers
                .json(&*rules.host, about, &JsValue::UNDEFINED)
                .await?;
            hub.set_own_servers(
                &Setting::new("servers()", Some(own)),
                &rules.allowed_servers,
            )?;
        }
        Ok(hub)
    }
}
