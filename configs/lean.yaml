# All four nodes in as few calls as they allow. See docs/method.md.
extends: default
method:
  screen: true # a plain refusal is closed by the screen, with no call
  steps: together # one call verifies up to 20 steps, and one search serves nodes 2 and 3
