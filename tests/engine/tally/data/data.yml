version: "3.1"
nlu:
  - {intent: count, examples: "- count\n- tally\n"}
  - {intent: wait, examples: "- wait\n- pause\n"}
  - {intent: remind, examples: "- remind\n- nudge\n"}
rules:
  - {rule: count, steps: [{intent: count}, {action: action_count}]}
  - {rule: wait, steps: [{intent: wait}, {action: action_wait}]}
  - {rule: remind, steps: [{intent: remind}, {action: action_remind}]}
  - {rule: ring, steps: [{intent: ring}, {action: utter_ring}]}
