//! Reading a member's conversations from where its agent keeps them.

use anyhow::Result;

use super::Members;
use crate::model::transcript::{Entry, EntryKind};
use crate::model::{Conversation, Event, MemberName, refuse};
use crate::team::environment::Context;

impl Members<'_> {
    /// Returns the entries of all of the member's conversations, oldest first. The
    /// team need not be up.
    pub fn transcript(&self, name: &str) -> Result<(MemberName, Vec<Entry>)> {
        let spec = self.team.spec().member(name)?;
        let name = &spec.name;
        if !spec.agent.is_ai() {
            refuse!("{name} has no conversation, since its agent is `{}`", spec.agent.name(); "see what it has sent and done with `paneteam log`");
        }
        let (env, mut entries) = (Context::of_caller()?.for_member(spec), Vec::new());
        for conversation in self.conversations(name)? {
            let next = self.team.read_conversation(&conversation, spec, &env)?;
            if let Some(first) = next.first().filter(|_| !entries.is_empty()) {
                entries.push(Entry::new(first.at, EntryKind::Notice, "A new conversation begins."));
            }
            entries.extend(next);
        }
        if entries.is_empty() && self.team.store.summary()?.member(name).has_answered() {
            refuse!("{name}'s agent has deleted its conversation"; "see its mail and its answers with `paneteam log`");
        }

        Ok((name.clone(), entries))
    }

    /// Returns each conversation once, in the order in which the member last entered them.
    fn conversations(&self, name: &MemberName) -> Result<Vec<Conversation>> {
        let mut all = Vec::<Conversation>::new();
        self.team.store.history(&mut Default::default(), |entry| {
            for event in entry.events {
                match event {
                    Event::Joined { member, .. } if member == *name => all.clear(),
                    Event::Conversation { member, conversation } if member == *name => {
                        all.retain(|it| it.id != conversation.id);
                        all.push(conversation);
                    }
                    _ => {}
                }
            }
            Ok(())
        })?;
        Ok(all)
    }
}
