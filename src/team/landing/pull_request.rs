//! `pr`: a choice of the landed tasks is pushed, and a pull request is opened or updated for it.
//!
//! All that can be checked is checked before the push.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::Landing;
use super::pull_request_text::{Description, TaskRecord, has_our_title};
use crate::git::{Forge, GitHub, PullRequest};
use crate::model::{Event, GateEvent, GateKind, TaskId, refuse};
use crate::os::Environment;
use crate::team::worktrees::{Choice, Repository};

/// What `pr` has done.
#[derive(Debug, Default, Serialize)]
pub struct Proposal {
    pub outcome: ProposalOutcome,
    pub remote: String,
    pub branch: String,
    /// The branch of the remote that the work is meant for.
    pub into: String,
    /// The commit that was pushed.
    pub commit: Option<String>,
    pub tasks: Vec<TaskId>,
    /// How many commits of the user's own branch went along, since `into` lacks them.
    pub own_commits: usize,
    /// The address of the pull request, or without `gh` that of the page which opens one.
    pub url: Option<String>,
    pub draft: bool,
    /// The tasks that the user's branch has passed over, and that are not chosen.
    pub left_out: Vec<TaskId>,
    /// The lines that the remote printed during the push.
    pub remote_said: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposalOutcome {
    #[default]
    NothingToPush,
    /// The remote's branch has the tasks, and the user has yet to pull them.
    AlreadyMerged,
    Opened,
    Updated,
    PushedWithoutGh,
    PushedToOtherForge,
}

impl Landing<'_> {
    pub fn pull_request(&self, choice: &Choice, draft: bool) -> Result<Proposal> {
        self.team.require_person("pr")?;
        self.team.require_user("pr")?;
        let worktrees = self.team.worktrees();
        let repository = worktrees.require_repository()?;
        let ((remote, forge), branch) = (repository.remote()?, repository.pushed_branch());
        // The login is checked before the gates, which may take minutes.
        if let Forge::GitHub(github) = &forge {
            github.check_login()?;
        }
        let selection = self.gated_selection(&repository, choice)?;
        let mut proposal = Proposal {
            remote: remote.name.clone(),
            branch: branch.clone(),
            into: remote.upstream.clone(),
            left_out: repository.left_out_at(&selection.base)?,
            ..Proposal::default()
        };
        proposal.left_out.retain(|id| !selection.tasks.contains(id));
        if selection.tip == selection.base {
            return Ok(proposal);
        }
        let found = repository.look_at(&remote)?;
        let target = repository.target(&remote, &found, &selection)?;
        (proposal.into, proposal.tasks) = (target.branch, selection.tasks);
        if target.has_tasks {
            return Ok(Proposal { outcome: ProposalOutcome::AlreadyMerged, ..proposal });
        }
        let open = match &forge {
            Forge::GitHub(github) => find_open(&repository, github, &proposal)?,
            _ => None,
        };
        proposal.remote_said = repository.push(&remote, &found, &selection.tip)?;
        (proposal.commit, proposal.own_commits) = (Some(selection.tip), target.lacks);
        match forge {
            Forge::GitHub(github) => {
                proposal.outcome =
                    if open.is_some() { ProposalOutcome::Updated } else { ProposalOutcome::Opened };
                let sent = self
                    .send(&repository, &github, &proposal, open, draft)
                    .with_context(|| format!("{branch} was pushed to {}", remote.name))?;
                (proposal.url, proposal.draft) = (Some(sent.html_url), sent.draft);
            }
            Forge::WithoutGh(link) => {
                proposal.outcome = ProposalOutcome::PushedWithoutGh;
                proposal.url =
                    Some(format!("{link}/compare/{}...{branch}?expand=1", proposal.into));
            }
            Forge::Other => proposal.outcome = ProposalOutcome::PushedToOtherForge,
        }
        Ok(proposal)
    }

    /// An update keeps the title that a person has given it, and the text around ours.
    fn send(
        &self,
        repository: &Repository<'_>,
        github: &GitHub,
        Proposal { tasks, branch, into, .. }: &Proposal,
        open: Option<PullRequest>,
        draft: bool,
    ) -> Result<PullRequest> {
        let gates = self.team.gates_in_force(GateEvent::TaskCompleted);
        let description = Description {
            title: repository.title_of(tasks),
            team: self.team.name().to_string(),
            gates: gates.filter(|it| it.kind != GateKind::Background).cloned().collect(),
            tasks: self.records_of(tasks)?,
            secrets: Environment::current().secrets(),
        };
        let Some(PullRequest { number, title, body, .. }) = open else {
            let (title, body) = (&description.title, description.body_in(""));
            return github.open(
                &json!({ "title": title, "body": body, "head": branch, "base": into, "draft": draft }),
            );
        };
        let old = body.unwrap_or_default();
        let title = if has_our_title(&old, &title) { &description.title } else { &title };
        github.update(number, &json!({ "title": title, "body": description.body_in(&old) }))
    }

    /// Only the journal says how a task got through its gates and its review.
    fn records_of(&self, ids: &[TaskId]) -> Result<Vec<TaskRecord>> {
        let mut records = BTreeMap::from_iter(ids.iter().map(|&id| (id, TaskRecord::new(id))));
        self.team.store.whole_history(|entry| {
            for event in &entry.events {
                let id = match event {
                    Event::Task { task, .. } => task.id,
                    Event::TaskRefused { task, .. } => *task,
                    _ => continue,
                };
                records.entry(id).and_modify(|record| record.apply(event));
            }
            Ok(())
        })()?;
        Ok(ids.iter().filter_map(|id| records.remove(id)).collect())
    }
}

/// Refuses if an earlier pull request has been merged and not pulled, since its tasks would be
/// proposed a second time.
fn find_open(
    repository: &Repository<'_>,
    github: &GitHub,
    Proposal { remote, branch, into, .. }: &Proposal,
) -> Result<Option<PullRequest>> {
    let all = github.pull_requests(branch)?;
    if let Some(merged) = all.first().filter(|it| it.merged_at.is_some())
        && let Some(commit) = &merged.merge_commit_sha
        && !repository.user_has(commit)?
    {
        refuse!("{} has been merged, and your branch does not have it yet", merged.html_url; "run `git pull {remote} {into}`, and then `paneteam pr` for any later tasks");
    }
    Ok(all.into_iter().find(|it| it.state == "open"))
}
