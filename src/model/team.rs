//! A team's goal, members and settings.

use std::num::{NonZeroU32, NonZeroUsize};

use serde::{Deserialize, Serialize};

use super::{
    Budget, Dollars, Gate, GateEvent, Keys, Layout, MemberName, MemberSpec, Notify, Refusal,
    WorktreeSetup, refuse,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TeamSpec {
    pub goal: Option<String>,
    pub layout: Layout,
    /// This is never empty. The first member leads unless `handed_lead` is set.
    pub members: Vec<MemberSpec>,
    /// Who the lead has been handed to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handed_lead: Option<MemberName>,
    #[serde(default)]
    pub rules: Rules,
}

/// The settings that apply to the whole team.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub gates: Vec<Gate>,
    /// Whether the hooks in Claude Code's settings are gates too.
    pub claude_hooks: bool,
    /// How many tasks may be gated at once. `None` is no limit.
    #[serde(default)]
    pub parallel_gates: Option<NonZeroUsize>,
    /// Who gives the verdict on each task that has passed its gates: a member, or the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<MemberName>,
    /// A task that has been refused this often is set aside.
    #[serde(default = "default_max_attempts")]
    pub max_attempts: NonZeroU32,
    /// The most members that agents have spawned and that have not been stopped.
    pub max_spawned: usize,
    /// How many times two agents may reply to each other while no work makes progress. 0 means no
    /// limit.
    pub max_replies: u32,
    /// How many tool calls in a row may repeat themselves with the same results. 0 means no limit.
    #[serde(default = "default_max_repeats")]
    pub max_repeats: u32,
    /// The tokens after which every agent is interrupted and paused.
    #[serde(default)]
    pub token_budget: Option<u64>,
    /// The money after which that happens too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_budget: Option<Dollars>,
    /// The percentage of a subscription's window at which its members get no new task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_limit: Option<u8>,
    /// How many seconds a host may be out of reach before its members' tasks go to others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host_timeout: Option<u64>,
    #[serde(default)]
    pub notify: Notify,
    #[serde(default)]
    pub keys: Keys,
    /// Whether the first member to edit a file keeps it until its turn ends.
    #[serde(default = "is_on")]
    pub holds: bool,
    /// Whether a shared checkout's uncommitted files are saved before members can destroy them.
    #[serde(default = "is_on")]
    pub snapshots: bool,
    /// The team file asks for holds by name, so no agent may work with its edits unchecked.
    #[serde(default)]
    pub requires_edit_checks: bool,
    #[serde(default)]
    pub worktrees: WorktreeSetup,
    /// The settings that `[defaults]` gives an AI member.
    pub defaults: Option<MemberSpec>,
}

fn is_on() -> bool {
    true
}

fn default_max_repeats() -> u32 {
    10
}

fn default_max_attempts() -> NonZeroU32 {
    const { NonZeroU32::new(5).unwrap() }
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            gates: Vec::new(),
            claude_hooks: true,
            parallel_gates: None,
            reviewer: None,
            max_attempts: default_max_attempts(),
            max_spawned: 8,
            max_replies: 16,
            max_repeats: default_max_repeats(),
            token_budget: None,
            cost_budget: None,
            plan_limit: None,
            host_timeout: None,
            notify: Notify::default(),
            keys: Keys::default(),
            holds: is_on(),
            snapshots: is_on(),
            requires_edit_checks: false,
            worktrees: WorktreeSetup::default(),
            defaults: None,
        }
    }
}

impl Rules {
    pub fn host_timeout(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.host_timeout.unwrap_or(300))
    }

    pub fn budget(&self) -> Budget {
        Budget { tokens: self.token_budget, cost: self.cost_budget }
    }

    pub fn gates_at(&self, event: GateEvent) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(move |gate| gate.event == event)
    }
}

impl TeamSpec {
    pub fn lead(&self) -> &MemberName {
        let handed = self.handed_lead.as_ref().filter(|name| self.find(name).is_some());
        handed.unwrap_or(&self.members[0].name)
    }

    /// Returns whether `member` is given tasks that have no owner. After the lead is handed over,
    /// the new lead is not and the former lead is.
    pub fn self_claims(&self, member: &MemberSpec) -> bool {
        let (first, lead) = (&self.members[0].name, self.lead());
        match member.agent.is_ai() && first != lead {
            true if member.name == *lead => false,
            true if member.name == *first => true,
            _ => member.self_claim,
        }
    }

    /// Returns who `member` reports to. A helper reports to whoever spawned it, the lead to the
    /// user, and everyone else to the lead.
    pub fn superior(&self, member: &MemberName) -> MemberName {
        let spawner = self.find(member).filter(|it| it.once).and_then(|it| it.spawned_by.clone());
        let lead = Some(self.lead()).filter(|lead| *lead != member).cloned();
        spawner.or(lead).unwrap_or_else(MemberName::user)
    }

    /// Returns who reviews the tasks of `owner`. Nobody accepts their own work, so the reviewer's
    /// tasks go to the user, whose own tasks need no review.
    pub fn reviewer_of(&self, owner: &MemberName) -> Option<MemberName> {
        let reviewer = self.rules.reviewer.as_ref().filter(|_| !owner.is_user())?;
        Some(if reviewer == owner { MemberName::user() } else { reviewer.clone() })
    }

    pub fn find(&self, name: &MemberName) -> Option<&MemberSpec> {
        self.members.iter().find(|member| member.name == *name)
    }

    /// Refuses a layout that names an unknown member, or one that has no pane.
    pub fn check_layout(&self, layout: &Layout) -> Result<(), Refusal> {
        let Layout::Own { file, tree } = layout else { return Ok(()) };
        for name in tree.leaves().into_iter().filter_map(|leaf| leaf.member.as_ref()) {
            let member = self.member(name).map_err(|refusal| refusal.within(file))?;
            if !member.agent.has_pane() {
                refuse!("{file}: {} has no pane", member.name; "take it out of the layout");
            }
        }
        Ok(())
    }

    /// Returns everyone who has a mailbox.
    pub fn readers(&self) -> impl Iterator<Item = MemberName> {
        self.members.iter().map(|member| member.name.clone()).chain([MemberName::user()])
    }

    /// Finds a member by name, ignoring case.
    pub fn member(&self, name: &str) -> Result<&MemberSpec, Refusal> {
        self.members.iter().find(|member| member.name.is(name)).ok_or_else(|| {
            let names: Vec<_> = self.members.iter().map(|member| member.name.as_str()).collect();
            Refusal::unknown("member", name, &names)
        })
    }

    /// Finds a member or the `user` by name, ignoring case.
    pub fn resolve(&self, name: &str) -> Result<MemberName, Refusal> {
        self.readers().find(|known| known.is(name)).ok_or_else(|| {
            let known: Vec<_> = self.readers().collect();
            Refusal::unknown("member", name, &Vec::from_iter(known.iter().map(MemberName::as_str)))
        })
    }
}
