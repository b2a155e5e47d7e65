//! iTerm2, by both routes, and what every display has to do.
