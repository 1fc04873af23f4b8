"""Tasks drawn from an app's data, each checked by running it. `sampler` is the entry point."""
