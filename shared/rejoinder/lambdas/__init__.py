"""The parts put together as Lambda functions. What is here shortens a cold start, and must come first."""

import gc

# A cold start makes little garbage, and looking for it takes a tenth of the time. `observing` puts the
# threshold back after the first event.
gc.set_threshold(1_000_000)
