//! A team on disk: the journal, and the files that are made from it.
//!
//! Every write is a [`Change`]. It takes the team lock, appends to the journal, and then updates
//! the files by renaming. Lost or damaged files can be rebuilt from the journal.

mod audit;
mod change;
mod dir_lock;
mod foreign_list;
mod foreign_mail;
mod format;
mod handle;
mod history;
mod journal;
mod liveness;
mod long_texts;
mod mailbox;
mod member_status;
mod message_index;
mod migration;
mod record;
mod registry;
mod replay;
mod restore;
mod revisions;
mod stamp;
mod summary;
mod summary_cache;
mod task_file;
mod tasks;
#[cfg(test)]
mod tests;
mod totals;
mod watch;
mod web_servers;
mod writes;

pub use change::Change;
pub use foreign_list::ForeignList;
pub use format::FORMAT;
pub use handle::Store;
pub use journal::{Cursor, Entry};
pub use record::{Origin, Record};
pub use registry::{Registry, START_TIMEOUT};
pub use summary::{MemberHistory, Summary};
pub use watch::{Changed, Watch};
