# The other judge of Table 16. For Bedrock, add --judge bedrock/zai.glm-5.
extends: paper
judge: {provider: zai, model: glm-5, temperature: 0}
search: {provider: tavily, max_results: 5}
fact_search: {provider: wikipedia} # M5; set its contact for a usable rate limit
