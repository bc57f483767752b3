# What each provider's name stands for. Any key under `defaults` can be set in a config.
#   wire               the module in seav_cli/providers that speaks to it
#   needs              keys that the user must give
#   fixed_temperature  models that take no temperature
#   price_list         the vendor's id in the genai-prices catalogue
#   models             defaults for single models
judge:
  embedded:
    wire: embedded
    defaults:
      model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
      similarity_model: sentence-transformers/all-MiniLM-L6-v2
      price: &free {input: 0, output: 0, search: 0}
  openai:
    wire: openai
    needs: [model]
    price_list: openai
    fixed_temperature: 'o\d|gpt-([5-9]|\d\d)'
    defaults:
      base_url: https://api.openai.com/v1
      api_key_env: OPENAI_API_KEY
      temperature: 0
      max_tokens: 4096
      token_field: max_completion_tokens
      extra_body: {store: false}

search:
  none:
    wire: none
  corpus:
    wire: corpus
    needs: [corpus]
    defaults: {price: *free}
  tavily:
    wire: tavily
    defaults:
      base_url: https://api.tavily.com
      api_key_env: TAVILY_API_KEY
      price: {search: 0.008}
