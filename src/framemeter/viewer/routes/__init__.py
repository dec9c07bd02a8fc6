"""The request handlers, which both the server and the standalone page call."""
