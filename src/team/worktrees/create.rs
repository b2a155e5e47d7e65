//! Giving a team its branches and worktrees. Each step can be done again, so a crash or a deletion
//! by hand is repaired by doing them all.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::Worktrees;

use super::copies::Copies;
use super::repository::{Repository, full, in_parallel};
use crate::git::Git;
use crate::model::{HostName, MemberName, Repo, TeamName, WorktreeContents, refuse, text};
use crate::os::{Environment, checkout, files, lock};
use crate::remote::FarWorktree;
use crate::store::Record;
use crate::team::folders::branch_name;
use crate::team::folders::worktrees_home;

/// Another process may take this long to prepare a worktree.
const TIMEOUT: Duration = Duration::from_secs(600);

/// What `record` is to say of its repository, with every worktree that its members ask for. Refuses
/// what could not be made, and changes nothing. The branches of `leaving` are about to be renamed.
pub fn plan(
    state_dir: &Path,
    record: &Record,
    leaving: Option<&Repo>,
    env: &Environment,
) -> Result<Option<Repo>> {
    let members = &record.spec.members;
    let git = || Git::new(env.clone(), &record.folder);
    let mut repo = match (
        &record.repo,
        members.iter().find(|it| it.worktree == Some(true) || it.host.is_some()),
    ) {
        (Some(repo), _) => repo.clone(),
        (None, None) => return Ok(None),
        (None, Some(first)) => discover(&git()?, worktrees_home(state_dir, record))
            .with_context(|| format!("{} cannot have a worktree", first.name))?,
    };
    let asking: Vec<_> = members.iter().filter(|member| repo.is_for(member)).collect();
    if let Some(stray) =
        asking.iter().find(|it| !it.folder.starts_with(&repo.top) || !it.agent.has_pane())
    {
        refuse!("{} does not run in {}, so it cannot have a worktree", stray.name, repo.top.display(); "set worktree = false for it");
    }
    for member in members.iter().filter(|it| repo.places.contains(&it.name)) {
        let (name, before) = (&member.name, repo.hosts.get(&member.name));
        if before != member.host.as_ref() {
            let before = before.map_or("this machine", HostName::as_str);
            refuse!("{name}'s worktree and conversation are on {before}, so it cannot change its host"; "give it a new name, or start a new run with `paneteam up --fresh`");
        }
    }
    repo.hosts.extend(asking.iter().filter_map(|it| Some((it.name.clone(), it.host.clone()?))));
    let wanted = asking.iter().map(|member| member.name.clone()).chain([Repo::team()]);
    let new: Vec<_> = wanted.filter(|place| !repo.places.contains(place)).collect();
    crate::team::python::check_shared_environment(env, &repo.top)?;
    if new.is_empty() {
        return Ok(Some(repo));
    }
    let team: TeamName = state_dir.file_name().unwrap_or_default().to_string_lossy().parse()?;
    let existing = git()?.refs(&[&full("paneteam")])?;
    for place in new.iter().filter(|place| leaving.is_none_or(|old| !old.places.contains(place))) {
        let ours = PathBuf::from(full(&branch_name(&team, place)));
        let clashes = |name: &&String| ours.starts_with(name) || Path::new(name).starts_with(&ours);
        if let Some(taken) = existing.keys().find(clashes) {
            let taken = taken.trim_start_matches("refs/heads/");
            refuse!(
                "the branch {taken} is not this team's, and is in the way of {}", branch_name(&team, place);
                "rename it with `git branch -m {taken} NEW`, or give the team another name"
            );
        }
    }
    repo.places.extend(new);
    Ok(Some(repo))
}

fn discover(git: &Git, home: PathBuf) -> Result<Repo> {
    git.check_version()?;
    if !crate::os::paths::project_folders(git.dir()).any(|dir| dir.join(".git").exists()) {
        refuse!("{} is not in a git repository", git.dir().display(); "run `git init` and make a first commit, or do without worktrees");
    }
    let top = git.top()?;
    git.head()?;
    let Some(base) = git.branch()? else {
        refuse!("HEAD is detached in {}, so the work would have no branch to go back to", top.display(); "check out a branch, or make one with `git switch -c NAME`");
    };
    Ok(Repo {
        common: git.common_dir()?,
        top,
        base,
        home: files::resolve(&home),
        places: Default::default(),
        hosts: Default::default(),
    })
}

impl Worktrees<'_> {
    /// Makes whatever is missing of the team's branches and worktrees, and tells `progress`.
    pub(in crate::team) fn create_missing(&self, progress: Option<fn(&str)>) -> Result<()> {
        let Some(repository) = self.repository()? else { return Ok(()) };
        let say = progress.unwrap_or(|_| {});
        let members =
            self.team.spec().members.iter().filter(|member| self.team.has_worktree(member));
        let mut places: Vec<_> = members.map(|member| member.name.clone()).collect();
        if repository.summary()?.team_branch.base.is_none() {
            let unseen = repository.git.changes()?.tracked;
            if !unseen.is_empty() {
                say(&format!(
                    "the worktrees lack your uncommitted changes to {}",
                    super::repository::named(&unseen)
                ));
            }
        }
        repository.follow()?;
        // Only a member that has no worktree of its own needs the team's.
        if places.len() < self.team.spec().members.len() {
            places.push(Repo::team());
        }
        // A member on another host gets its worktree from its runner, so that it holds up no other.
        places.retain(|place| self.team.host_of(place).is_none());
        let mut due = Vec::new();
        for place in places {
            if repository.register(&place)? {
                due.push(place);
            }
        }
        if due.is_empty() {
            return Ok(());
        }
        let count = text::count(due.len(), "worktree");
        say(&format!("checking out {count} in {}", repository.repo.home.display()));
        let copies = repository.files_to_copy()?;
        let fill = |place: &MemberName| {
            repository.fill(place, &copies)?;
            say(&format!("{} is checked out", repository.branch(place)));
            Ok(())
        };
        in_parallel(&due, fill).into_iter().collect()
    }

    /// Removes the locks that a git of the caller's has left when it was killed.
    pub(in crate::team) fn clear_own_locks(&self) -> Result<()> {
        let here = self.team.caller_with_worktree().filter(|it| it.host.is_none());
        let Some(repository) = here.map_or(Ok(None), |_| self.repository())? else {
            return Ok(());
        };
        let (member, common) = (&self.team.caller, &repository.repo.common);
        repository.checkout(member).clear_worktree_locks(common, &full(&repository.branch(member)))
    }

    /// Puts back the caller's worktree if it has been deleted.
    pub(in crate::team) fn repair_own(&self) -> Result<()> {
        let is_whole = |worktree: PathBuf| {
            let mark =
                self.team.record().repo.as_ref().map(|it| unready_mark(it, &self.team.caller));
            worktree.join(".git").exists() && !mark.is_some_and(|mark| mark.exists())
        };
        if self.team.own_worktree().is_none_or(is_whole) {
            return Ok(());
        }
        self.repository()?.map_or(Ok(()), |repository| repository.provide(&self.team.caller))
    }

    pub(in crate::team) fn note_set_up(&self, place: &MemberName) -> Result<()> {
        let Some(repository) = self.repository()? else { return Ok(()) };
        repository.far_worktree(place).map_or(Ok(()), |far| far.note_set_up())?;
        files::write_with_folders(&set_up_mark(repository.repo, place), "")
    }

    /// Exists once the set-up command has succeeded in the worktree of `place`.
    pub(in crate::team) fn set_up_mark(&self, place: &MemberName) -> Option<PathBuf> {
        Some(set_up_mark(self.team.record().repo.as_ref()?, place))
    }
}

pub(super) fn set_up_mark(repo: &Repo, place: &MemberName) -> PathBuf {
    repo.worktree(place).with_extension("set-up")
}

/// Exists from before a worktree is registered until it has all its files.
pub(super) fn unready_mark(repo: &Repo, place: &MemberName) -> PathBuf {
    repo.worktree(place).with_extension("unready")
}

impl Repository<'_> {
    pub(super) fn provide(&self, place: &MemberName) -> Result<()> {
        match self.far_worktree(place) {
            Some(far) => self.provide_on_host(place, &far),
            None if self.register(place)? => self.fill(place, &self.files_to_copy()?),
            None => Ok(()),
        }
    }

    /// Of the ignored files, it gets only those that the team file names.
    fn provide_on_host(&self, place: &MemberName, far: &FarWorktree) -> Result<()> {
        if far.enter()? {
            return Ok(());
        }
        let start = if far.prepare_repository()? {
            self.summary()?.team_branch.tip().to_owned()
        } else {
            self.record_new_branch(place)?
        };
        files::remove_file(&set_up_mark(self.repo, place))?;
        let folder = self.team.spec().find(place).map_or(&self.repo.top, |it| &it.folder);
        let within = folder.strip_prefix(&self.repo.top).unwrap_or(Path::new(""));
        far.create(&start, within, &self.files_named_by_team()?)
    }

    /// Records that the member's branch starts at the team's tip, and returns that.
    fn record_new_branch(&self, place: &MemberName) -> Result<String> {
        let summary = self.summary()?;
        let (tip, task) =
            (summary.team_branch.tip().to_owned(), summary.member(place).worktree.task);
        self.record_contents(place, WorktreeContents { base: Some(tip.clone()), task })
            .map(|()| tip)
    }

    /// Returns whether it is still to be filled.
    fn register(&self, place: &MemberName) -> Result<bool> {
        let mark = unready_mark(self.repo, place);
        if self.checkout(place).is_checked_out() {
            return Ok(mark.exists());
        }
        let name = self.branch(place);
        if Repo::has_branch(place) && self.git.commit(&full(&name))?.is_none() {
            self.git.set_refs(&[(&full(&name), &self.record_new_branch(place)?, Some(""))])?;
        }
        files::remove_file(&set_up_mark(self.repo, place))?;
        files::create_dir(&self.repo.home)?;
        files::write(&mark, &[])?;
        let start = if Repo::has_branch(place) {
            name
        } else {
            self.summary()?.team_branch.tip().to_owned()
        };
        self.git.register_worktree(&self.repo.worktree(place), &start).map(|()| true)
    }

    fn fill(&self, place: &MemberName, copies: &Copies) -> Result<()> {
        self.prepare(place, copies).with_context(|| format!("{place}'s worktree cannot be made"))
    }

    fn prepare(&self, place: &MemberName, copies: &Copies) -> Result<()> {
        let (worktree, mark) = (self.checkout(place), unready_mark(self.repo, place));
        let own = checkout::git_dir(worktree.dir()).context("git does not know it")?;
        let _alone = lock::acquire(&own.join("paneteam-preparation"), "a new worktree", TIMEOUT)?;
        if !mark.exists() {
            return Ok(());
        }
        worktree.copy_filter_keys(&self.git)?;
        // The copies come first, so that a tracked file of the same name replaces its copy.
        copies.write_into(&worktree)?;
        if !worktree.is_checked_out() {
            worktree.check_out_files()?;
        }
        worktree.copy_submodules(&self.git)?;
        copies.settle_in(&worktree)?;
        if let Some(member) = self.team.spec().find(place) {
            files::create_dir(&self.team.workplace(member))?;
        }
        // As with git, a hook that fails is reported, but the worktree is made.
        let announced = self.git.at(worktree.dir()).announce_new_worktree();
        files::remove_file(&mark)?;
        let Err(error) = announced else { return Ok(()) };
        let notice =
            format!("Your post-checkout hook has failed in {place}'s new worktree: {error:#}");
        self.tell(&MemberName::user(), &notice)
    }
}
