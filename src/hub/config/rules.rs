//! From a server's settings to what it may be used for, and how its health is watched.

use std::rc::Rc;

use super::{
    Config, keys,
    server_settings::{PolicySettings, ServerConfig, ToolConfig, UsageSettings},
    shared_settings::{SharedSettings, amount},
};
use crate::{
    error::Result,
    host::Verdict,
    hub::{
        Approval,
        breaker::Breaker,
        metrics::{Alerts, Metrics},
        pins::{Pinning, Pins},
        policy::{ApprovalConditions, Globs, ServerPolicy, ToolPolicy, ToolRule},
        shared::SharedServer,
        slots::Slots,
    },
    settings::{Positive, Setting, names_of},
};

const DEFAULT_FAILURES: u64 = 5;
const DEFAULT_OPEN_MS: u64 = 10_000;
const DEFAULT_HEALTH_MS: u64 = 30_000;
const DEFAULT_MIN_SAMPLES: u64 = 10;

impl Config {
    /// `None` if the server is disabled.
    pub(super) fn shared_server(
        &self,
        name: &str,
        setting: &Setting,
    ) -> Result<Option<Rc<SharedServer>>> {
        let server = ServerConfig::read(setting)?;
        let (usage, own, all) = (&server.usage, &server.shared, &self.settings.shared);
        if usage.disabled.flag()? || usage.enabled.read()? == Some(false) {
            return Ok(None);
        }
        self.check_keys(setting, &ServerConfig::keys())?;
        let replica_of = usage.replica_of.read()?;
        let primary = replica_of
            .as_ref()
            .map(|primary| self.primary(primary, &server))
            .transpose()?;
        let group = replica_of.unwrap_or_else(|| name.into());
        let listed_tools: &Setting = &server.policy.tools;
        let expected = if !usage.expect_tools.is_set() && listed_tools.is_list() {
            listed_tools
        } else {
            &usage.expect_tools
        };
        Ok(Some(Rc::new(SharedServer {
            options: self.options(name, &server)?,
            policy: self.policy(&group, primary.as_ref().unwrap_or(&server), usage)?,
            pinning: self.pinning(&group, &primary.as_ref().unwrap_or(&server).policy)?,
            group,
            priority: usage.priority.read()?.unwrap_or(0.0),
            required: usage.required.flag()?,
            expected_tools: expected.is_set().then(|| expected.strings()).transpose()?,
            validates: own.validate_arguments.or(&all.validate_arguments).read()? != Some(false),
            catalog_ttl_ms: own.catalog_ttl_ms.or(&all.catalog_ttl_ms).read()?,
            warmup: usage.warmup.read()?.and(usage.warmup.json()),
            breaker: self.breaker(own)?,
            health_ms: self.health_ms(own)?,
            slots: Slots::new(
                own.concurrency
                    .or(&all.concurrency)
                    .read()?
                    .map(Positive::get),
            ),
            metrics: Metrics::new(self.alerts(own)?),
            pool: Default::default(),
            list_queue: Default::default(),
            has_background_work: Default::default(),
            public_catalog: Default::default(),
        })))
    }

    fn pinning(&self, group: &str, policy: &PolicySettings) -> Result<Pinning> {
        let configured = self.settings.own.pins.get(group);
        Ok(match (configured.is_set(), policy.pin.flag()?) {
            (true, _) => Pinning::Configured(Pins::read(&configured)?),
            (false, true) => Pinning::FirstSight,
            (false, false) => Pinning::Off,
        })
    }

    /// Pins under a name that no server goes by would restrict nothing.
    pub(super) fn check_pinned_names(&self) -> Result<()> {
        let all = &self.settings.own.pins;
        if all.members().has_nulls() {
            return Err(all.mistake("has a server whose pins are null"));
        }
        for (name, pins) in all.entries()? {
            let hint = "Remove them, or run `waypost lock` again.";
            let Some(server) = self.declaration(&name) else {
                return Err(pins.mistake("names no server of the config").hint(hint));
            };
            if server.get("replicaOf").is_set() {
                let mistake = pins.mistake("names a replica, which has its primary's pins");
                return Err(mistake.hint(hint));
            }
        }
        Ok(())
    }

    fn breaker(&self, server: &SharedSettings) -> Result<Breaker> {
        let for_all = &self.settings.shared.breaker;
        let (own, all) = (self.group(&server.breaker)?, self.group(for_all)?);
        let is_on = server.breaker.or(for_all).switch() != Some(false);
        let failures = if is_on {
            amount(&own.failures, &all.failures, DEFAULT_FAILURES)?
        } else {
            u64::MAX
        };
        Ok(Breaker::new(
            failures,
            amount(&own.open_ms, &all.open_ms, DEFAULT_OPEN_MS)?,
        ))
    }

    /// The time between health checks, if there are to be any.
    fn health_ms(&self, server: &SharedSettings) -> Result<Option<u64>> {
        let for_all = &self.settings.shared.health;
        let (own, all) = (self.group(&server.health)?, self.group(for_all)?);
        let interval_ms = amount(&own.interval_ms, &all.interval_ms, DEFAULT_HEALTH_MS)?;
        let health = server.health.or(for_all);
        Ok((health.is_set() && health.switch() != Some(false)).then_some(interval_ms))
    }

    fn alerts(&self, server: &SharedSettings) -> Result<Alerts> {
        let (own, all) = (
            self.group(&server.alerts)?,
            self.group(&self.settings.shared.alerts)?,
        );
        Ok(Alerts {
            error_rate: own.error_rate.or(&all.error_rate).read()?,
            handshake_error_rate: own
                .handshake_error_rate
                .or(&all.handshake_error_rate)
                .read()?,
            p95_ms: own.p95_ms.or(&all.p95_ms).read()?,
            min_samples: amount(&own.min_samples, &all.min_samples, DEFAULT_MIN_SAMPLES)? as usize,
        })
    }

    /// The settings of the server `name`, whose tools `replica` serves.
    fn primary(&self, name: &str, replica: &ServerConfig) -> Result<ServerConfig> {
        let replica_of = &replica.usage.replica_of;
        let unknown =
            || replica_of.mistake(&format!("is wrong: {}", self.unknown_server(name).message));
        let primary = ServerConfig::read(&self.declaration(name).ok_or_else(unknown)?)?;
        if primary.usage.replica_of.is_set() {
            return Err(replica_of
                .mistake("names a replica")
                .hint("Name the primary itself."));
        }
        for key in names_of::<PolicySettings>() {
            let own = replica.whole.get(key);
            let theirs = primary
                .whole
                .get(key)
                .json()
                .map(|theirs| theirs.canonical());
            // A list in `tools` is no policy: it names the tools to expect.
            if own
                .json()
                .is_some_and(|own| !own.is_array() && Some(own.canonical()) != theirs)
            {
                let mistake = own.mistake("differs from the primary's");
                return Err(mistake.hint("Remove it: a replica follows its primary."));
            }
        }
        // A primary that is disabled is read for nothing else, but its restrictions still hold.
        keys::check_restrictions(&primary.whole, &ServerConfig::keys())?;
        Ok(primary)
    }

    fn policy(
        &self,
        group: &str,
        primary: &ServerConfig,
        own: &UsageSettings,
    ) -> Result<ServerPolicy> {
        let policy = &primary.policy;
        let default = self.tool_policy(policy, &Setting::new("", None).decode()?)?;
        let entries = if policy.tools.is_list() {
            Vec::new()
        } else {
            policy.tools.each()?
        };
        let mut tools = Vec::new();
        for (name, entry) in entries {
            if entry.switch().is_some() {
                return Err(entry
                    .mistake("must be an object")
                    .hint("To choose tools, use `allow` and `deny`."));
            }
            let tool = self.group(&entry)?;
            let own_approval = match has_conditions(&tool) {
                true => Approval::Always,
                false => Approval::read(&tool.approval)?.unwrap_or(Approval::Never),
            };
            tools.push(ToolRule {
                name,
                policy: self.tool_policy(policy, &tool)?,
                own_approval,
            });
        }
        Ok(ServerPolicy {
            prefix: policy.prefix.read()?.unwrap_or_else(|| group.into()),
            globs: [globs(&primary.usage)?, globs(own)?],
            trust_annotations: policy.trust_annotations.read()? != Some(false),
            default,
            tools,
        })
    }

    fn tool_policy(&self, server: &PolicySettings, tool: &ToolConfig) -> Result<Rc<ToolPolicy>> {
        let verdict = tool
            .schema
            .json()
            .map(|schema| self.host.validate(&schema, &object! {}.end(), true));
        if let Some(Verdict::Unusable(why)) = verdict {
            return Err(tool
                .schema
                .mistake(&format!("is not a usable JSON Schema: {why}")));
        }
        let rename = tool.rename.read()?;
        if rename.as_deref() == Some("") {
            return Err(tool.rename.mistake("is empty"));
        }
        let conditions = has_conditions(tool).then(|| ApprovalConditions::read(&tool.approval));
        let approval = match conditions {
            Some(_) => Some(Approval::Always),
            None => Approval::read(&tool.approval.clone().or(&server.approval))?,
        };
        Ok(Rc::new(ToolPolicy {
            timeout_ms: tool.timeout_ms.map(Positive::get),
            approval,
            approval_conditions: conditions.transpose()?.map(Rc::new),
            least_approval: Approval::Never,
            repeatable: tool.repeatable,
            cache_ms: tool.cache_ms.or(&server.cache_ms).read()?.unwrap_or(0),
            schemas: tool.schema.json().into_iter().collect(),
            rename,
            description: tool.description.clone(),
        }))
    }
}

fn has_conditions(tool: &ToolConfig) -> bool {
    tool.approval
        .json()
        .is_some_and(|approval| approval.is_object())
}

fn globs(server: &UsageSettings) -> Result<Globs> {
    let allow = &server.allow;
    let allowed = allow.strings()?;
    if let Some(negated) = allowed
        .iter()
        .find(|rule| rule.trim_start().starts_with('!'))
    {
        return Err(allow
            .mistake(&format!("cannot make the exception \"{negated}\""))
            .hint("Put the name in `deny`."));
    }
    Ok(Globs {
        allow: allow.is_set().then_some(allowed),
        deny: server.deny.strings()?,
    })
}
