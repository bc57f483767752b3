# Looks for evidence in the small corpus that goes with the bundled examples.
search:
  provider: corpus
  corpus: ../data/examples/corpus.jsonl
