"""The vLLM engine. vLLM runs in a host subprocess; the calling process never imports it."""
