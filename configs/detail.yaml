# Adds the detail-sufficiency node: one more call for each response that is not a refusal.
method: {detail: true}
