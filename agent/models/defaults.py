"""Which model to use when only a provider's key is set."""

from collections.abc import Container

# In fallback order. Each is its provider's current mid-priced model with tool calling.
DEFAULT_MODELS = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai/gpt-6.1-terra",
    "GEMINI_API_KEY": "gemini/gemini-flash-latest",
    "GROQ_API_KEY": "groq/openai/gpt-oss-120b",
    "OPENROUTER_API_KEY": "openrouter/deepseek/deepseek-v4-flash",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-flash-latest",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "OLLAMA_API_BASE": "ollama_chat/gpt-oss:20b",
}


def default_models(variables: Container[str]) -> list[str]:
    """One model for each provider whose variable is among those that are set."""
    return [model for variable, model in DEFAULT_MODELS.items() if variable in variables]
