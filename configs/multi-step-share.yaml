# Table 3: the share of responses that are sequential.
analysis: structure
