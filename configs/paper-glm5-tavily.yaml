# The paper's second judge. For Bedrock, add --judge bedrock/zai.glm-5.
extends: paper
judge: {provider: zai, model: glm-5, temperature: 0}
search: {provider: tavily, max_results: 5}
