//! The other real agent CLIs in a world.
