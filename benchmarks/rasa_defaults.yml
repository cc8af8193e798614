# What Rasa 3.6 trains by default, with fixed seeds, for the benchmarks that give both commands one configuration.
# It has no ResponseSelector and no UnexpecTEDIntentPolicy, which would only add to Rasa's times.
recipe: default.v1
assistant_id: benchmark
language: en
pipeline:
  - {name: WhitespaceTokenizer}
  - {name: RegexFeaturizer}
  - {name: LexicalSyntacticFeaturizer}
  - {name: CountVectorsFeaturizer}
  - {name: CountVectorsFeaturizer, analyzer: char_wb, min_ngram: 1, max_ngram: 4}
  - {name: DIETClassifier, epochs: 100, constrain_similarities: true, random_seed: 1}
  - {name: EntitySynonymMapper}
  - {name: FallbackClassifier, threshold: 0.3}
policies:
  - {name: MemoizationPolicy}
  - {name: RulePolicy}
  - {name: TEDPolicy, max_history: 5, epochs: 100, constrain_similarities: true, random_seed: 1}
