"""Models behind a server or a provider, reached through litellm."""
