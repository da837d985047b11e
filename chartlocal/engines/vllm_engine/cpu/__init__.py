"""A CPU platform for the CUDA wheel of vLLM. It is slow, and serves to check an installation."""
