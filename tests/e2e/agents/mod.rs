//! Mixed teams: every real agent CLI, each against a mock of its model.
