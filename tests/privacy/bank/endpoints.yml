action_endpoint:
  actions_module: actions
nlg:
  type: rephrase
  model_group: main
model_groups:
  - id: main
    models:
      - provider: openai
        model: gpt-4o
privacy:
  rules:
    - slot: holder
    - slot: born
    - slot: customer
    - slot: pin
      secret: true
    - kind: card
      anonymization: {type: redact, keep_right: 4}
  tracker_store_settings:
    anonymization:
      min_after_session_end: 0.01
