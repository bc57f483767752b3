"""Settings, and the configs and prompts that ship with the package."""
