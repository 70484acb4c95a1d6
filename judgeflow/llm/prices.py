"""What a hosted model charges."""

from judgeflow.config import Config, Price
from judgeflow.hosts import ProviderConfig

FREE = Price(input=0, output=0)
ASSUMED = Price(input=10, output=50)  # above nearly every listed model
# genai-prices lacks this host, and no default model may be outside the cap.
LISTED = {"deepinfra:meta-llama/Llama-3.3-70B-Instruct-Turbo": Price(input=0.10, output=0.32)}
# Our providers' names in genai-prices.
KNOWN_AS = {"gemini": "google", "vertex": "google"} | {
    name: name for name in ("openrouter", "novita", "groq", "together", "openai")
}


def find_price(name: str, config: Config) -> Price | None:
    host = config.providers[name.partition(":")[0]]
    if name in config.prices or host.free:
        return config.prices.get(name, FREE)
    return _listed(name, host) or LISTED.get(name) or (FREE if host.is_loopback else None)


def _listed(name: str, host: ProviderConfig) -> Price | None:
    provider, _, model = name.partition(":")
    known_as = KNOWN_AS.get(host.kind if host.kind != "openai" else provider)
    if not (known_as or host.base_url.startswith("https:")):
        return None

    from genai_prices import Usage, calc_price

    thousand = Usage(input_tokens=1000, output_tokens=1000)
    try:
        if known_as:
            price = calc_price(thousand, model, provider_id=known_as)
        else:
            price = calc_price(thousand, model, provider_api_url=host.base_url)
    except LookupError:
        return None
    return Price(input=float(price.input_price * 1000), output=float(price.output_price * 1000))
