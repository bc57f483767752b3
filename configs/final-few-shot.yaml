# Table 14: node 4 with scored examples. Set method.shots to use your own.
method: {final_form: few_shot}
