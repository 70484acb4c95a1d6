"""What a hosted model charges."""

from judgeflow.config import Config, Price

FREE = Price(input=0, output=0)
# genai-prices lacks this host, and no default model may be outside the cap.
LISTED = {"deepinfra:meta-llama/Llama-3.3-70B-Instruct-Turbo": Price(input=0.10, output=0.32)}
SAME_NAME = {"openrouter", "novita", "groq", "together", "openai"}  # for us and for genai-prices


def find_price(name: str, config: Config) -> Price | None:
    provider, _, model = name.partition(":")
    host = config.providers[provider]
    if name in config.prices or host.free:
        return config.prices.get(name, FREE)
    known_as = "google" if host.kind == "gemini" else provider if provider in SAME_NAME else None
    if not (known_as or host.base_url.startswith("https:")):
        return LISTED.get(name)

    from genai_prices import Usage, calc_price

    thousand = Usage(input_tokens=1000, output_tokens=1000)
    try:
        if known_as:
            price = calc_price(thousand, model, provider_id=known_as)
        else:
            price = calc_price(thousand, model, provider_api_url=host.base_url)
    except LookupError:
        return LISTED.get(name)
    return Price(input=float(price.input_price * 1000), output=float(price.output_price * 1000))
