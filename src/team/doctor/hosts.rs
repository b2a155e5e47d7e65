//! The checks of the other hosts that members run on.

use std::collections::BTreeSet;

use anyhow::Result;

use super::check::Check;
use super::machine::LOW_DISK_SPACE;
use crate::model::{HostName, MemberSpec};
use crate::os::{self, Environment, paths};
use crate::remote::FarHost;

/// All hosts are asked at once, since one that is out of reach takes seconds.
pub(super) fn examine(members: &[MemberSpec], env: &Environment) -> Vec<Check> {
    let hosts =
        Vec::from_iter(BTreeSet::from_iter(members.iter().filter_map(|it| it.host.as_ref())));
    let checks = os::in_threads(hosts.len(), &hosts, |&name| {
        let subject = format!("host {name}");
        examine_one(name, &subject, members, env)
            .unwrap_or_else(|error| vec![Check::failed(&subject, &error)])
    });
    checks.into_iter().flatten().collect()
}

/// Members that run one program are checked once.
fn examine_one(
    name: &HostName,
    subject: &str,
    members: &[MemberSpec],
    env: &Environment,
) -> Result<Vec<Check>> {
    let runtime_dir = paths::runtime_dir(env, "doctor");
    let host = FarHost { name: name.clone(), env: env.clone(), runtime_dir, is_for_runner: false };
    let (mut checks, mut seen) = (Vec::new(), BTreeSet::new());
    let its_members = members.iter().filter(|it| it.host.as_ref() == Some(name));
    for spec in its_members.filter(|it| seen.insert(&it.command[0])) {
        let found = host.examine(spec)?;
        if checks.is_empty() {
            let is_fit = found
                .git
                .map(|()| "it is in reach, with the same paneteam and with git".to_owned());
            checks.push(Check::of(subject, is_fit.map_err(Into::into)));
            checks.extend(found.free_bytes.filter(|&bytes| bytes < LOW_DISK_SPACE).map(|bytes| {
                Check::warning(
                    subject,
                    format!("only {} MB are free", bytes >> 20),
                    "free some disk space there",
                )
            }));
        }
        checks.extend(found.agent.transpose().map(|version| match version {
            Ok((_, Some(untested))) => Check::warning(subject, untested.cause, untested.hint),
            version => Check::of(subject, version.map(|it| it.0).map_err(Into::into)),
        }));
        checks.extend(found.question.map(|question| {
            Check::warning(
                subject,
                question,
                format!("run `ssh -t {name} {}` once, and log in", spec.agent.name()),
            )
        }));
    }
    Ok(checks)
}
