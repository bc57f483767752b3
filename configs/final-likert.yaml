# Table 14: node 4 with scored examples, on a scale of 1 to 5.
method: {final_form: likert}
