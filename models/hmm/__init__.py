"""The one inference core: hierarchical input-output HMMs."""
