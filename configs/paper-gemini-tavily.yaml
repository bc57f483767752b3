# The paper's search ablation.
extends: paper
judge: {provider: gemini, model: gemini-3-flash-preview, temperature: 0, grounding: false}
search: {provider: tavily, max_results: 5}
