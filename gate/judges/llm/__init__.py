"""The judge that asks a language model, on Ollama or an OpenAI-compatible server."""
