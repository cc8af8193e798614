"""The actions, intents and slots that every assistant has."""

ACTION_LISTEN = "action_listen"
ACTION_RESTART = "action_restart"
ACTION_SESSION_START = "action_session_start"
ACTION_DEFAULT_FALLBACK = "action_default_fallback"
ACTION_DEACTIVATE_LOOP = "action_deactivate_loop"
ACTION_REVERT_FALLBACK_EVENTS = "action_revert_fallback_events"
ACTION_ASK_AFFIRMATION = "action_default_ask_affirmation"
ACTION_ASK_REPHRASE = "action_default_ask_rephrase"
ACTION_TWO_STAGE_FALLBACK = "action_two_stage_fallback"
ACTION_UNLIKELY_INTENT = "action_unlikely_intent"
ACTION_BACK = "action_back"
ACTION_RULE_SNIPPET = "..."
ACTION_EXTRACT_SLOTS = "action_extract_slots"
ACTION_VALIDATE_SLOT_MAPPINGS = "action_validate_slot_mappings"

# After either of these, the turn is over and the assistant waits for a message.
WAITING_ACTIONS = (ACTION_LISTEN, ACTION_SESSION_START)

# Ties between equal scores go to the earlier action, so the order is Rasa's.
DEFAULT_ACTIONS = (
    ACTION_LISTEN,
    ACTION_RESTART,
    ACTION_SESSION_START,
    ACTION_DEFAULT_FALLBACK,
    ACTION_DEACTIVATE_LOOP,
    ACTION_REVERT_FALLBACK_EVENTS,
    ACTION_ASK_AFFIRMATION,
    ACTION_ASK_REPHRASE,
    ACTION_TWO_STAGE_FALLBACK,
    ACTION_UNLIKELY_INTENT,
    ACTION_BACK,
    ACTION_RULE_SNIPPET,
    ACTION_EXTRACT_SLOTS,
)

ACTION_RUN_REJECTIONS = "action_run_slot_rejections"
ACTION_CORRECT_SLOT = "action_correct_flow_slot"
ACTION_CANCEL_FLOW = "action_cancel_flow"
ACTION_CLARIFY = "action_clarify_flows"
ACTION_CONTINUE_INTERRUPTED = "action_continue_interrupted_flow"
ACTION_CANCEL_INTERRUPTED = "action_cancel_interrupted_flows"
ACTION_CLEAN_STACK = "action_clean_stack"
ACTION_REPEAT = "action_repeat_bot_messages"
ACTION_RESET_ROUTING = "action_reset_routing"
ACTION_TRIGGER_SEARCH = "action_trigger_search"
ACTION_TRIGGER_CHITCHAT = "action_trigger_chitchat"
ACTION_HANDOFF_METRIC = "action_handoff_metric"
ACTION_HANGUP = "action_hangup"

# Only an assistant with flows has these.
FLOW_ACTIONS = (
    ACTION_RUN_REJECTIONS,
    ACTION_CORRECT_SLOT,
    ACTION_CANCEL_FLOW,
    ACTION_CLARIFY,
    ACTION_CONTINUE_INTERRUPTED,
    ACTION_CANCEL_INTERRUPTED,
    ACTION_CLEAN_STACK,
    ACTION_REPEAT,
    ACTION_RESET_ROUTING,
    ACTION_TRIGGER_SEARCH,
    ACTION_TRIGGER_CHITCHAT,
    ACTION_HANDOFF_METRIC,
    ACTION_HANGUP,
)

# What `action_default_fallback` and `action_default_ask_rephrase` say.
UTTER_DEFAULT, UTTER_ASK_REPHRASE = "utter_default", "utter_ask_rephrase"
# Responses that have stock wording in many languages, and so need not be in the domain.
NOTICES = ("utter_internal_error_rasa", "utter_user_input_too_long_error_rasa", "utter_reply_not_shown")

INTENT_RESTART = "restart"
INTENT_BACK = "back"
INTENT_OUT_OF_SCOPE = "out_of_scope"
INTENT_SESSION_START = "session_start"
INTENT_FALLBACK = "nlu_fallback"
INTENT_SILENCE = "silence_timeout"
DEFAULT_INTENTS = (INTENT_RESTART, INTENT_BACK, INTENT_OUT_OF_SCOPE, INTENT_SESSION_START, INTENT_FALLBACK)

REQUESTED_SLOT = "requested_slot"
SESSION_METADATA_SLOT = "session_started_metadata"
KNOWLEDGE_BASE_SLOTS = (
    "knowledge_base_listed_objects",
    "knowledge_base_last_object",
    "knowledge_base_last_object_type",
)
DEFAULT_SLOTS = (REQUESTED_SLOT, SESSION_METADATA_SLOT, *KNOWLEDGE_BASE_SLOTS)

# The domain of an assistant with flows always has these three.
LANGUAGE_SLOT = "language"
ROUTE_SLOT = "route_session_to_calm"
SILENCES_SLOT = "consecutive_silence_timeouts"

# In a bot message's metadata, the payloads that a slot's value has made, and that so count as typed.
UNVOUCHED_PAYLOADS = "unvouched_payloads"
# In a slot event's metadata: why a slot with `holds` did not take the value that a form was given.
REFUSAL = "refusal"

FLOW_POLICY = "FlowPolicy"
SEARCH_POLICY = "EnterpriseSearchPolicy"
# The `utter_source` of a message that a language model has reworded.
REPHRASER = "ContextualResponseRephraser"
# In the metadata of a run of `action_trigger_search`: the question, the passages and the outcome.
SEARCH = "search"
# Types of `vector_store`. Rasa calls the one in the archive after its engine.
ARCHIVE_STORE, PGVECTOR_STORE = "faiss", "pgvector"
NO_ANSWER = "utter_no_relevant_answer_found"
