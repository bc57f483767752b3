# The judge with which the paper labels dependencies and checks equivalence.
judges:
  analysis: {provider: bedrock, model: moonshotai.kimi-k2.5}
