# One call reads the whole response. Only the claims that it doubts are searched and verified. See docs/method.md.
extends: default
method:
  first_pass: true
