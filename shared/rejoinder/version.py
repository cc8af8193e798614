__version__ = "0.3.0"

# The Rasa release whose formats and protocols are spoken. Action servers are told this one.
RASA_VERSION = "3.6.21"
