//! The kinds of program that a member can run.

use serde::{Deserialize, Serialize};

use super::Refusal;

/// This is the list of AI agents, which it passes to the macro `$then`. Each line has the name of the
/// agent's program, which is also that of its folder in `agent/`. The first is the default.
macro_rules! with_ai_agents {
    ($then:ident) => {
        $then! {
            Claude { name: claude, reports_money: true }
            Codex { name: codex, reports_money: false }
            Gemini { name: gemini, reports_money: false }
            OpenCode { name: opencode, reports_money: true }
            Pi { name: pi, reports_money: true }
            Copilot { name: copilot, reports_money: false }
        }
    };
}
pub(crate) use with_ai_agents;

macro_rules! agent_kind {
    ($($kind:ident { name: $name:ident, reports_money: $reports_money:literal })+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum AgentKind {
            $($kind,)+
            /// Runs a command once for each task.
            Exec,
            /// Any long-running program.
            Terminal,
            /// A script or an MCP client that runs elsewhere, and has no pane.
            External,
        }

        impl AgentKind {
            pub const ALL: &[Self] = &[$(Self::$kind,)+ Self::Exec, Self::Terminal, Self::External];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($name),)+
                    Self::Exec => "exec",
                    Self::Terminal => "terminal",
                    Self::External => "external",
                }
            }

            /// Returns whether it spends money without saying how much.
            pub fn hides_its_cost(self) -> bool {
                $((self == Self::$kind && !$reports_money))||+
            }
        }
    };
}
with_ai_agents!(agent_kind);

impl Default for AgentKind {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl AgentKind {
    pub fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|kind| kind.name()).collect()
    }

    pub fn parse(name: &str) -> Result<Self, Refusal> {
        let known = Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| Refusal::unknown("agent", name, &Self::names()))
    }

    pub fn has_pane(self) -> bool {
        self != Self::External
    }

    /// Returns whether this is an AI agent, which is sent its mail and works in turns.
    pub fn is_ai(self) -> bool {
        !matches!(self, Self::Exec | Self::Terminal | Self::External)
    }
}
