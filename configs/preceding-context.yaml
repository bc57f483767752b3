# Table 13: each step is verified with the steps before it in view.
method: {steps: in_context}
