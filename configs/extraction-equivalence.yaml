# Table 5: do the extracted steps say what the response says?
analysis: equivalence
