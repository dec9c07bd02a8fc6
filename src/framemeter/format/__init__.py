"""The capture format, shared by the recorder and the reader. Standard library only."""
