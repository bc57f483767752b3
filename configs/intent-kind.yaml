# Table 1: is the intent behind each sequential response instructional or epistemic?
analysis: intent_kind
