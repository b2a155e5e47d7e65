//! What ships beside the commands, and the limits that they keep.
