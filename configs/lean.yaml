# The cheapest profile. Its effect on accuracy is unmeasured: see docs/method.md.
extends: default
method:
  screen: true # a plain refusal is closed by rule, with no call
  steps: together # one call verifies up to 20 steps, and one search serves nodes 2 and 3
