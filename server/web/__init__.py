"""The stage page and its socket."""
