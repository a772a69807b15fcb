"""From paths to a corpus. `loader.load` is the way in."""
